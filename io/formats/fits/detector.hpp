#pragma once

#include "io/formats/fits/layout.hpp"

namespace kopix::io::fits {

/// Updates or removes the cards that tie pixels and values to the detector: the colour mosaic, binning, pixel
/// size, subframe, sections, levels and gain. Returns false if a section had to go.
bool update_detector(Cards& cards, const Header& input, const Contents& result);

/// Removes what is said of the pixels, if the files of a series differ in one of these keywords.
void remove_disputed(Cards& cards, const std::set<std::string>& keywords);

}  // namespace kopix::io::fits
