#include "io/formats/tiff/tiff_handle.hpp"

#include <array>
#include <cstdarg>
#include <cstdio>
#include <mutex>
#include <string_view>
#include <utility>

namespace kopix::cli {
namespace {

std::string& complaint() {
  // One thread may read while another writes.
  thread_local std::string first;
  return first;
}

void keep_error(const char* /*module*/, const char* format, va_list arguments) {
  if (!complaint().empty()) return;
  std::array<char, 256> message{};
  (void)std::vsnprintf(message.data(), message.size(), format, arguments);
  complaint() = message.data();
}

/// Most warnings are about private tags. These mean that libtiff goes on with made-up data.
void keep_warning_of_loss(const char* module, const char* format, va_list arguments) {
  const std::string_view source = module == nullptr ? "" : module;
  const std::string_view words = format;
  if (source == "JPEGLib" || source.starts_with("Fax") || words.starts_with("IO error") ||
      words.starts_with("Improper JPEG")) {
    keep_error(module, format, arguments);
  }
}

}  // namespace

void collect_tiff_complaints() {
  // The handlers are global, and another thread may be inside libtiff.
  static std::once_flag installed;
  std::call_once(installed, [] {
    TIFFSetErrorHandler(keep_error);
    TIFFSetWarningHandler(keep_warning_of_loss);
  });
  complaint().clear();
}

std::string take_tiff_complaint() {
  return std::exchange(complaint(), {});
}

}  // namespace kopix::cli
