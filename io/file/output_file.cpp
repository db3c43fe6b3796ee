#include "io/file/output_file.hpp"

#include <fcntl.h>
#include <linux/limits.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <random>
#include <system_error>
#include <utility>
#include <vector>

#include "common/failure.hpp"
#include "io/file/output_batch.hpp"

namespace kopix::io {
namespace {

std::filesystem::path replaceable_target(const std::filesystem::path& path) {
  std::error_code error;
  const std::filesystem::file_status status = std::filesystem::status(path, error);
  if (!status_known(status)) fail(path, "cannot write it: ", error.message());
  if (exists(status) && !is_regular_file(status)) fail(path, "cannot write it: it is not a regular file");
  if (descriptor_named(path)) fail(path, "cannot write it: it stands for an open stream");
  return target_of(path);
}

constexpr mode_t private_mode = S_IRUSR | S_IWUSR;

/// mkstemp would make the file private, whatever the folder's rules are.
std::string unfinished_name() {
  std::random_device random;
  return text(".kopix-unfinished-", std::hex, random(), random());
}

/// The name, and then what each link in its chain points to.
std::vector<std::filesystem::path> chain_of(const std::filesystem::path& path) {
  // The system gives up here too, which ends a loop of links.
  constexpr std::size_t most_links = 40;
  std::error_code absent;
  std::vector<std::filesystem::path> names{path};
  while (names.size() <= most_links && is_symlink(names.back(), absent))
    names.push_back(names.back().parent_path() / read_symlink(names.back()));
  return names;
}

/// Makes a file's access list that of another, which may have none.
bool copy_access_list(const std::filesystem::path& from, int to) {
  for (const char* name : {"system.posix_acl_access", "system.nfs4_acl"}) {
    std::vector<char> list(XATTR_SIZE_MAX);
    const ssize_t size = getxattr(from.c_str(), name, list.data(), list.size());
    if (size < 0) fremovexattr(to, name);
    if (size >= 0 && fsetxattr(to, name, list.data(), size, 0) != 0) return false;
  }
  return true;
}

}  // namespace

std::filesystem::path target_of(const std::filesystem::path& path) {
  return chain_of(path).back();
}

std::optional<int> descriptor_named(const std::filesystem::path& path) {
  std::error_code absent;
  for (const std::filesystem::path& name : chain_of(absolute(path))) {
    if (is_symlink(name, absent) && equivalent(name.parent_path(), "/proc/self/fd", absent))
      return std::stoi(name.filename());
  }
  return std::nullopt;
}

void write_all(const std::filesystem::path& path, int descriptor, std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::write(descriptor, bytes.data(), bytes.size());
    if (count < 0) fail(path, "cannot write it: ", std::strerror(errno));
    bytes = bytes.subspan(count);
  }
}

OutputFile::OutputFile(const Destination& destination)
    : m_path(destination.file),
      m_target(replaceable_target(m_path)),
      m_unfinished(absolute(m_target).parent_path() / unfinished_name()),
      m_batch(destination.batch) {
  if (access(m_target.c_str(), W_OK) != 0 && errno != ENOENT) fail_with_errno();
  // The system applies the umask or the folder's default access list, as it does for the shell's files. What
  // replaces a file stays private until it has that file's rules.
  m_descriptor = open(m_unfinished.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC,
                      exists(m_target) ? private_mode : DEFFILEMODE);
  if (m_descriptor < 0) fail_with_errno();
  if (destination.unfinished != nullptr) m_listing = &destination.unfinished->add(m_unfinished.c_str());
}

OutputFile::~OutputFile() {
  close(m_descriptor);
  if (!m_is_committed) unlink(m_unfinished.c_str());
  if (m_listing != nullptr) *m_listing = nullptr;
}

void OutputFile::write(std::span<const std::byte> bytes) const {
  write_all(m_path, m_descriptor, bytes);
}

void OutputFile::write_at(std::int64_t offset, std::span<const std::byte> bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = pwrite(m_descriptor, bytes.data(), bytes.size(), offset);
    if (count < 0) fail_with_errno();
    bytes = bytes.subspan(count);
    offset += count;
  }
}

void OutputFile::keep_access() const {
  struct stat old{};
  struct stat own{};
  if (stat(m_target.c_str(), &old) != 0 || fstat(m_descriptor, &own) != 0) return;
  // Only root may give a file away, and only a member may give it to a group.
  const bool keeps_group = fchown(m_descriptor, old.st_uid, old.st_gid) == 0 || own.st_gid == old.st_gid ||
                           fchown(m_descriptor, static_cast<uid_t>(-1), old.st_gid) == 0;
  if (!keeps_group && (old.st_mode & S_IRWXG) >> 3U != (old.st_mode & S_IRWXO)) {
    fail(m_path, "cannot replace it and keep its group, ", old.st_gid,
         ", of which you are no member; choose another name");
  }
  // Some file systems have no modes; the pixels matter more.
  fchmod(m_descriptor, old.st_mode & ACCESSPERMS);
  if (!copy_access_list(m_target, m_descriptor)) fail_with_errno();
}

void OutputFile::commit() {
  keep_access();
  // Network file systems may report a full disk only now.
  if (fsync(m_descriptor) != 0) fail_with_errno();
  if (m_batch != nullptr) {
    m_batch->add(m_unfinished, m_target);
  } else if (std::rename(m_unfinished.c_str(), m_target.c_str()) != 0) {
    fail_with_errno();
  }
  m_is_committed = true;
}

void OutputFile::fail_with_errno() const {
  fail(m_path, "cannot write it: ", std::strerror(errno));
}

}  // namespace kopix::io
