#include "io/formats/tiff/tiff_page.hpp"

#include <algorithm>
#include <cstring>
#include <optional>
#include <utility>

#include "common/buffer.hpp"
#include "common/failure.hpp"
#include "common/index_range.hpp"
#include "io/formats/tiff/tiff_claims.hpp"

namespace kopix::io {
namespace {

/// The most that a codec can expand its input, where that is known.
std::optional<std::uint64_t> best_ratio(std::uint16_t compression) {
  switch (compression) {
    case COMPRESSION_NONE:
      return 1;
    case COMPRESSION_PACKBITS:
      return 64;
    case COMPRESSION_ADOBE_DEFLATE:
    case COMPRESSION_DEFLATE:
      return 1032;
    case COMPRESSION_LZW:
      return 4096;
    default:
      return std::nullopt;
  }
}

}  // namespace

TiffPage::TiffPage(const TiffHandle& handle, const InputFile& file)
    : m_handle(&handle),
      m_tiff(handle.get()),
      m_file(&file),
      m_bits(tiff_tag<std::uint16_t>(m_tiff, TIFFTAG_BITSPERSAMPLE, 1)),
      m_compression(tiff_tag<std::uint16_t>(m_tiff, TIFFTAG_COMPRESSION, COMPRESSION_NONE)),
      m_samples_per_pixel(tiff_tag<std::uint16_t>(m_tiff, TIFFTAG_SAMPLESPERPIXEL, 1)) {
  if (TIFFIsCODECConfigured(m_compression) == 0) {
    fail(file.path(), "this libtiff cannot decode compression scheme ", m_compression);
  }
  if (tiff_tag<std::uint32_t>(m_tiff, TIFFTAG_IMAGEDEPTH, 1) > 1) {
    fail(file.path(), "volume pages are not supported; save one page per slice");
  }
  Shape& shape = m_contents.shape;
  shape = {.rows = tiff_tag<std::uint32_t>(m_tiff, TIFFTAG_IMAGELENGTH, 0),
           .cols = tiff_tag<std::uint32_t>(m_tiff, TIFFTAG_IMAGEWIDTH, 0),
           .channels = m_samples_per_pixel};
  read_sample_type();
  checked_bytes(file.path(), std::array{shape.rows, shape.cols, shape.channels}, m_sample.size);
  read_colour_model();
  read_alpha();
  read_tiling();
  check_tiles();
  m_contents.has_channel_axis = shape.channels > 1;
  m_contents.has_plain_rows = is_plain() && tiff_tag<std::uint16_t>(m_tiff, TIFFTAG_FILLORDER,
                                                                    FILLORDER_MSB2LSB) == FILLORDER_MSB2LSB;
  // libtiff holds a tile as it is stored, and read() holds it decoded.
  m_contents.reader_bytes =
      2 * m_tile_rows * m_tile_row_bytes + (m_palette.empty() ? 0 : m_contents.frame_bytes());
}

void TiffPage::read_sample_type() {
  switch (tiff_tag<std::uint16_t>(m_tiff, TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_UINT)) {
    case SAMPLEFORMAT_UINT:
    case SAMPLEFORMAT_VOID:
      break;
    case SAMPLEFORMAT_INT:
      m_sample.kind = SampleType::Kind::signed_integer;
      break;
    case SAMPLEFORMAT_IEEEFP:
      m_sample.kind = SampleType::Kind::floating;
      break;
    default:
      fail(m_file->path(), "complex samples are not supported");
  }
  const bool divides_a_byte = m_bits == 1 || m_bits == 2 || m_bits == 4;
  if (m_bits % 8 != 0 && (!divides_a_byte || m_sample.kind != SampleType::Kind::unsigned_integer)) {
    fail(m_file->path(), "packed ", m_bits, "-bit samples are not supported; save them with 8 or 16 bits");
  }
  m_sample.size = pieces_for(m_bits, 8);
  m_contents.type = element_type_for(m_file->path(), m_sample);
  m_contents.is_widened = is_widened(m_sample);
}

void TiffPage::read_colour_model() {
  switch (tiff_tag<std::uint16_t>(m_tiff, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK)) {
    case PHOTOMETRIC_PALETTE:
      read_palette();
      break;
    case PHOTOMETRIC_YCBCR:
      if (m_compression != COMPRESSION_JPEG ||
          tiff_tag<std::uint16_t>(m_tiff, TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG) != PLANARCONFIG_CONTIG) {
        fail(m_file->path(), "YCbCr pixels are not supported; save them as RGB");
      }
      TIFFSetField(m_tiff, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
      break;
    case PHOTOMETRIC_LOGL:
    case PHOTOMETRIC_LOGLUV:
      fail(m_file->path(), "LogLuv pixels are not supported; save them as floats");
    default:
      break;
  }
}

void TiffPage::read_alpha() {
  std::uint16_t count = 0;
  const std::uint16_t* kinds = nullptr;
  if (TIFFGetField(m_tiff, TIFFTAG_EXTRASAMPLES, &count, &kinds) == 0 ||
      std::cmp_greater_equal(count, m_samples_per_pixel))
    return;
  // tifffile saves any stack of four frames as the planes of one RGBA image.
  if (tiff_tag<std::uint16_t>(m_tiff, TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG) == PLANARCONFIG_SEPARATE &&
      only_states_shape(m_tiff)) {
    return;
  }
  for (std::uint16_t extra = 0; extra < count; ++extra) {
    if (kinds[extra] != EXTRASAMPLE_ASSOCALPHA && kinds[extra] != EXTRASAMPLE_UNASSALPHA) continue;
    m_contents.alpha = {.channel = m_samples_per_pixel - count + extra,
                        .opaque = m_bits < 8 ? (1 << m_bits) - 1 : opaque_in(m_contents.type),
                        .is_premultiplied = kinds[extra] == EXTRASAMPLE_ASSOCALPHA};
  }
}

void TiffPage::read_palette() {
  const std::uint16_t* red = nullptr;
  const std::uint16_t* green = nullptr;
  const std::uint16_t* blue = nullptr;
  if (m_samples_per_pixel != 1 || m_bits > 16 || m_sample.kind != SampleType::Kind::unsigned_integer ||
      TIFFGetField(m_tiff, TIFFTAG_COLORMAP, &red, &green, &blue) == 0) {
    fail(m_file->path(), "a palette needs a colour map, and one index of up to 16 bits per pixel");
  }
  // Writers store 8-bit colours times 257 or times 256. Any other palette keeps its 16 bits.
  bool has_8_bits = true;
  for (int index = 0; index < 1 << m_bits; ++index) {
    m_palette.push_back({red[index], green[index], blue[index]});
    for (const std::uint16_t value : m_palette.back()) has_8_bits &= value % 257 == 0 || value % 256 == 0;
  }
  m_contents.type = has_8_bits ? ElementType::u8 : ElementType::u16;
  m_contents.shape.channels = 3;
}

void TiffPage::read_tiling() {
  const Shape& shape = m_contents.shape;
  if (tiff_tag<std::uint16_t>(m_tiff, TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG) == PLANARCONFIG_SEPARATE) {
    m_planes = m_samples_per_pixel;
  }
  if (TIFFIsTiled(m_tiff) != 0) {
    m_tile_rows = tiff_tag<std::uint32_t>(m_tiff, TIFFTAG_TILELENGTH, 0);
    m_tile_cols = tiff_tag<std::uint32_t>(m_tiff, TIFFTAG_TILEWIDTH, 0);
    m_tiles = TIFFNumberOfTiles(m_tiff);
  } else {
    m_tile_rows = std::min<std::int64_t>(tiff_tag(m_tiff, TIFFTAG_ROWSPERSTRIP, UINT32_MAX), shape.rows);
    m_tile_cols = shape.cols;
    m_tiles = TIFFNumberOfStrips(m_tiff);
  }
  checked_bytes(m_file->path(), std::array{m_tile_rows, m_tile_cols, m_samples_per_pixel}, m_sample.size);
  if (m_tiles != m_planes * pieces_for(shape.rows, m_tile_rows) * pieces_for(shape.cols, m_tile_cols)) {
    fail(m_file->path(), "damaged TIFF: ", m_tiles, " strips or tiles do not cover ", frame_size(shape));
  }
  m_tile_row_bytes = pieces_for(m_tile_cols * (m_samples_per_pixel / m_planes) * m_bits, 8);
}

void TiffPage::check_tiles() const {
  const std::optional<std::uint64_t> ratio = best_ratio(m_compression);
  for (std::uint32_t index = 0; index < m_tiles; ++index) {
    const std::uint64_t offset = TIFFGetStrileOffset(m_tiff, index);
    const std::uint64_t stored = TIFFGetStrileByteCount(m_tiff, index);
    const auto needed = static_cast<std::uint64_t>(tile(index).bytes);
    m_file->require(offset, m_compression == COMPRESSION_NONE ? needed : stored);
    if (offset == 0 || stored == 0) {
      fail(m_file->path(), "sparse or damaged: it holds no pixels for strip or tile ", index);
    }
    if (ratio && needed / *ratio > stored) {
      fail(m_file->path(), "cut off or damaged: it claims ", frame_size(m_contents.shape),
           ", but strip or tile ", index, " holds only ", stored, " bytes");
    }
  }
}

TiffPage::Tile TiffPage::tile(std::uint32_t index) const {
  const Shape& shape = m_contents.shape;
  const std::int64_t across = pieces_for(shape.cols, m_tile_cols);
  const std::int64_t down = pieces_for(shape.rows, m_tile_rows);
  const std::int64_t row = index / across % down * m_tile_rows;
  const std::int64_t col = index % across * m_tile_cols;
  const std::int64_t rows = std::min(m_tile_rows, shape.rows - row);
  // A last strip is short; tiles are always whole.
  return {.plane = index / (across * down),
          .row = row,
          .col = col,
          .rows = rows,
          .cols = std::min(m_tile_cols, shape.cols - col),
          .bytes = (TIFFIsTiled(m_tiff) != 0 ? m_tile_rows : rows) * m_tile_row_bytes};
}

bool TiffPage::is_plain() const {
  if (m_compression != COMPRESSION_NONE || TIFFIsTiled(m_tiff) != 0 || m_planes > 1 || m_bits < 8)
    return false;
  for (std::uint32_t index = 1; index < m_tiles; ++index) {
    if (TIFFGetStrileOffset(m_tiff, index) !=
        TIFFGetStrileOffset(m_tiff, index - 1) + tile(index - 1).bytes) {
      return false;
    }
  }
  return m_palette.empty();
}

void TiffPage::read(std::span<std::byte> frame) const {
  const Path& path = m_file->path();
  const Shape& shape = m_contents.shape;
  const Buffer stored(path, m_tile_rows * m_tile_row_bytes);
  const Buffer indices(path, m_palette.empty() ? 0 : shape.rows * shape.cols * m_sample.size);
  const auto decode = TIFFIsTiled(m_tiff) != 0 ? TIFFReadEncodedTile : TIFFReadEncodedStrip;
  (void)m_handle->take_complaint();
  for (std::uint32_t index = 0; index < m_tiles; ++index) {
    const Tile piece = tile(index);
    const tmsize_t decoded = decode(m_tiff, index, stored.data(), piece.bytes);
    if (const std::string complaint = m_handle->take_complaint();
        decoded != piece.bytes || !complaint.empty()) {
      fail(path, "damaged, or beyond this libtiff: cannot decode strip or tile ", index, ": ", complaint);
    }
    place(piece, stored.data(), m_palette.empty() ? frame.data() : indices.data());
  }
  if (m_palette.empty()) {
    decode_in_place(path, m_sample, frame);
  } else {
    expand_palette(indices.data(), frame.data());
  }
}

void TiffPage::place(const Tile& tile, const std::byte* stored, std::byte* samples) const {
  const std::int64_t size = m_sample.size;
  const std::int64_t count = tile.cols * (m_samples_per_pixel / m_planes);
  for (std::int64_t row = 0; row < tile.rows; ++row) {
    const std::byte* from = stored + row * m_tile_row_bytes;
    const std::int64_t pixel = (tile.row + row) * m_contents.shape.cols + tile.col;
    std::byte* to = samples + (pixel * m_samples_per_pixel + tile.plane) * size;
    if (m_bits < 8) {
      const auto mask = static_cast<std::byte>((1 << m_bits) - 1);
      for (std::int64_t index = 0, bit = 0; index < count; ++index, bit += m_bits) {
        to[index * m_planes] = from[bit / 8] >> (8 - m_bits - bit % 8) & mask;
      }
    } else if (m_planes == 1) {
      std::memcpy(to, from, count * size);
    } else {
      for (std::int64_t index = 0; index < count; ++index) {
        std::memcpy(to + index * m_planes * size, from + index * size, size);
      }
    }
  }
}

void TiffPage::expand_palette(const std::byte* indices, std::byte* frame) const {
  for (std::int64_t pixel = 0; pixel < m_contents.shape.rows * m_contents.shape.cols; ++pixel) {
    std::uint16_t index = 0;
    std::memcpy(&index, indices + pixel * m_sample.size, m_sample.size);
    for (const std::uint16_t value : m_palette[index]) {
      if (m_contents.type == ElementType::u16) *frame++ = static_cast<std::byte>(value % 256);
      *frame++ = static_cast<std::byte>(value / 256);
    }
  }
}

}  // namespace kopix::io
