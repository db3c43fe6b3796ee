#include <algorithm>
#include <array>
#include <string>
#include <utility>
#include <vector>

#include "common/failure.hpp"
#include "io/arrays/strided_copy.hpp"
#include "io/file/output_file.hpp"
#include "io/formats.hpp"
#include "io/formats/png/png_codec.hpp"
#include "io/unicode.hpp"

namespace kopix::io {
namespace {

/// Where the pixels of a picture lie in a frame that a viewer would turn first. All counts are in pixels.
struct Upright {
  std::int64_t rows;
  std::int64_t cols;
  std::int64_t first = 0;
  std::int64_t row_step;
  std::int64_t col_step = 1;

  Upright(const Shape& shape, int orientation) : rows(shape.rows), cols(shape.cols), row_step(shape.cols) {
    // From 5 on, stored rows are the picture's columns. Each group of four goes round the picture's corners
    // clockwise, from the top left, as the place of the first pixel.
    if (orientation >= 5) {
      std::swap(rows, cols);
      std::swap(row_step, col_step);
    }
    const int corner = (orientation - 1) % 4;
    if (corner == 1 || corner == 2) first += (cols - 1) * std::exchange(col_step, -col_step);
    if (corner == 2 || corner == 3) first += (rows - 1) * std::exchange(row_step, -row_step);
  }
};

/// PNG has no tags for orientation or for white as zero that all viewers heed, so both go into the pixels.
class PngWriter final : public Writer {
 public:
  PngWriter(const Output& output, const Contents& contents)
      : m_file(output),
        m_contents(contents),
        m_picture(contents.shape, contents.metadata->orientation),
        m_pixel_bytes(contents.shape.channels * size_of(contents.type)),
        m_line(m_picture.cols * m_pixel_bytes),
        m_codec(output.file, PngCodec::Mode::write) {
    constexpr std::array colour_types{PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA, PNG_COLOR_TYPE_RGB,
                                      PNG_COLOR_TYPE_RGB_ALPHA};
    png_structp png = m_codec.png();
    png_set_write_fn(png, &m_file, write_bytes, [](png_structp) {});
    png_set_IHDR(png, m_codec.info(), static_cast<png_uint_32>(m_picture.cols),
                 static_cast<png_uint_32>(m_picture.rows), static_cast<int>(8 * size_of(contents.type)),
                 colour_types.at(contents.shape.channels - 1), PNG_INTERLACE_NONE,
                 PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    add_history(m_codec);
    png_write_info(png, m_codec.info());
    png_set_swap(png);
  }

  [[nodiscard]] std::int64_t held_bytes() const override {
    return is_turned() ? m_contents.frame_bytes() : 0;
  }

  void append(std::span<const std::byte> rows) override {
    if (is_turned()) {
      m_frame.reserve(m_contents.frame_bytes());
      m_frame.insert(m_frame.end(), rows.begin(), rows.end());
      return;
    }
    for (; !rows.empty(); rows = rows.subspan(m_line.size())) write_row(rows.data());
  }

  void finish() override {
    for (std::int64_t row = 0; is_turned() && row < m_picture.rows; ++row)
      write_row(&m_frame[(m_picture.first + row * m_picture.row_step) * m_pixel_bytes]);
    png_write_end(m_codec.png(), nullptr);
    m_file.commit();
  }

 private:
  [[nodiscard]] bool is_turned() const { return m_contents.metadata->orientation != 1; }

  void write_row(const std::byte* first) {
    copy_strided(first, m_picture.col_step * m_pixel_bytes, m_line.data(), m_pixel_bytes, m_picture.cols,
                 m_pixel_bytes);
    if (m_contents.metadata->colours == Colours::white_is_zero) invert(m_line, m_pixel_bytes);
    png_write_row(m_codec.png(), reinterpret_cast<png_const_bytep>(m_line.data()));
  }

  void add_history(const PngCodec& codec) const {
    std::string lines = as_lines(m_contents.metadata->history);
    if (lines.empty()) return;
    std::string keyword(png_history_keyword);
    png_text chunk{};
    chunk.compression = PNG_ITXT_COMPRESSION_NONE;
    chunk.key = keyword.data();
    chunk.text = lines.data();
    png_set_text(codec.png(), codec.info(), &chunk, 1);
  }

  /// All but alpha, which is the last of two or four channels.
  void invert(std::span<std::byte> pixels, std::int64_t pixel_bytes) const {
    const std::int64_t colour_bytes = (m_contents.shape.channels < 3 ? 1 : 3) * size_of(m_contents.type);
    for (; !pixels.empty(); pixels = pixels.subspan(pixel_bytes)) {
      for (std::byte& byte : pixels.first(colour_bytes)) byte = ~byte;
    }
  }

  static void write_bytes(png_structp png, png_bytep bytes, std::size_t count) {
    static_cast<const OutputFile*>(png_get_io_ptr(png))->write(std::as_bytes(std::span(bytes, count)));
  }

  OutputFile m_file;
  Contents m_contents;
  Upright m_picture;
  std::int64_t m_pixel_bytes;
  std::vector<std::byte> m_line;
  /// Of a picture that must be turned.
  std::vector<std::byte> m_frame;
  PngCodec m_codec;
};

}  // namespace

std::unique_ptr<Writer> write_png(const Output& output, const Contents& contents) {
  const Path& path = output.file;
  require_real(path, "PNG", contents);
  const Shape& shape = contents.shape;
  if (shape.frames > 1)
    fail(path, "PNG holds one frame, not ", shape.frames,
         "; pick one with crop --frames 0:1, or write a .tif or .npy file");
  if (shape.channels > 4)
    fail(path, "PNG holds up to 4 channels, not ", shape.channels, "; write a .tif or .npy file");
  if (const Colours colours = contents.metadata->colours;
      shape.channels > 1 && (colours == Colours::separate || colours == Colours::cmyk)) {
    fail(path, "PNG would show ", colours == Colours::cmyk ? "CMYK inks" : "separate channels",
         " as RGB or alpha; pick one with crop --channels 0, or write a .tif file");
  }
  if (std::max(shape.rows, shape.cols) > INT32_MAX) fail(path, "PNG cannot hold ", frame_size(shape));
  if (contents.type != ElementType::u8 && contents.type != ElementType::u16) {
    fail(path, "PNG holds u8 or u16, not ", contents.type,
         "; end a kopix run with convert --auto, or with a step such as: convert --type u8 --scale 255");
  }
  return std::make_unique<PngWriter>(output, contents);
}

}  // namespace kopix::io
