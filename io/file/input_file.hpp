#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string>

namespace kopix::io {

/// A regular file, open for reading at any offset. Its errors name it.
class InputFile {
 public:
  explicit InputFile(std::filesystem::path path);
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;
  ~InputFile();

  [[nodiscard]] const std::filesystem::path& path() const { return m_path; }
  [[nodiscard]] std::int64_t size() const { return m_size; }

  /// Throws unless the file holds `count` bytes at `offset`.
  void require(std::uint64_t offset, std::uint64_t count) const;
  void read(std::int64_t offset, std::span<std::byte> bytes) const;
  [[nodiscard]] std::string read(std::int64_t offset, std::int64_t count) const;
  [[nodiscard]] std::uint64_t read_unsigned(std::int64_t offset, int size, bool big_endian) const;

 private:
  std::filesystem::path m_path;
  std::int64_t m_size = 0;
  int m_descriptor = -1;
};

}  // namespace kopix::io
