#pragma once

#include <tiffio.h>

#include <cstddef>
#include <cstdint>
#include <span>

#include "io/arrays/samples.hpp"
#include "io/file/input_file.hpp"
#include "io/formats/palette.hpp"
#include "io/formats/tiff/tiff_handle.hpp"
#include "io/image_file.hpp"

namespace kopix::io {

/// The most rows of such pages that a thread reads at a time: a few MiB, in whole strips or tiles.
std::int64_t most_rows_per_task(const Contents& pages);

/// What a file's palettes are for. A display table only shows the stored counts in some colour.
enum class Palettes : std::uint8_t { pictures, display_tables };

/// Samples that follow one another in a file, in reading order.
struct SampleRun {
  std::int64_t offset;
  SampleType sample;
};

/// The page at which a TIFF handle stands. Strips are treated as tiles of full width.
class TiffPage {
 public:
  /// Throws if the page is of an unsupported kind, or claims more than the file holds.
  TiffPage(const TiffHandle& handle, const InputFile& file, Palettes palettes);

  [[nodiscard]] const Contents& contents() const { return m_contents; }
  [[nodiscard]] SampleType sample() const { return m_sample; }
  [[nodiscard]] Colours colours() const { return m_colours; }
  [[nodiscard]] bool is_planar() const { return m_planes > 1; }
  /// Whether the file holds the frame's samples in one run, in reading order.
  [[nodiscard]] bool is_plain() const;
  /// Of a page that has plain rows.
  [[nodiscard]] SampleRun run() const;

  /// It takes the lane's buffers.
  void read(std::int64_t first_row, std::span<std::byte> rows, Lane& lane) const;

 private:
  struct Tile {
    std::int64_t plane;
    std::int64_t row;
    std::int64_t col;
    std::int64_t rows;
    std::int64_t cols;
    /// Once decompressed.
    std::int64_t bytes;
  };

  void read_sample_type();
  void read_colour_model(Palettes palettes);
  void read_alpha();
  void read_palette(Palettes palettes);
  void read_tiling();
  void check_tiles() const;
  [[nodiscard]] Tile tile(std::uint32_t index) const;
  void decode(std::uint32_t index, std::span<std::byte> stored, Lane& lane) const;
  /// Throws if a deflate stream is damaged. False if libtiff must decode it all the same.
  [[nodiscard]] bool inflate(std::uint32_t index, std::span<std::byte> stored, Lane& lane) const;
  /// `samples` holds the wanted rows.
  void place(const Tile& tile, const std::byte* stored, const IndexRange& wanted, std::byte* samples) const;
  void unpack(const std::byte* stored, std::int64_t count, std::byte* samples) const;
  void expand_palette(std::span<const std::byte> indices, std::byte* pixels) const;

  const TiffHandle* m_handle;
  TIFF* m_tiff;
  const InputFile* m_file;
  Contents m_contents;
  SampleType m_sample;
  int m_bits;
  std::uint16_t m_compression;
  std::int64_t m_samples_per_pixel;
  Colours m_colours = Colours::unstated;
  /// Empty unless it is applied.
  Palette m_palette;
  /// 1, unless each channel has tiles of its own.
  std::int64_t m_planes = 1;
  std::int64_t m_tile_rows = 0;
  std::int64_t m_tile_cols = 0;
  std::int64_t m_tile_row_bytes = 0;
  std::uint32_t m_tiles = 0;
};

}  // namespace kopix::io
