#pragma once

#include <cstdint>

namespace kopix {

/// How a row `a b c d` goes on past its ends. Names and meanings are SciPy's.
enum class Border : std::uint8_t {
  reflect,   ///< b a | a b c d | d c
  mirror,    ///< c b | a b c d | c b
  nearest,   ///< a a | a b c d | d d
  wrap,      ///< c d | a b c d | a b
  constant,  ///< k k | a b c d | k k, with k = border_value
};

/// Where the destination's first pixel lies in a larger source.
struct Origin {
  std::int64_t row = 0;
  std::int64_t col = 0;
  std::int64_t frame = 0;
};

/// The most frames, rows or columns of a source of 2D kernels, morphology, warps, stencils or filters of
/// volumes.
inline constexpr std::int64_t max_window_extent = std::int64_t{1} << 28;

}  // namespace kopix
