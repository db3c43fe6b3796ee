#include <algorithm>
#include <array>

#include "common/failure.hpp"
#include "io/file/input_file.hpp"
#include "io/formats.hpp"
#include "io/formats/tiff/tiff_claims.hpp"
#include "io/formats/tiff/tiff_handle.hpp"

// What a TIFF file holds besides its pixels.

namespace kopix::io {
namespace {

/// Whether a tag of the current page says only how the pixels are stored, or nothing at all.
bool is_dispensable(TIFF* tiff, std::uint32_t tag) {
  constexpr std::array<std::uint32_t, 25> of_storage{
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
      return (tiff_tag<std::uint32_t>(tiff, tag, 0) & ~FILETYPE_PAGE) == 0;
    case TIFFTAG_PHOTOMETRIC: {
      const auto model = tiff_tag<std::uint16_t>(tiff, tag, PHOTOMETRIC_MINISBLACK);
      return model == PHOTOMETRIC_MINISBLACK || model == PHOTOMETRIC_RGB || model == PHOTOMETRIC_YCBCR;
    }
    case TIFFTAG_ORIENTATION:
      return tiff_tag<std::uint16_t>(tiff, tag, ORIENTATION_TOPLEFT) == ORIENTATION_TOPLEFT;
    case TIFFTAG_XRESOLUTION:
    case TIFFTAG_YRESOLUTION:
      return tiff_tag<float>(tiff, tag, 1) == 1 &&
             tiff_tag<std::uint16_t>(tiff, TIFFTAG_RESOLUTIONUNIT, RESUNIT_NONE) == RESUNIT_NONE;
    case TIFFTAG_IMAGEDESCRIPTION: {
      // Pages keep no more axes than frames, rows, columns and channels.
      const std::string_view description = tiff_tag<const char*>(tiff, tag, "");
      const int axes = tiff_tag<std::uint16_t>(tiff, TIFFTAG_SAMPLESPERPIXEL, 1) > 1 ? 4 : 3;
      return description.empty() || (only_states_shape(tiff) && std::ranges::count(description, ',') < axes);
    }
    default:
      return std::ranges::count(of_storage, tag) > 0;
  }
}

}  // namespace

std::string lost_from_tiff(const Path& path, const Contents& /*result*/) {
  const InputFile file(path);
  const TiffHandle tiff(path);
  if (tiff.get() == nullptr) fail(path, "cannot read it: ", tiff.take_complaint());
  // libtiff has no list of a page's tags, so this reads the directory itself.
  const bool big_endian = TIFFIsBigEndian(tiff.get()) != 0;
  const int count_size = TIFFIsBigTIFF(tiff.get()) != 0 ? 8 : 2;
  const int entry_size = TIFFIsBigTIFF(tiff.get()) != 0 ? 20 : 12;
  for (bool more = true; more; more = TIFFReadDirectory(tiff.get()) != 0) {
    const auto directory = static_cast<std::int64_t>(TIFFCurrentDirOffset(tiff.get()));
    const auto entries = static_cast<std::int64_t>(file.read_unsigned(directory, count_size, big_endian));
    for (std::int64_t entry = 0; entry < entries; ++entry) {
      const auto tag = static_cast<std::uint32_t>(
          file.read_unsigned(directory + count_size + entry * entry_size, 2, big_endian));
      if (is_dispensable(tiff.get(), tag)) continue;
      const TIFFField* const field = TIFFFindField(tiff.get(), tag, TIFF_ANY);
      return field != nullptr ? text("tag ", tag, " (", TIFFFieldName(field), ')') : text("tag ", tag);
    }
  }
  return {};
}

}  // namespace kopix::io
