#include "io/file/input_file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <system_error>
#include <utility>

#include "common/failure.hpp"

namespace kopix::io {
namespace {

std::int64_t size_of_regular_file(const std::filesystem::path& path) {
  std::error_code error;
  const std::filesystem::file_status status = std::filesystem::status(path, error);
  if (error) fail(path, "cannot read it: ", error.message());
  if (is_directory(status)) fail(path, "is a directory, not an image file");
  if (!is_regular_file(status)) fail(path, "is a pipe or device, not a regular file");
  return static_cast<std::int64_t>(file_size(path));
}

}  // namespace

InputFile::InputFile(std::filesystem::path path)
    : m_path(std::move(path)),
      m_size(size_of_regular_file(m_path)),
      m_descriptor(open(m_path.c_str(), O_RDONLY | O_CLOEXEC)) {
  if (m_descriptor < 0) fail(m_path, "cannot read it: ", std::strerror(errno));
}

InputFile::~InputFile() {
  close(m_descriptor);
}

void InputFile::require(std::uint64_t offset, std::uint64_t count) const {
  const auto size = static_cast<std::uint64_t>(m_size);
  if (offset > size || count > size - offset) {
    fail(m_path, "cut off or damaged: it claims ", count, " bytes at offset ", offset, ", but holds only ",
         size, " bytes");
  }
}

void InputFile::read(std::int64_t offset, std::span<std::byte> bytes) const {
  require(offset, bytes.size());
  while (!bytes.empty()) {
    const ssize_t count = pread(m_descriptor, bytes.data(), bytes.size(), offset);
    if (count < 0) fail(m_path, "cannot read it: ", std::strerror(errno));
    if (count == 0) fail(m_path, "was cut off while it was being read");
    bytes = bytes.subspan(count);
    offset += count;
  }
}

std::string InputFile::read(std::int64_t offset, std::int64_t count) const {
  require(offset, count);
  std::string bytes(count, '\0');
  read(offset, std::as_writable_bytes(std::span(bytes)));
  return bytes;
}

std::uint64_t InputFile::read_unsigned(std::int64_t offset, int size, bool big_endian) const {
  std::string bytes = read(offset, size);
  if (!big_endian) std::ranges::reverse(bytes);
  std::uint64_t value = 0;
  for (const char byte : bytes) value = value << 8U | static_cast<unsigned char>(byte);
  return value;
}

}  // namespace kopix::io
