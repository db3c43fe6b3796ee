#include <algorithm>
#include <array>

#include "common/failure.hpp"
#include "io/formats.hpp"
#include "io/formats/tiff/shaped.hpp"
#include "io/formats/tiff/tiff_metadata.hpp"
#include "io/formats/tiff/tiff_series.hpp"

// What a TIFF file holds besides its pixels, and that a TIFF output does not take over.

namespace kopix::io {
namespace {

/// Whether an output says all that a description does.
bool is_carried_over(const std::string& description, const TiffDirectory& page, bool is_first) {
  if (description.empty()) return true;
  if (const auto imagej = parse_imagej(description)) return is_first && !imagej->says_more;
  const std::optional<ShapedDescription> shaped = parse_shaped(description);
  if (!shaped || shaped->says_more) return false;
  std::string letters;
  for (const StackAxis& axis : shaped->axes) {
    if (!axis.is_channels() && axis.letter != 'Y' && axis.letter != 'X') letters += axis.letter;
  }
  // Of axes without names, an output keeps frames, rows, columns and samples.
  if (std::ranges::count(shaped->axes, 'Q', &StackAxis::letter) == std::ssize(shaped->axes))
    return letters.size() <= (page.number(TIFFTAG_SAMPLESPERPIXEL, 1) > 1 ? 4U : 3U);
  constexpr std::array<std::string_view, 7> known{"", "I", "Q", "T", "Z", "TZ", "ZT"};
  return std::ranges::count(known, letters) > 0;
}

/// Whether a tag says only how the pixels are stored, or what the result says too as far as it still holds.
bool is_dispensable(std::uint16_t tag, const TiffDirectory& page, const TiffDirectory& first, bool is_first,
                    const Contents& result) {
  constexpr std::array<std::uint16_t, 25> of_storage{
      TIFFTAG_IMAGEWIDTH,       TIFFTAG_IMAGELENGTH,      TIFFTAG_BITSPERSAMPLE,
      TIFFTAG_COMPRESSION,      TIFFTAG_FILLORDER,        TIFFTAG_STRIPOFFSETS,
      TIFFTAG_SAMPLESPERPIXEL,  TIFFTAG_ROWSPERSTRIP,     TIFFTAG_STRIPBYTECOUNTS,
      TIFFTAG_PLANARCONFIG,     TIFFTAG_RESOLUTIONUNIT,   TIFFTAG_PAGENUMBER,
      TIFFTAG_SOFTWARE,         TIFFTAG_PREDICTOR,        TIFFTAG_TILEWIDTH,
      TIFFTAG_TILELENGTH,       TIFFTAG_TILEOFFSETS,      TIFFTAG_TILEBYTECOUNTS,
      TIFFTAG_EXTRASAMPLES,     TIFFTAG_SAMPLEFORMAT,     TIFFTAG_JPEGTABLES,
      TIFFTAG_YCBCRSUBSAMPLING, TIFFTAG_YCBCRPOSITIONING, TIFFTAG_REFERENCEBLACKWHITE,
      TIFFTAG_OSUBFILETYPE};
  switch (tag) {
    case TIFFTAG_SUBFILETYPE:
      return page.number(tag, 0) == 0 || page.number(tag, 0) == FILETYPE_PAGE;
    case TIFFTAG_PHOTOMETRIC: {
      const double model = page.number(tag, PHOTOMETRIC_MINISBLACK);
      return model <= PHOTOMETRIC_RGB || model == PHOTOMETRIC_YCBCR ||
             (model == PHOTOMETRIC_SEPARATED && result.metadata->colours == Colours::cmyk);
    }
    case TIFFTAG_INKSET:
      return page.number(tag, INKSET_CMYK) == INKSET_CMYK;
    case TIFFTAG_ORIENTATION:
      return true;
    case TIFFTAG_XRESOLUTION:
    case TIFFTAG_YRESOLUTION:
      return page.number(tag, 1) == 1 || resolution_of(page) == resolution_of(first);
    case TIFFTAG_IMAGEDESCRIPTION:
      return std::ranges::all_of(page.texts(tag), [&](const std::string& description) {
        return is_carried_over(description, page, is_first);
      });
    case image_history_tag:
      return is_first;
    case imagej_lengths_tag:
    case imagej_blocks_tag: {
      const std::optional<ImageJDescription> imagej = description_of(page, parse_imagej);
      return is_first && imagej && page.number(TIFFTAG_SAMPLESPERPIXEL, 1) == 1 &&
             !labels_of(page, imagej->channels).says_more;
    }
    default:
      return std::ranges::count(of_storage, tag) > 0;
  }
}

}  // namespace

std::string lost_from_tiff(const Path& path, const Contents& result) {
  const auto* const native = result.metadata->native_as<TiffMetadata>();
  if (native != nullptr && native->is_part) return "other series, or their description";
  const OpenTiff tiff(path, Palettes::pictures);
  const TiffPages pages(tiff);
  const TiffDirectory first(tiff.file());
  for (std::int64_t number = 0; number < pages.count(); ++number) {
    const TiffDirectory page(tiff.file(), pages.offset(number));
    for (const TiffDirectory::Entry& entry : page.entries()) {
      if (is_dispensable(entry.tag, page, first, number == 0, result)) continue;
      const TIFFField* const field = TIFFFindField(tiff.handle().get(), entry.tag, TIFF_ANY);
      return field != nullptr ? text("tag ", entry.tag, " (", TIFFFieldName(field), ')')
                              : text("tag ", entry.tag);
    }
  }
  return {};
}

}  // namespace kopix::io
