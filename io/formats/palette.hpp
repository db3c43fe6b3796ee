#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <functional>
#include <vector>

namespace kopix::io {

/// Red, green and blue for each stored value, where 65535 is full.
using Palette = std::vector<std::array<std::uint16_t, 3>>;

enum class PaletteKind : std::uint8_t {
  /// The stored values are counts, which the palette only shows from dark to bright.
  rising_grey,
  falling_grey,
  /// They only number the greys that a picture uses, as programs that shrink files leave them.
  grey_levels,
  colours,
};

inline PaletteKind kind_of(const Palette& palette, int bits) {
  const auto is_grey = [](const auto& entry) { return entry[0] == entry[1] && entry[1] == entry[2]; };
  if (!std::ranges::all_of(palette, is_grey)) return PaletteKind::colours;
  if (std::ssize(palette) != 1 << bits || palette.front() == palette.back()) return PaletteKind::grey_levels;
  const bool rises = palette.front() < palette.back();
  if (!(rises ? std::ranges::is_sorted(palette) : std::ranges::is_sorted(palette, std::greater{})))
    return PaletteKind::grey_levels;
  // A few greys may be in order by chance, so they must also go evenly from black to white.
  const int last = (1 << bits) - 1;
  for (int index = 0; bits < 8 && index <= last; ++index) {
    if (std::abs(palette[rises ? index : last - index][0] - index * 65535 / last) > 256)
      return PaletteKind::grey_levels;
  }
  return rises ? PaletteKind::rising_grey : PaletteKind::falling_grey;
}

}  // namespace kopix::io
