#include <png.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "common/buffer.hpp"
#include "common/failure.hpp"
#include "io/file/input_file.hpp"
#include "io/file/output_file.hpp"
#include "io/formats.hpp"

namespace kopix::io {
namespace {

/// Owns libpng's two structures. libpng's errors leave it as exceptions.
class Codec {
 public:
  enum class Mode : std::uint8_t { read, write };

  Codec(Path path, Mode mode)
      : m_path(std::move(path)),
        m_mode(mode),
        m_png((mode == Mode::read ? png_create_read_struct : png_create_write_struct)(
            PNG_LIBPNG_VER_STRING, this, throw_error, [](png_structp, png_const_charp) {})),
        m_info(png_create_info_struct(m_png)) {
    if (m_info == nullptr) fail(m_path, "libpng did not start");
    // libpng's default stops at a million rows or columns.
    png_set_user_limits(m_png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
  }
  Codec(const Codec&) = delete;
  Codec& operator=(const Codec&) = delete;
  ~Codec() {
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
    const auto& codec = *static_cast<const Codec*>(png_get_error_ptr(png));
    fail(codec.m_path, codec.m_mode == Mode::read ? "damaged PNG: " : "cannot write it: ", message);
  }

  Path m_path;
  Mode m_mode;
  png_structp m_png;
  png_infop m_info;
};

/// Decodes when it opens, since only then does a cut or a bad checksum show.
class PngReader final : public Reader {
 public:
  explicit PngReader(const Path& path) : m_file(path) {
    const Codec codec(path, Codec::Mode::read);
    png_set_read_fn(codec.png(), this, read_bytes);
    read_header(codec);
    decode(codec);
    if (png_get_color_type(codec.png(), codec.info()) == PNG_COLOR_TYPE_PALETTE) expand_palette(codec);
    if ((png_get_color_type(codec.png(), codec.info()) & PNG_COLOR_MASK_ALPHA) != 0)
      m_contents.alpha = {.channel = m_contents.shape.channels - 1, .opaque = opaque_in(m_contents.type)};
    m_contents.has_channel_axis = m_contents.shape.channels > 1;
    m_contents.reader_bytes = m_contents.frame_bytes();
  }

  [[nodiscard]] Contents contents() const override { return m_contents; }
  void read(std::int64_t /*first*/, std::span<std::byte> frames) override {
    std::ranges::copy(m_pixels.all(), frames.begin());
  }

 private:
  static void read_bytes(png_structp png, png_bytep bytes, std::size_t count) {
    auto& reader = *static_cast<PngReader*>(png_get_io_ptr(png));
    reader.m_file.read(reader.m_position, std::as_writable_bytes(std::span(bytes, count)));
    reader.m_position += static_cast<std::int64_t>(count);
  }

  void read_header(const Codec& codec) {
    constexpr std::array<png_byte, 5> animation_chunk{'a', 'c', 'T', 'L', 0};
    constexpr std::int64_t best_deflate_ratio = 1032;
    png_structp png = codec.png();
    png_infop info = codec.info();
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_ALWAYS, animation_chunk.data(), 1);
    png_read_info(png, info);
    if (png_unknown_chunkp kept = nullptr; png_get_unknown_chunks(png, info, &kept) > 0) {
      fail(m_file.path(), "animated PNG files are not supported; save the frames as a TIFF stack");
    }
    const int depth = png_get_bit_depth(png, info);
    const Shape shape{.rows = png_get_image_height(png, info),
                      .cols = png_get_image_width(png, info),
                      .channels = png_get_channels(png, info)};
    const std::int64_t bits =
        checked_bytes(m_file.path(), std::array{shape.rows, shape.cols, shape.channels}, depth);
    if (bits / 8 / best_deflate_ratio > m_file.size()) {
      fail(m_file.path(), "cut off or damaged: it claims ", frame_size(shape), ", more than its ",
           m_file.size(), " bytes can hold");
    }
    m_contents = {.shape = shape, .type = depth == 16 ? ElementType::u16 : ElementType::u8};
  }

  void decode(const Codec& codec) {
    png_structp png = codec.png();
    png_set_packing(png);
    png_set_swap(png);
    const int passes = png_set_interlace_handling(png);
    png_read_update_info(png, codec.info());
    m_pixels = Buffer(m_file.path(), m_contents.frame_bytes());
    const std::int64_t row_bytes = m_contents.frame_bytes() / m_contents.shape.rows;
    for (int pass = 0; pass < passes; ++pass) {
      for (std::int64_t row = 0; row < m_contents.shape.rows; ++row) {
        png_read_row(png, reinterpret_cast<png_bytep>(m_pixels.data() + row * row_bytes), nullptr);
      }
    }
    png_read_end(png, nullptr);
  }

  /// libpng's own expansion would add an alpha channel for a transparent colour, and let bad indices pass.
  void expand_palette(const Codec& codec) {
    png_colorp palette = nullptr;
    int colours = 0;
    png_get_PLTE(codec.png(), codec.info(), &palette, &colours);
    const Buffer indices = std::move(m_pixels);
    m_contents.shape.channels = 3;
    m_pixels = Buffer(m_file.path(), m_contents.frame_bytes());
    std::byte* next = m_pixels.data();
    for (const std::byte stored : indices.all()) {
      const int index = std::to_integer<int>(stored);
      if (index >= colours) fail(m_file.path(), "damaged PNG: colour ", index, " in a palette of ", colours);
      for (const png_byte value : {palette[index].red, palette[index].green, palette[index].blue}) {
        *next++ = std::byte{value};
      }
    }
  }

  InputFile m_file;
  std::int64_t m_position = 0;
  Contents m_contents;
  Buffer m_pixels;
};

class PngWriter final : public Writer {
 public:
  PngWriter(const Output& output, const Contents& contents)
      : m_file(output), m_contents(contents) {}

  void append(std::span<const std::byte> frame) override {
    constexpr std::array colour_types{PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA, PNG_COLOR_TYPE_RGB,
                                      PNG_COLOR_TYPE_RGB_ALPHA};
    const Shape& shape = m_contents.shape;
    const Codec codec(m_file.path(), Codec::Mode::write);
    png_structp png = codec.png();
    png_set_write_fn(png, &m_file, write_bytes, [](png_structp) {});
    png_set_IHDR(png, codec.info(), static_cast<png_uint_32>(shape.cols),
                 static_cast<png_uint_32>(shape.rows), static_cast<int>(8 * size_of(m_contents.type)),
                 colour_types.at(shape.channels - 1), PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT,
                 PNG_FILTER_TYPE_DEFAULT);
    png_write_info(png, codec.info());
    png_set_swap(png);
    const std::int64_t row_bytes = m_contents.frame_bytes() / shape.rows;
    for (std::int64_t row = 0; row < shape.rows; ++row) {
      png_write_row(png, reinterpret_cast<png_const_bytep>(&frame[row * row_bytes]));
    }
    png_write_end(png, nullptr);
  }

  void finish() override { m_file.commit(); }

 private:
  static void write_bytes(png_structp png, png_bytep bytes, std::size_t count) {
    static_cast<const OutputFile*>(png_get_io_ptr(png))->write(std::as_bytes(std::span(bytes, count)));
  }

  OutputFile m_file;
  Contents m_contents;
};

}  // namespace

std::unique_ptr<Reader> read_png(const Path& path, const ReadOptions& /*options*/) {
  return std::make_unique<PngReader>(path);
}

std::string lost_from_png(const Path& path, const Contents& /*result*/) {
  // A chunk is a length, a name, its data and a checksum. The first follows the signature.
  const InputFile file(path);
  for (std::int64_t start = 8;; start += 12 + static_cast<std::int64_t>(file.read_unsigned(start, 4, true))) {
    const std::string name = file.read(start + 4, 4);
    if (name == "IEND") return {};
    if (name != "IHDR" && name != "IDAT") return name + " chunk";
  }
}

std::unique_ptr<Writer> write_png(const Output& output, const Contents& contents) {
  const Path& path = output.file;
  require_real(path, "PNG", contents);
  const Shape& shape = contents.shape;
  if (shape.frames > 1)
    fail(path, "PNG holds one frame, not ", shape.frames,
         "; pick one with crop --frames 0:1, or write a .tif or .npy file");
  if (shape.channels > 4)
    fail(path, "PNG holds up to 4 channels, not ", shape.channels, "; write a .tif or .npy file");
  if (std::max(shape.rows, shape.cols) > INT32_MAX) fail(path, "PNG cannot hold ", frame_size(shape));
  if (contents.type != ElementType::u8 && contents.type != ElementType::u16) {
    fail(path, "PNG holds u8 or u16, not ", contents.type,
         "; end a kopix run with convert --auto, or with a step such as: convert --type u8 --scale 255");
  }
  return std::make_unique<PngWriter>(output, contents);
}

}  // namespace kopix::io
