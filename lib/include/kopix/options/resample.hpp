#pragma once

#include <cstdint>
#include <optional>

#include <kopix/detail/special_values.hpp>
#include <kopix/options/border.hpp>
#include <kopix/shape.hpp>

namespace kopix {

struct BinOptions {
  std::int64_t factor = 2;
  /// The factor along a row or down a column, used in place of `factor`.
  std::optional<std::int64_t> horizontal = {};
  std::optional<std::int64_t> vertical = {};
  /// Gives the sum of each bin, not its mean.
  bool sum = false;
  /// Where the destination is a band of a larger result: the rows of that, whose bits the band then has.
  std::optional<std::int64_t> whole_rows = {};
  /// The factor across the frames.
  std::int64_t depth = 1;
};

/// Frames, rows and columns that fill no whole bin are dropped.
Shape binned_shape(const Shape& source, const BinOptions& options);

enum class Resampling : std::uint8_t { nearest, linear, area };

/// The most rows or columns on either side of a resize.
inline constexpr std::int64_t max_resize_extent = std::int64_t{1} << 29;

/// Where an image's rows lie in a taller one.
struct Band {
  std::int64_t first_row = 0;
  std::int64_t whole_rows = 0;
};

struct ResizeBands {
  Band source;
  Band destination;
};

struct ResizeOptions {
  Resampling method = Resampling::linear;
  /// Gives some rows of the undivided result. The source must hold all the rows that they are made of.
  std::optional<ResizeBands> bands = {};
};

/// In pixels, down and to the right.
struct Shift {
  double row = 0.0;
  double col = 0.0;
};

inline constexpr double max_shift = 1 << 27;

struct ShiftOptions {
  Border border = Border::reflect;
  double border_value = 0.0;
};

/// What moves in from past the edges is NaN, which `combine` skips.
inline constexpr ShiftOptions nan_border{Border::constant, detail::not_a_number};

}  // namespace kopix
