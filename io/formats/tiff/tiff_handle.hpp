#pragma once

#include <tiffio.h>

#include <cstdint>
#include <memory>
#include <string>

namespace kopix::cli {

using TiffHandle = std::unique_ptr<TIFF, void (*)(TIFF*)>;

/// Stops libtiff printing, and keeps its first complaint for take_tiff_complaint.
void collect_tiff_complaints();

/// The first error since the last call, or the first warning that pixels or tags were lost; else empty.
std::string take_tiff_complaint();

/// A tag of the current page. T must be the type that libtiff uses for that tag.
template <class T>
T tiff_tag(TIFF* tiff, std::uint32_t tag, T if_absent) {
  TIFFGetField(tiff, tag, &if_absent);
  return if_absent;
}

}  // namespace kopix::cli
