#pragma once

#include <optional>
#include <string_view>

#include "io/formats/fits/layout.hpp"

// World coordinates: the primary description, the alternate ones A to Z, and IRAF's physical pixels.

namespace kopix::io::fits {

/// The last axis that has a card of coordinates, which may lie past NAXIS. 0 if there is none.
int described_axes(const Cards& cards);

/// Makes the coordinates those of the result. A solution for which that fails is removed whole, and then
/// false is returned.
bool update_coordinates(Cards& cards, const OutputLayout& layout, const std::optional<PixelMap>& pixels);

/// Removes the cards of all solutions, with their distortions and their frame of reference, and returns them.
Cards take_coordinates(Cards& cards);

/// Sets the CTYPE of an axis, and counts it in WCSAXES.
void name_axis(Cards& cards, int number, std::string_view type);

/// Gives a step of 1 to each axis that a CD matrix leaves out. Its missing elements are 0, even on the
/// diagonal.
void complete_matrices(Cards& cards, int rank);

}  // namespace kopix::io::fits
