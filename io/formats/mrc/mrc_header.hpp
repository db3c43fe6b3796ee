#pragma once

#include <array>
#include <cstdint>
#include <cstdlib>
#include <string>

#include "common/metadata.hpp"
#include "io/file/input_file.hpp"

namespace kopix::io {

/// How samples are stored. The last two are IMOD's and SerialEM's additions to MRC 2014.
enum class MrcMode : std::int32_t {  // NOLINT(performance-enum-size): the file's size
  bytes = 0,
  i16 = 1,
  f32 = 2,
  complex_i16 = 3,
  c64 = 4,
  u16 = 6,
  f16 = 12,
  rgb = 16,
  nibbles = 101
};

/// The first 1024 bytes of a file, laid out as there. Lengths are in angstroms.
struct MrcHeader {
  using Integers = std::array<std::int32_t, 3>;
  using Reals = std::array<float, 3>;
  static constexpr int most_labels = 10;
  static constexpr std::size_t label_length = 80;

  /// These two are by columns, rows and frames.
  Integers extents{};
  MrcMode mode = MrcMode::bytes;
  Integers starts{};
  /// These three are by X, Y and Z. A pixel's size is the cell's over its samples.
  Integers samples{};
  Reals cell{};
  Reals cell_angles{90, 90, 90};
  /// Which of X, Y and Z the columns, rows and frames run along, from 1. Rows with -2 run downwards.
  Integers axes{1, 2, 3};
  /// In this order, they say that they are unknown.
  float least = 0;
  float greatest = -1;
  float mean = -2;
  /// 0 for a stack of images, and 1 for a volume.
  std::int32_t space_group = 0;
  std::int32_t extended_bytes = 0;
  std::array<char, 8> unused{};
  std::array<char, 4> extended_type{};
  std::int32_t version = 20140;
  std::array<char, 40> of_other_programs{};
  std::int32_t imod_stamp = 0;
  std::int32_t imod_flags = 0;
  std::array<char, 36> of_imod{};
  /// The place of the first pixel, by X, Y and Z.
  Reals origin{};
  std::array<char, 4> map_stamp{'M', 'A', 'P', ' '};
  std::array<std::uint8_t, 4> byte_order{0x44, 0x44, 0, 0};
  float deviation = -1;
  std::int32_t label_count = 0;
  std::array<std::array<char, label_length>, most_labels> labels{};

  [[nodiscard]] bool is_big_endian() const { return byte_order[0] == 0x11; }
  [[nodiscard]] bool is_from_imod() const { return imod_stamp == 1146047817; }
  /// From 401 on, the space groups stand for stacks of volumes.
  [[nodiscard]] bool is_one_volume() const {
    return space_group != 0 && (space_group < 401 || samples[2] == extents[2]);
  }
  /// The index of X, Y or Z for the columns (0), rows (1) or frames (2).
  [[nodiscard]] int along(int axis) const { return std::abs(axes[axis]) - 1; }
  /// Along the columns (0), rows (1) or frames (2); 0 if the header has none.
  [[nodiscard]] double pixel_size(int axis) const;
};
static_assert(sizeof(MrcHeader) == 1024);

/// With its numbers in this machine's order, and `byte_order`, `mode` and `space_group` true of the file. Its
/// `axes` are valid but for a sign. Throws if its mode or extents make no sense.
MrcHeader read_mrc_header(const InputFile& file);

struct MrcNative : NativeMetadata {
  MrcHeader header;
  /// Empty if it is too large to carry over, or in the other byte order.
  std::string extended_header;
};

}  // namespace kopix::io
