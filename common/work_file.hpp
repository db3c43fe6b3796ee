#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string>

namespace kopix {

/// A file that is read and written at any offset.
class WorkFile {
 public:
  /// A new one in TMPDIR, for a rearranged copy of `input`. It has no name, so nothing is ever left behind.
  WorkFile(const std::filesystem::path& input, std::int64_t bytes);
  /// The unfinished file that will become `output`.
  WorkFile(const std::filesystem::path& output, const std::filesystem::path& unfinished);
  WorkFile(const WorkFile&) = delete;
  WorkFile& operator=(const WorkFile&) = delete;
  ~WorkFile();

  void read(std::int64_t offset, std::span<std::byte> bytes) const;
  void write(std::int64_t offset, std::span<const std::byte> bytes) const;
  /// Linux's local file systems lock a file for each write, so more threads would only spin, on cores that
  /// could unpack. Network and cluster file systems gain from them.
  [[nodiscard]] bool gains_from_threads() const;
  /// Hands what was written to the file system, which may only now find that it is full.
  void flush() const;

 private:
  void require(bool succeeded) const;

  /// What a message says before and after the system's reason.
  std::string m_problem;
  std::string m_advice;
  int m_descriptor = -1;
};

}  // namespace kopix
