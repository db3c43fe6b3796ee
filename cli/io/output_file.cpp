#include "io/output_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <system_error>
#include <utility>

#include "failure.hpp"

namespace kopix::cli {
namespace {

std::array<std::atomic<const char*>, 3> unfinished_files{};

std::atomic<const char*>& free_slot() {
  const auto is_free = [](const std::atomic<const char*>& slot) { return slot.load() == nullptr; };
  return unfinished_files.at(std::ranges::find_if(unfinished_files, is_free) - unfinished_files.begin());
}

extern "C" void remove_unfinished_file(int signal_number) {
  for (const std::atomic<const char*>& slot : unfinished_files) {
    if (const char* file = slot.load()) unlink(file);
  }
  (void)std::signal(signal_number, SIG_DFL);
  (void)std::raise(signal_number);
}

void clean_up_on_signals() {
  for (const int signal_number :
       {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE, SIGABRT, SIGUSR1, SIGUSR2, SIGXCPU}) {
    // Under nohup a signal is ignored, and must stay so.
    if (std::signal(signal_number, remove_unfinished_file) == SIG_IGN)
      (void)std::signal(signal_number, SIG_IGN);
  }
}

/// Follows links, even to a file that does not exist yet, so that renaming leaves the links in place.
std::filesystem::path target_of(const std::filesystem::path& path) {
  std::error_code error;
  const std::filesystem::file_status status = std::filesystem::status(path, error);
  if (!status_known(status)) fail(path, "cannot write it: ", error.message());
  if (exists(status) && !is_regular_file(status)) fail(path, "cannot write it: it is not a regular file");
  std::filesystem::path target = path;
  while (is_symlink(target)) target = target.parent_path() / read_symlink(target);
  return target;
}

mode_t mode_for(const std::filesystem::path& target) {
  struct stat old{};
  if (stat(target.c_str(), &old) == 0) return old.st_mode & ACCESSPERMS;
  const mode_t mask = umask(0);
  umask(mask);
  return DEFFILEMODE & ~mask;
}

}  // namespace

OutputFile::OutputFile(std::filesystem::path path)
    : m_path(std::move(path)),
      m_target(target_of(m_path)),
      m_unfinished(m_target.parent_path() / ".kopix-unfinished-XXXXXX"),
      m_slot(free_slot()) {
  if (access(m_target.c_str(), W_OK) != 0 && errno != ENOENT) fail_with_errno();
  clean_up_on_signals();
  m_descriptor = mkostemp(m_unfinished.data(), O_CLOEXEC);
  if (m_descriptor < 0) fail_with_errno();
  m_slot = m_unfinished.c_str();
}

OutputFile::~OutputFile() {
  close(m_descriptor);
  if (const char* file = m_slot.exchange(nullptr)) unlink(file);
}

void OutputFile::write(std::span<const std::byte> bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = ::write(m_descriptor, bytes.data(), bytes.size());
    if (count < 0) fail_with_errno();
    bytes = bytes.subspan(count);
  }
}

std::filesystem::path OutputFile::hand_over() {
  close(std::exchange(m_descriptor, -1));
  if (unlink(m_unfinished.c_str()) != 0) fail_with_errno();
  return unfinished();
}

void OutputFile::commit() {
  if (m_descriptor < 0) m_descriptor = open(m_unfinished.c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW);
  if (m_descriptor < 0) fail_with_errno();
  // Some file systems have no modes; the pixels matter more.
  fchmod(m_descriptor, mode_for(m_target));
  // Network file systems may report a full disk only now.
  if (fsync(m_descriptor) != 0) fail_with_errno();
  if (std::rename(m_unfinished.c_str(), m_target.c_str()) != 0) fail_with_errno();
  m_slot = nullptr;
}

void OutputFile::fail_with_errno() const {
  fail(m_path, "cannot write it: ", std::strerror(errno));
}

}  // namespace kopix::cli
