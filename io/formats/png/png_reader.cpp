#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "common/buffer.hpp"
#include "common/failure.hpp"
#include "io/arrays/axes.hpp"
#include "io/file/input_file.hpp"
#include "io/formats.hpp"
#include "io/formats/palette.hpp"
#include "io/formats/png/png_codec.hpp"
#include "io/unicode.hpp"

namespace kopix::io {
namespace {

std::vector<std::string> history_of(const PngCodec& codec) {
  png_textp chunks = nullptr;
  const int count = png_get_text(codec.png(), codec.info(), &chunks, nullptr);
  std::string lines;
  for (const png_text& chunk : std::span(chunks, count)) {
    if (chunk.key == png_history_keyword) lines += text(chunk.text, '\n');
  }
  return lines_of(lines);
}

/// Decodes when it opens, since only then does a cut or a bad checksum show.
class PngReader final : public Reader {
 public:
  PngReader(const Path& path, const ReadOptions& options) : m_file(path) {
    const PngCodec codec(path, PngCodec::Mode::read);
    png_set_read_fn(codec.png(), this, read_bytes);
    read_header(codec);
    const int bits = png_get_bit_depth(codec.png(), codec.info());
    decode(codec);
    Metadata metadata;
    if (png_get_color_type(codec.png(), codec.info()) == PNG_COLOR_TYPE_PALETTE &&
        apply_palette(codec, bits) == PaletteKind::falling_grey) {
      metadata.colours = Colours::white_is_zero;
    }
    if (m_contents.shape.channels >= 3) metadata.colours = Colours::rgb;
    metadata.history = history_of(codec);
    m_contents.metadata = std::make_shared<const Metadata>(std::move(metadata));
    if ((png_get_color_type(codec.png(), codec.info()) & PNG_COLOR_MASK_ALPHA) != 0)
      m_contents.alpha = {.channel = m_contents.shape.channels - 1, .opaque = opaque_in(m_contents.type)};
    m_contents.has_channel_axis = m_contents.shape.channels > 1;
    require_axes_agree(path, options, axes_of(m_contents));
    m_contents.reader_bytes = m_contents.frame_bytes();
    m_contents.packed_frames = 1;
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

  void read_header(const PngCodec& codec) {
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

  void decode(const PngCodec& codec) {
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
    png_read_end(png, codec.info());
  }

  /// libpng's own expansion would add an alpha channel for a transparent colour, and let bad indices pass.
  PaletteKind apply_palette(const PngCodec& codec, int bits) {
    png_colorp entries = nullptr;
    int count = 0;
    png_get_PLTE(codec.png(), codec.info(), &entries, &count);
    if (const int last = std::to_integer<int>(std::ranges::max(m_pixels.all())); last >= count)
      fail(m_file.path(), "damaged PNG: colour ", last, " in a palette of ", count);
    Palette palette;
    const auto widened = [](png_byte value) { return static_cast<std::uint16_t>(value * 257); };
    for (const png_color& entry : std::span(entries, count))
      palette.push_back({widened(entry.red), widened(entry.green), widened(entry.blue)});
    const PaletteKind kind = kind_of(palette, bits);
    if (kind <= PaletteKind::falling_grey) return kind;
    const Buffer indices = std::move(m_pixels);
    m_contents.shape.channels = kind == PaletteKind::colours ? 3 : 1;
    m_pixels = Buffer(m_file.path(), m_contents.frame_bytes());
    std::byte* next = m_pixels.data();
    for (const std::byte index : indices.all()) {
      for (const std::uint16_t value :
           std::span(palette[std::to_integer<int>(index)]).first(m_contents.shape.channels))
        *next++ = static_cast<std::byte>(value / 256);
    }
    return kind;
  }

  InputFile m_file;
  std::int64_t m_position = 0;
  Contents m_contents;
  Buffer m_pixels;
};

}  // namespace

std::unique_ptr<Reader> read_png(const Path& path, const ReadOptions& options) {
  return std::make_unique<PngReader>(path, options);
}

std::string lost_from_png(const Path& path, const Contents& /*result*/) {
  // A chunk is a length, a name, its data and a checksum. The first follows the signature.
  const InputFile file(path);
  for (std::int64_t start = 8;; start += 12 + static_cast<std::int64_t>(file.read_unsigned(start, 4, true))) {
    const std::string name = file.read(start + 4, 4);
    if (name == "IEND") return {};
    const std::string keyword = text(png_history_keyword, '\0');
    const bool is_history =
        (name == "tEXt" || name == "iTXt") && file.read(start + 8, std::ssize(keyword)) == keyword;
    if (name != "IHDR" && name != "IDAT" && !is_history) return name + " chunk";
  }
}

}  // namespace kopix::io
