#pragma once

#include <optional>

#include "io/formats/fits/layout.hpp"

// The cards on when and how long an image was exposed.

namespace kopix::io::fits {

Take take_in(const Header& header);

/// As calibration sees it, for which a bias has none.
std::optional<Exposure> exposure_in(const Cards& cards);

/// States the result's take, and removes the times that no longer hold.
void update_take(Cards& cards, const Header& input, const Contents& result);

}  // namespace kopix::io::fits
