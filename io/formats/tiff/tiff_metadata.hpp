#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "common/contents.hpp"
#include "io/formats/tiff/imagej.hpp"
#include "io/formats/tiff/tiff_directory.hpp"

namespace kopix::io {

/// The Software tag of an output whose channels may be frames, which ImageJ's description cannot say.
inline constexpr std::string_view software_in_doubt = "kopix (channels or frames)";

/// A page's resolution tags.
struct Resolution {
  /// Pixels per unit, above 0.
  double across = 1;
  double down = 1;
  /// TIFF's number: 1 for none, 2 for inches and 3 for centimetres.
  int unit = 1;

  friend bool operator==(const Resolution&, const Resolution&) = default;
};

/// What a TIFF output takes from a TIFF input, beyond the metadata of all formats.
struct TiffMetadata final : NativeMetadata {
  /// Whether the file says what its frames or channels are, which an output then says in ImageJ's way.
  bool is_hyperstack = false;
  bool has_channel_planes = false;
  /// Their product is the number of frames, unless the file does not say which they are.
  std::int64_t times = 1;
  std::int64_t slices = 1;
  std::optional<Spacing> slice_spacing;
  std::optional<Spacing> interval;
  /// As in ImageJDescription, and the type of the values for which it was set.
  std::map<std::string, std::string> display;
  ElementType type = ElementType::u8;
  /// One that is no pixel size, such as 72 per inch.
  std::optional<Resolution> resolution;
  /// Whether a part was named that leaves out some of the file.
  bool is_part = false;
};

/// Nothing if the tags are absent, or make no sense.
std::optional<Resolution> resolution_of(const TiffDirectory& page);

/// Sets the spacing of rows and columns if the resolution is a pixel size, and tells whether it is. The units
/// are ImageJ's, or empty.
bool take_pixel_size(Resolution resolution, const std::string& col_unit, const std::string& row_unit,
                     Metadata& metadata);

/// What ImageJ's own tags hold, on the first page of a stack.
ImageJLabels labels_of(const TiffDirectory& page, std::int64_t channels);

/// Whether a result's channels get a page each, as in a hyperstack. Otherwise they are the samples of one.
bool has_channel_pages(const Contents& result);

/// Sets what every page of a result says of its meaning.
void describe_pages(const Contents& result, NewDirectory& page);
/// Adds what only the first says: the axes, units, names and history.
void describe_stack(const Contents& result, NewDirectory& first_page);

}  // namespace kopix::io
