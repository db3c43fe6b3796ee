#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include <kopix/detail/special_values.hpp>
#include <kopix/options.hpp>
#include <kopix/shape.hpp>

// The options of medians, resampling and registration. They need no Kokkos.

namespace kopix {

inline constexpr std::int64_t max_median_size = 255;

struct MedianOptions {
  /// The side of the window, which is odd.
  std::int64_t size = 3;
  Border border = Border::reflect;
  double border_value = 0.0;
  std::optional<Origin> origin = {};
};

struct DespeckleOptions {
  /// A pixel that lies further than this from its median is replaced.
  double threshold = 0.0;
  std::int64_t size = 3;
  Border border = Border::reflect;
  double border_value = 0.0;
  std::optional<Origin> origin = {};
};

struct RepairOptions {
  /// How many pixels away to look for good neighbours.
  std::int64_t radius = 8;
  /// The result where there are none.
  double fill = 0.0;
};

struct BinOptions {
  std::int64_t factor = 2;
  /// The factor along a row or down a column, used in place of `factor`.
  std::optional<std::int64_t> horizontal = {};
  std::optional<std::int64_t> vertical = {};
  /// Gives the sum of each bin, not its mean.
  bool sum = false;
};

/// Rows and columns that fill no whole bin are dropped.
Shape binned_shape(const Shape& source, const BinOptions& options);

enum class Resampling : std::uint8_t { nearest, linear, area };

/// The most rows or columns on either side of a resize.
inline constexpr std::int64_t max_resize_extent = std::int64_t{1} << 29;

struct ResizeOptions {
  Resampling method = Resampling::linear;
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

inline constexpr std::int64_t max_registration_rounds = 100;

struct RegistrationOptions {
  /// Each round costs as much as the first. Broad features need more of them.
  std::int64_t rounds = 3;
  /// A frame whose match is poorer than this, from 0 to 1, gets a shift of NaN.
  double min_quality = 0.4;
};

namespace detail {

// The checks that need no image.
void check_median_size(std::string_view operation, std::int64_t size);
void check_threshold(double threshold);

}  // namespace detail
}  // namespace kopix
