#pragma once

#include <array>
#include <set>
#include <string_view>
#include <vector>

#include "io/formats/fits/layout.hpp"

// Rewrites a solution, which is a function of the input's pixels, as one of the result's.

namespace kopix::io::fits {

/// A pixel p of the result lies at matrix * p + offset in the input. Pixels and axes count from 1, and the
/// axes have the result's numbers. Only the first two are mixed.
class Substitution {
 public:
  Substitution(const OutputLayout& layout, const PixelMap& pixels);

  [[nodiscard]] double matrix(int row, int col) const;
  [[nodiscard]] double inverse(int row, int col) const;
  [[nodiscard]] double offset(int axis) const;
  [[nodiscard]] bool keeps(int axis) const;
  /// Whether the first two axes are only moved along.
  [[nodiscard]] bool is_shift() const { return m_pixels.matrix == PixelMap{}.matrix; }

 private:
  PixelMap m_pixels;
  std::vector<OutputAxis> m_axes;
};

// Each returns false if it fails, and then leaves the cards in no useful state. `axes` are those that have
// cards.

/// CRPIX, and the matrix in each form that it has: CD, PC with CDELT, or CROTA with CDELT.
bool substitute_linear(Cards& cards, const std::set<int>& axes, const Substitution& change);
/// IRAF's LTM and LTV.
bool substitute_physical(Cards& cards, const std::set<int>& axes, const Substitution& change);
bool substitute_sip(Cards& cards, const Substitution& change);

inline constexpr std::string_view sip_cards = "[AB]?(P)_@(ORDER|DMAX|+([0-9])_+([0-9]))";

// Whether a CTYPE is one of a pair on the sky.
bool is_longitude(std::string_view type);
bool is_latitude(std::string_view type);

}  // namespace kopix::io::fits
