#pragma once

#include <atomic>
#include <cstddef>
#include <filesystem>
#include <span>
#include <string>

namespace kopix::cli {

/// A file that appears whole or not at all: it is written beside its target, and renamed by commit().
/// An interrupt removes the unfinished file too. Three may exist at a time.
class OutputFile {
 public:
  explicit OutputFile(std::filesystem::path path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  [[nodiscard]] const std::filesystem::path& path() const { return m_path; }
  [[nodiscard]] std::filesystem::path unfinished() const { return std::filesystem::absolute(m_unfinished); }
  [[nodiscard]] int descriptor() const { return m_descriptor; }

  void write(std::span<const std::byte> bytes) const;
  /// For a library that must make the file itself: frees the unfinished file's name, and gives it.
  [[nodiscard]] std::filesystem::path hand_over();
  void commit();
  [[noreturn]] void fail_with_errno() const;

 private:
  std::filesystem::path m_path;
  std::filesystem::path m_target;
  std::string m_unfinished;
  /// Where the signal handler finds the unfinished file's name.
  std::atomic<const char*>& m_slot;
  int m_descriptor = -1;
};

}  // namespace kopix::cli
