#pragma once

#include "io/formats/fits/layout.hpp"

namespace kopix::io::fits {

/// Updates or removes the cards that tie pixels and values to the detector: the colour mosaic, binning, pixel
/// size, subframe, sections, levels and gain. Returns false if a section had to go.
bool update_detector(Cards& cards, const Header& input, const Contents& result);

}  // namespace kopix::io::fits
