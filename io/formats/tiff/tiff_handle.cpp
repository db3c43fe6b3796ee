#include "io/formats/tiff/tiff_handle.hpp"

#include <algorithm>
#include <array>
#include <cstdarg>
#include <cstdio>
#include <string_view>
#include <utility>

#include "common/failure.hpp"

namespace kopix::io {
namespace {

/// A handler returns this to keep a message from the program's global handlers.
constexpr int handled = 1;

int keep_error(TIFF* /*tiff*/, void* kept, const char* /*module*/, const char* format, va_list arguments) {
  std::string& complaint = *static_cast<std::string*>(kept);
  if (!complaint.empty()) return handled;
  std::array<char, 256> message{};
  (void)std::vsnprintf(message.data(), message.size(), format, arguments);
  complaint = message.data();
  return handled;
}

/// Most warnings are about private tags. These mean that libtiff goes on with made-up data.
int keep_warning_of_loss(TIFF* tiff, void* kept, const char* module, const char* format, va_list arguments) {
  const std::string_view source = module == nullptr ? "" : module;
  const std::string_view words = format;
  const bool is_loss = source == "JPEGLib" || source.starts_with("Fax") || words.starts_with("IO error") ||
                       words.starts_with("Improper JPEG");
  return is_loss ? keep_error(tiff, kept, module, format, arguments) : handled;
}

auto options_keeping(std::string& complaint) {
  std::unique_ptr<TIFFOpenOptions, void (*)(TIFFOpenOptions*)> options(TIFFOpenOptionsAlloc(),
                                                                       TIFFOpenOptionsFree);
  TIFFOpenOptionsSetErrorHandlerExtR(options.get(), keep_error, &complaint);
  TIFFOpenOptionsSetWarningHandlerExtR(options.get(), keep_warning_of_loss, &complaint);
  return options;
}

}  // namespace

TiffHandle::TiffHandle(const InputFile& file) : m_file(file), m_tiff(nullptr, TIFFClose) {
  open();
}

bool TiffHandle::restart_at(std::uint64_t offset) const {
  // The header ends in the offset of the first page: 4 bytes of 8, or in BigTIFF 8 of 16.
  const std::string start = m_header.empty() ? m_file.read(0, 8) : m_header.substr(0, 8);
  const std::size_t size = start[2] == '+' || start[3] == '+' ? 8 : 4;
  m_header = start.substr(0, size);
  for (std::size_t byte = 0; byte < size; ++byte)
    m_header += static_cast<char>(offset >> 8 * (start[0] == 'M' ? size - 1 - byte : byte));
  open();
  return m_tiff != nullptr;
}

// The file is not mapped, so that one that shrinks gives an error and no signal.
void TiffHandle::open() const {
  m_tiff.reset();
  m_position = 0;
  const auto write = [](void* /*handle*/, void* /*bytes*/, tmsize_t /*count*/) -> tmsize_t { return -1; };
  const auto close = [](void* /*handle*/) { return 0; };
  const auto size = [](void* handle) -> toff_t { return static_cast<TiffHandle*>(handle)->m_file.size(); };
  m_tiff.reset(TIFFClientOpenExt(m_file.path().c_str(), "rm", const_cast<TiffHandle*>(this), read, write,
                                 seek, close, size, nullptr, nullptr, options_keeping(m_complaint).get()));
}

tmsize_t TiffHandle::read(void* handle, void* bytes, tmsize_t count) {
  const auto& self = *static_cast<TiffHandle*>(handle);
  const auto size = static_cast<std::uint64_t>(self.m_file.size());
  const std::uint64_t start = std::min(self.m_position, size);
  const std::span room(static_cast<char*>(bytes), std::min<std::uint64_t>(count, size - start));
  try {
    self.m_file.read(static_cast<std::int64_t>(start), std::as_writable_bytes(room));
  } catch (const Failure& failure) {
    self.m_complaint = text("IO error: ", failure.what());
    return -1;
  }
  if (start < self.m_header.size()) self.m_header.copy(room.data(), room.size(), start);
  self.m_position += room.size();
  return std::ssize(room);
}

toff_t TiffHandle::seek(void* handle, toff_t offset, int whence) {
  const auto& self = *static_cast<TiffHandle*>(handle);
  if (whence != SEEK_SET) offset += whence == SEEK_CUR ? self.m_position : self.m_file.size();
  return self.m_position = offset;
}

std::string TiffHandle::take_complaint() const {
  return std::exchange(m_complaint, {});
}

}  // namespace kopix::io
