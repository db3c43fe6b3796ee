#pragma once

#include <png.h>

#include <cstdint>
#include <string_view>
#include <utility>

#include "common/contents.hpp"
#include "common/failure.hpp"

namespace kopix::io {

/// Of the text chunk that holds the commands that made a file, one on each line.
constexpr std::string_view png_history_keyword = "History";

/// Owns libpng's two structures. libpng's errors leave it as exceptions.
class PngCodec {
 public:
  enum class Mode : std::uint8_t { read, write };

  PngCodec(Path path, Mode mode)
      : m_path(std::move(path)),
        m_mode(mode),
        m_png((mode == Mode::read ? png_create_read_struct : png_create_write_struct)(
            PNG_LIBPNG_VER_STRING, this, throw_error, [](png_structp, png_const_charp) {})),
        m_info(png_create_info_struct(m_png)) {
    if (m_info == nullptr) fail(m_path, "libpng did not start");
    // libpng's default stops at a million rows or columns.
    png_set_user_limits(m_png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
  }
  PngCodec(const PngCodec&) = delete;
  PngCodec& operator=(const PngCodec&) = delete;
  ~PngCodec() {
    if (m_mode == Mode::read) {
      png_destroy_read_struct(&m_png, &m_info, nullptr);
    } else {
      png_destroy_write_struct(&m_png, &m_info);
    }
  }

  [[nodiscard]] png_structp png() const { return m_png; }
  [[nodiscard]] png_infop info() const { return m_info; }

 private:
  [[noreturn]] static void throw_error(png_structp png, png_const_charp message) {
    const auto& codec = *static_cast<const PngCodec*>(png_get_error_ptr(png));
    fail(codec.m_path, codec.m_mode == Mode::read ? "damaged PNG: " : "cannot write it: ", message);
  }

  Path m_path;
  Mode m_mode;
  png_structp m_png;
  png_infop m_info;
};

}  // namespace kopix::io
