#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/metadata.hpp"
#include "io/formats/tiff/plane_map.hpp"

// OME-XML describes the images of one TIFF file or of several, and says which page holds each plane.

namespace kopix::io {

/// Another file of the set, or the one that holds the XML. Both are empty if the XML names none.
struct OmeFile {
  std::string uuid;
  std::string name;
};

/// Consecutive planes in consecutive pages.
struct OmeTiffData {
  OmeFile file;
  std::int64_t first_page = 0;
  /// Nothing for all the pages of the file.
  std::optional<std::int64_t> count = {};
  /// The first plane's index on each of its image's axes.
  std::vector<std::int64_t> first = {0, 0, 0};
};

struct OmeImage {
  std::string name;
  /// T, Z and C. C counts each sample of a page.
  StackAxes axes;
  /// One for each plane of a frame. Some may be empty.
  std::vector<std::string> channel_names;
  std::optional<Spacing> col_spacing;
  std::optional<Spacing> row_spacing;
  std::optional<Spacing> slice_spacing;
  std::optional<Spacing> interval;
  std::vector<OmeTiffData> data;
};

struct OmeDescription {
  /// Of the file that holds it.
  std::string uuid;
  /// The file that describes this one's pixels, if that is another.
  std::optional<OmeFile> described_in;
  /// Those whose pixels are in TIFF pages.
  std::vector<OmeImage> images;
  /// Why the images cannot be made out; else empty.
  std::string damage;
};

/// This much of the XML holds the opening of its root element.
constexpr std::size_t ome_opening_bytes = 8192;

/// Nothing if the text is not OME-XML. Of text that is cut off, it still gives the UUID.
std::optional<OmeDescription> parse_ome(std::string_view description);

}  // namespace kopix::io
