#include "io/formats/tiff/tiff_handle.hpp"

#include <array>
#include <cstdarg>
#include <cstdio>
#include <string_view>
#include <utility>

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

// The file is not mapped, so that one that shrinks gives an error and no signal.
TiffHandle::TiffHandle(const std::filesystem::path& path)
    : m_tiff(TIFFOpenExt(path.c_str(), "rm", options_keeping(m_complaint).get()), TIFFClose) {}

std::string TiffHandle::take_complaint() const {
  return std::exchange(m_complaint, {});
}

}  // namespace kopix::io
