#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/formats/tiff/imagej.hpp"
#include "io/formats/tiff/ome.hpp"
#include "io/formats/tiff/plane_map.hpp"
#include "io/formats/tiff/tiff_directory.hpp"
#include "io/formats/tiff/tiff_pages.hpp"

// How the pages of a TIFF file form images, by its description or else by their sizes. No pixel is read here.

namespace kopix::io {

/// The part that names all of a file's pages as frames, whatever its description says.
constexpr std::string_view pages_part = "pages";

/// One image of a file: a stack whose pages are alike.
struct TiffSeries {
  PlaneMap planes;
  /// The axis that the samples of a page stand for. Q if the file leaves it open.
  char samples = 'S';
  /// Whether the file has only the first page's header, and the other pixels follow that page's.
  bool has_one_header = false;
  /// How many series it is. The others are like the first, and their pages follow its own.
  std::int64_t copies = 1;
  std::string name = {};
  std::shared_ptr<const ImageJDescription> imagej = {};
  /// Without its pages.
  std::shared_ptr<const OmeImage> ome = {};
};

struct TiffLayout {
  /// The file that was opened, and then the others of its OME set.
  std::vector<TiffPages> files;
  /// The file that holds their OME-XML, if that is another.
  std::optional<Path> described_in;
  std::vector<TiffSeries> series;

  [[nodiscard]] const PageKind& first_kind_of(const PlaneMap& planes) const;
  /// That of the first of these pages, and with what it says of reading true of all. Nothing if they are
  /// unlike.
  [[nodiscard]] std::optional<PageKind> kind_of(const PlaneMap& planes) const;
};

/// The first of a page's descriptions that `parse` makes out.
template <class Parse>
auto description_of(const TiffDirectory& page, Parse parse) {
  for (const std::string& description : page.texts(TIFFTAG_IMAGEDESCRIPTION)) {
    if (auto found = parse(description)) return found;
  }
  return decltype(parse("")){};
}

/// What the palettes of a file are for, by its description.
Palettes palettes_of(const Path& path);

/// Throws if the description claims more than the files hold, or cannot be made out.
TiffLayout layout_of(const OpenTiff& tiff, bool heeds_description);

/// Adds the images of the OME set that a layout's only file belongs to, and their files.
void add_ome_series(OmeDescription ome, TiffLayout& layout);

/// Refuses a file whose description does not fit it, and names the way round.
[[noreturn]] void fail_for_description(const Path& path, const std::string& why);

}  // namespace kopix::io
