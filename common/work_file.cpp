#include "common/work_file.hpp"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "common/failure.hpp"

namespace kopix {
namespace {

std::filesystem::path temporary_folder() {
  const char* const named = std::getenv("TMPDIR");
  return named != nullptr && *named != 0 ? named : "/tmp";
}

}  // namespace

WorkFile::WorkFile(const std::filesystem::path& input, std::int64_t bytes)
    : m_problem(text(input.string(), ": cannot keep a rearranged copy of ", bytes, " bytes in ",
                     temporary_folder().string())),
      m_advice("; name another folder in TMPDIR") {
  std::string name = temporary_folder() / "kopix-XXXXXX";
  m_descriptor = mkostemp(name.data(), O_CLOEXEC);
  require(m_descriptor >= 0);
  unlink(name.c_str());
}

WorkFile::WorkFile(const std::filesystem::path& output, const std::filesystem::path& unfinished)
    : m_problem(output.string() + ": cannot write it"),
      m_descriptor(open(unfinished.c_str(), O_RDWR | O_CLOEXEC | O_NOFOLLOW)) {
  if (m_descriptor < 0 && errno == ENOENT)
    fail(output, "cannot write it: all ranks must see the same folder");
  require(m_descriptor >= 0);
}

WorkFile::~WorkFile() {
  close(m_descriptor);
}

void WorkFile::read(std::int64_t offset, std::span<std::byte> bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = pread(m_descriptor, bytes.data(), bytes.size(), offset);
    require(count >= 0);
    if (count == 0) throw Failure(m_problem + ": it was cut off");
    bytes = bytes.subspan(count);
    offset += count;
  }
}

void WorkFile::write(std::int64_t offset, std::span<const std::byte> bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = pwrite(m_descriptor, bytes.data(), bytes.size(), offset);
    require(count >= 0);
    bytes = bytes.subspan(count);
    offset += count;
  }
}

bool WorkFile::gains_from_threads() const {
  constexpr std::array<std::uint32_t, 5> local{TMPFS_MAGIC, EXT4_SUPER_MAGIC, XFS_SUPER_MAGIC,
                                               BTRFS_SUPER_MAGIC, OVERLAYFS_SUPER_MAGIC};
  struct statfs system{};
  return fstatfs(m_descriptor, &system) == 0 &&
         std::ranges::count(local, static_cast<std::uint32_t>(system.f_type)) == 0;
}

void WorkFile::flush() const {
  require(fsync(m_descriptor) == 0);
}

void WorkFile::require(bool succeeded) const {
  if (!succeeded) throw Failure(m_problem + ": " + std::generic_category().message(errno) + m_advice);
}

}  // namespace kopix
