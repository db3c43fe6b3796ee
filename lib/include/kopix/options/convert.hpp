#pragma once

#include <cstdint>

#include <kopix/options/numbers.hpp>

namespace kopix {

enum class Rounding : std::uint8_t { nearest, truncate };

struct ConvertOptions {
  double scale = 1.0;
  double offset = 0.0;
  /// Applies to integer destinations. `nearest` sends ties to even; `truncate` rounds towards zero.
  Rounding rounding = Rounding::nearest;
  /// One value per channel of the destination, used in place of `scale` or `offset`.
  Numbers channel_scales = {};
  Numbers channel_offsets = {};
};

struct CorrectOptions {
  /// The result where flat - dark <= 0.
  double fill = 0.0;
};

namespace detail {

/// Whether a correction must subtract the dark from the flat too.
enum class FlatKind : std::uint8_t { with_dark, without_dark };

}  // namespace detail

}  // namespace kopix
