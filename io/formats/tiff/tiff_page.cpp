#include "io/formats/tiff/tiff_page.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <optional>
#include <utility>

#include "common/buffer.hpp"
#include "common/failure.hpp"
#include "common/index_range.hpp"
#include "io/arrays/strided_copy.hpp"
#include "io/codecs/deflate.hpp"
#include "io/formats/tiff/tiff_predictor.hpp"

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

std::int64_t most_rows_per_task(const Contents& pages) {
  if (!pages.has_rows()) return pages.shape.rows;
  const std::int64_t together = std::max<std::int64_t>(pages.packed_rows, 1);
  const std::int64_t runs = pieces_for(pages.shape.rows, together);
  return together * items_per_piece(together * (pages.frame_bytes() / pages.shape.rows), runs);
}

TiffPage::TiffPage(const TiffHandle& handle, const InputFile& file, Palettes palettes)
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
  read_alpha();
  read_colour_model(palettes);
  read_tiling();
  check_tiles();
  m_contents.has_channel_axis = shape.channels > 1;
  m_contents.has_plain_rows = is_plain() && tiff_tag<std::uint16_t>(m_tiff, TIFFTAG_FILLORDER,
                                                                    FILLORDER_MSB2LSB) == FILLORDER_MSB2LSB;
  if (m_contents.has_plain_rows) return;
  const std::int64_t row_bytes = m_contents.frame_bytes() / shape.rows;
  m_contents.packed_rows = std::min(m_tile_rows, shape.rows);
  m_contents.packed_frames = m_compression == COMPRESSION_NONE ? 0 : 1;
  m_contents.task_bytes = m_contents.packed_rows * row_bytes;
  // libtiff holds a tile as it is stored, and read() holds it decoded.
  m_contents.reader_bytes = 2 * m_tile_rows * m_tile_row_bytes +
                            (m_palette.empty() ? 0 : most_rows_per_task(m_contents) * row_bytes);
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
  const bool is_float = m_sample.kind == SampleType::Kind::floating;
  if (m_bits != 64 && (m_bits > 32 || m_bits < 1 || (is_float && m_bits != 16 && m_bits != 32))) {
    fail(m_file->path(), m_bits, "-bit ", is_float ? "floating-point" : "integer",
         " samples are not supported");
  }
  m_sample.size = std::bit_ceil(static_cast<unsigned>(pieces_for(m_bits, 8)));
  m_contents.type = element_type_for(m_file->path(), m_sample);
  m_contents.is_widened = is_widened(m_sample);
}

void TiffPage::read_colour_model(Palettes palettes) {
  const std::int64_t inks = m_samples_per_pixel - (m_contents.alpha ? 1 : 0);
  // Three or four channels would otherwise pass for RGB.
  if (inks >= 3) m_colours = Colours::separate;
  switch (tiff_tag<std::uint16_t>(m_tiff, TIFFTAG_PHOTOMETRIC,
                                  inks >= 3 ? PHOTOMETRIC_RGB : PHOTOMETRIC_MINISBLACK)) {
    case PHOTOMETRIC_MINISWHITE:
      m_colours = Colours::white_is_zero;
      break;
    case PHOTOMETRIC_RGB:
      if (inks >= 3) m_colours = Colours::rgb;
      break;
    case PHOTOMETRIC_SEPARATED:
      if (inks >= 4 && tiff_tag<std::uint16_t>(m_tiff, TIFFTAG_INKSET, INKSET_CMYK) == INKSET_CMYK)
        m_colours = Colours::cmyk;
      break;
    case PHOTOMETRIC_PALETTE:
      read_palette(palettes);
      break;
    case PHOTOMETRIC_YCBCR:
      if (m_compression != COMPRESSION_JPEG ||
          tiff_tag<std::uint16_t>(m_tiff, TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG) != PLANARCONFIG_CONTIG) {
        fail(m_file->path(), "YCbCr pixels are not supported; save them as RGB");
      }
      TIFFSetField(m_tiff, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
      m_colours = Colours::rgb;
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
  const int value_bits = m_bits - (m_sample.kind == SampleType::Kind::signed_integer ? 1 : 0);
  const double opaque =
      m_bits < 8 * m_sample.size ? std::max(std::exp2(value_bits) - 1, 1.0) : opaque_in(m_contents.type);
  for (std::uint16_t extra = 0; extra < count; ++extra) {
    if (kinds[extra] != EXTRASAMPLE_ASSOCALPHA && kinds[extra] != EXTRASAMPLE_UNASSALPHA) continue;
    m_contents.alpha = {.channel = m_samples_per_pixel - count + extra,
                        .opaque = opaque,
                        .is_premultiplied = kinds[extra] == EXTRASAMPLE_ASSOCALPHA};
  }
}

void TiffPage::read_palette(Palettes palettes) {
  const std::uint16_t* red = nullptr;
  const std::uint16_t* green = nullptr;
  const std::uint16_t* blue = nullptr;
  if (m_samples_per_pixel != 1 || m_bits > 16 || m_sample.kind != SampleType::Kind::unsigned_integer ||
      TIFFGetField(m_tiff, TIFFTAG_COLORMAP, &red, &green, &blue) == 0) {
    fail(m_file->path(), "a palette needs a colour map, and one index of up to 16 bits per pixel");
  }
  Palette palette;
  // Writers store 8-bit colours times 257 or times 256. Any other palette keeps its 16 bits.
  bool has_8_bits = true;
  for (int index = 0; index < 1 << m_bits; ++index) {
    palette.push_back({red[index], green[index], blue[index]});
    for (const std::uint16_t value : palette.back()) has_8_bits &= value % 257 == 0 || value % 256 == 0;
  }
  const PaletteKind kind = kind_of(palette, m_bits);
  if (kind == PaletteKind::falling_grey) m_colours = Colours::white_is_zero;
  if (palettes == Palettes::display_tables || kind <= PaletteKind::falling_grey) return;
  m_palette = std::move(palette);
  m_contents.type = has_8_bits ? ElementType::u8 : ElementType::u16;
  if (kind == PaletteKind::grey_levels) return;
  m_contents.shape.channels = 3;
  m_colours = Colours::rgb;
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
  if (m_compression != COMPRESSION_NONE || TIFFIsTiled(m_tiff) != 0 || m_planes > 1 ||
      m_bits != 8 * m_sample.size)
    return false;
  for (std::uint32_t index = 1; index < m_tiles; ++index) {
    if (TIFFGetStrileOffset(m_tiff, index) !=
        TIFFGetStrileOffset(m_tiff, index - 1) + tile(index - 1).bytes) {
      return false;
    }
  }
  return m_palette.empty();
}

SampleRun TiffPage::run() const {
  SampleType sample = m_sample;
  sample.big_endian = TIFFIsBigEndian(m_tiff) != 0;
  return {.offset = static_cast<std::int64_t>(TIFFGetStrileOffset(m_tiff, 0)), .sample = sample};
}

void TiffPage::read(std::int64_t first_row, std::span<std::byte> rows, Lane& lane) const {
  const Path& path = m_file->path();
  const Shape& shape = m_contents.shape;
  const IndexRange wanted{first_row, std::ssize(rows) / (m_contents.frame_bytes() / shape.rows)};
  const std::span<std::byte> samples =
      m_palette.empty() ? rows : lane.scratch(1, wanted.count * shape.cols * m_sample.size, path);
  const std::int64_t across = pieces_for(shape.cols, m_tile_cols);
  const bool has_rows_as_wanted = TIFFIsTiled(m_tiff) == 0 && m_planes == 1 && m_bits == 8 * m_sample.size;
  for (std::int64_t plane = 0; plane < m_planes; ++plane) {
    const std::int64_t of_plane = plane * (m_tiles / m_planes);
    const std::int64_t end = of_plane + pieces_for(wanted.end(), m_tile_rows) * across;
    for (std::int64_t index = of_plane + wanted.first / m_tile_rows * across; index < end; ++index) {
      const Tile piece = tile(index);
      if (has_rows_as_wanted && piece.row >= wanted.first && piece.row + piece.rows <= wanted.end()) {
        decode(index, samples.subspan((piece.row - wanted.first) * m_tile_row_bytes, piece.bytes), lane);
      } else {
        const std::span<std::byte> stored = lane.scratch(0, piece.bytes, path);
        decode(index, stored, lane);
        place(piece, stored.data(), wanted, samples.data());
      }
    }
  }
  m_palette.empty() ? decode_in_place(path, m_sample, rows) : expand_palette(samples, rows.data());
}

bool TiffPage::inflate(std::uint32_t index, std::span<std::byte> stored, Lane& lane) const {
  const Path& path = m_file->path();
  // Some programs fill a last strip up to the height of the others, or to the height that the tag gives.
  const std::int64_t stated_rows =
      TIFFIsTiled(m_tiff) != 0 ? 0 : tiff_tag<std::uint32_t>(m_tiff, TIFFTAG_ROWSPERSTRIP, 0);
  const std::int64_t most_rows =
      std::clamp(stated_rows, m_tile_rows, std::max<std::int64_t>(m_tile_rows, 1024));
  const std::int64_t most_bytes = most_rows * m_tile_row_bytes;
  const std::int64_t spare_bytes = most_bytes > std::ssize(stored) ? most_bytes : 0;
  const auto packed_bytes = static_cast<std::int64_t>(
      std::min<std::uint64_t>(TIFFGetStrileByteCount(m_tiff, index), 2 * most_bytes + 4096));
  const std::span<std::byte> both = lane.scratch(2, packed_bytes + spare_bytes, path);
  const std::span<std::byte> packed = both.first(packed_bytes);
  const std::span<std::byte> room = spare_bytes > 0 ? both.last(spare_bytes) : stored;
  m_file->read(static_cast<std::int64_t>(TIFFGetStrileOffset(m_tiff, index)), packed);
  if (tiff_tag<std::uint16_t>(m_tiff, TIFFTAG_FILLORDER, FILLORDER_MSB2LSB) != FILLORDER_MSB2LSB)
    TIFFReverseBits(reinterpret_cast<std::uint8_t*>(packed.data()), packed_bytes);
  // libtiff takes a stream that unpacks to too much for a good one, and never reaches its checksum. Damage
  // often does just that.
  if (inflate_zlib(packed, room).value_or(Room()).size() < stored.size())
    fail(path, "damaged: cannot decode strip or tile ", index);
  const auto predictor = tiff_tag<std::uint16_t>(m_tiff, TIFFTAG_PREDICTOR, PREDICTOR_NONE);
  if (m_bits != 8 * m_sample.size || (predictor != PREDICTOR_NONE && predictor != PREDICTOR_HORIZONTAL))
    return false;
  if (spare_bytes > 0) std::ranges::copy(room.first(stored.size()), stored.begin());
  if (TIFFIsBigEndian(m_tiff) != 0) swap_bytes(stored, m_sample.size);
  if (predictor == PREDICTOR_HORIZONTAL)
    add_up_differences(stored, m_tile_row_bytes, m_tile_row_bytes / m_tile_cols, m_sample.size);
  return true;
}

void TiffPage::decode(std::uint32_t index, std::span<std::byte> stored, Lane& lane) const {
  const bool has_deflate = m_compression == COMPRESSION_ADOBE_DEFLATE || m_compression == COMPRESSION_DEFLATE;
  if (has_deflate && inflate(index, stored, lane)) return;
  (void)m_handle->take_complaint();
  const tmsize_t decoded = (TIFFIsTiled(m_tiff) != 0 ? TIFFReadEncodedTile : TIFFReadEncodedStrip)(
      m_tiff, index, stored.data(), std::ssize(stored));
  if (const std::string complaint = m_handle->take_complaint();
      decoded != std::ssize(stored) || !complaint.empty())
    fail(m_file->path(), "damaged, or beyond this libtiff: cannot decode strip or tile ", index, ": ",
         complaint);
}

void TiffPage::place(const Tile& tile, const std::byte* stored, const IndexRange& wanted,
                     std::byte* samples) const {
  const std::int64_t size = m_sample.size;
  const std::int64_t count = tile.cols * (m_samples_per_pixel / m_planes);
  for (std::int64_t row = std::max(tile.row, wanted.first);
       row < std::min(tile.row + tile.rows, wanted.end()); ++row) {
    const std::byte* from = stored + (row - tile.row) * m_tile_row_bytes;
    const std::int64_t pixel = (row - wanted.first) * m_contents.shape.cols + tile.col;
    std::byte* to = samples + (pixel * m_samples_per_pixel + tile.plane) * size;
    if (m_bits != 8 * size) {
      unpack(from, count, to);
    } else if (m_planes == 1) {
      std::memcpy(to, from, count * size);
    } else {
      copy_strided(from, size, to, m_planes * size, count, size);
    }
  }
}

void TiffPage::unpack(const std::byte* stored, std::int64_t count, std::byte* samples) const {
  // Packed samples start at a byte's highest bit, in either byte order; libtiff has undone the fill order.
  // Those of 24 bits are whole bytes, which it has put in this machine's order.
  const std::uint64_t mask = (std::uint64_t{1} << m_bits) - 1;
  const std::uint64_t sign = m_sample.kind == SampleType::Kind::signed_integer ? mask / 2 + 1 : 0;
  std::uint64_t window = 0;
  int held = 0;
  for (std::int64_t index = 0; index < count; ++index) {
    if (m_bits == 24) {
      std::memcpy(&window, stored + 3 * index, 3);
    } else {
      for (; held < m_bits; held += 8) window = window << 8 | std::to_integer<std::uint64_t>(*stored++);
      held -= m_bits;
    }
    const std::uint64_t value = ((window >> held & mask) ^ sign) - sign;
    copy_strided(reinterpret_cast<const std::byte*>(&value), 0, samples + index * m_planes * m_sample.size, 0,
                 1, m_sample.size);
  }
}

void TiffPage::expand_palette(std::span<const std::byte> indices, std::byte* pixels) const {
  for (std::size_t at = 0; at < indices.size(); at += m_sample.size) {
    std::uint16_t index = 0;
    std::memcpy(&index, &indices[at], m_sample.size);
    for (const std::uint16_t value : std::span(m_palette[index]).first(m_contents.shape.channels)) {
      if (m_contents.type == ElementType::u16) *pixels++ = static_cast<std::byte>(value % 256);
      *pixels++ = static_cast<std::byte>(value / 256);
    }
  }
}

}  // namespace kopix::io
