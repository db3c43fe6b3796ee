#pragma once

#include <cstdint>
#include <vector>

#include "io/formats/tiff/tiff_series.hpp"
#include "io/image_file.hpp"

namespace kopix::io {

/// A series as frames of rows, columns and channels.
struct TiffStack {
  PlaneMap planes;
  /// Of each page.
  PageKind kind;
  Contents contents;
  /// More than 1 if the samples of a page are frames.
  std::int64_t frames_per_page = 1;
  /// Whether a frame's planes are its rows. Otherwise they are its channels.
  bool has_row_planes = false;
  bool has_one_header = false;
  /// Whether its values are stored with 32768 added.
  bool is_offset = false;
};

/// Of one of the series' copies. Throws if its pages cannot be read, or if the options contradict it.
TiffStack stack_of(const InputFile& opened, const TiffLayout& layout, TiffSeries series,
                   const ReadOptions& options);

/// What the options name: one series, or else all, which must then be alike. Their frames follow one another.
struct TiffSelection {
  std::vector<TiffStack> stacks;
  Contents contents;
};

TiffSelection select_series(const OpenTiff& tiff, const TiffLayout& layout, const ReadOptions& options);

}  // namespace kopix::io
