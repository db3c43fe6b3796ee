#include "io/formats.hpp"

#ifdef KOPIX_WITH_HDF5
#include <hdf5.h>
#endif

#include <algorithm>
#include <string>

#include "common/failure.hpp"
#include "common/parse.hpp"
#include "io/file/input_file.hpp"
#include "io/metadata_of_result.hpp"

namespace kopix::io {
namespace {

using namespace std::string_view_literals;

constexpr std::int64_t longest_signature = 8;
constexpr std::string_view hdf5_signature = "\x89HDF\r\n\x1a\n";

const std::vector<Format>& formats() {
  static const std::vector<Format> table{
      {
          .name = "tiff",
          .extensions = {".tif", ".tiff"},
          .signatures = {"II*\0"sv, "MM\0*"sv, "II+\0"sv, "MM\0+"sv},
          .has_parts = true,
          .can_be_packed = true,
#ifdef KOPIX_WITH_TIFF
          .read = read_tiff,
          .write = write_tiff,
          .lost_by_rewriting = lost_from_tiff,
          .list = list_tiff,
          .find_repeats = find_tiff_repeats,
#endif
      },
      {
          .name = "png",
          .extensions = {".png"},
          .signatures = {"\x89PNG"},
#ifdef KOPIX_WITH_PNG
          .read = read_png,
          .write = write_png,
          .lost_by_rewriting = lost_from_png,
#endif
      },
      {
          .name = "npy",
          .extensions = {".npy"},
          .signatures = {"\x93NUMPY"},
          .is_array = true,
#ifdef KOPIX_WITH_NPY
          .read = read_npy,
          .write = write_npy,
#endif
      },
      {
          .name = "fits",
          .extensions = {".fits", ".fit", ".fts"},
          .signatures = {"SIMPLE ", "SIMPLE="},
          .has_parts = true,
#ifdef KOPIX_WITH_FITS
          .read = read_fits,
          .write = write_fits,
          .lost_by_rewriting = lost_from_fits,
          .list = list_fits,
#endif
      },
      {
          .name = "hdf5",
          .extensions = {".h5", ".hdf5", ".hdf", ".nxs", ".nx"},
          // The second is HDF4's, which the reader refuses by name.
          .signatures = {hdf5_signature, "\x0e\x03\x13\x01"},
          .has_parts = true,
          .can_be_packed = true,
#ifdef KOPIX_WITH_HDF5
          .read = read_hdf5,
          .write = write_hdf5,
          .list = list_hdf5,
#endif
      },
      {
          .name = "mrc",
          .extensions = {".mrc", ".mrcs", ".map", ".st", ".ali", ".rec"},
          .signatures = {},
#ifdef KOPIX_WITH_MRC
          .read = read_mrc,
          .write = write_mrc,
          .lost_by_rewriting = lost_from_mrc,
#endif
      },
      {
          .name = "raw",
          .extensions = {".raw", ".bin"},
          .signatures = {},
          .has_parts = true,
          .is_array = true,
#ifdef KOPIX_WITH_RAW
          .read = read_raw,
          .write = write_raw,
#endif
      },
  };
  return table;
}

const Format& raw_format() {
  return formats().back();
}

/// HDF5 may start behind a user block of 512 bytes times a power of two.
bool has_hdf5_behind_user_block(const InputFile& file) {
  for (std::int64_t offset = 512; offset + longest_signature <= file.size(); offset *= 2) {
    if (file.read(offset, longest_signature) == hdf5_signature) return true;
  }
  return false;
}

bool has_mrc_stamp(const InputFile& file) {
  constexpr std::int64_t offset = 208;
  return file.size() >= 1024 && file.read(offset, 3) == "MAP" && file.read(offset + 3, 1)[0] <= ' ';
}

const Format* format_by_signature(std::string_view start) {
  for (const Format& format : formats()) {
    for (const std::string_view signature : format.signatures) {
      if (start.starts_with(signature)) return &format;
    }
  }
  return nullptr;
}

const Format& built_in(const Path& path, const Format& format) {
  if (format.read == nullptr) {
    fail(path, "this kopix was built without ", format.name, " files; rebuild with -D", format.name,
         "=enabled");
  }
  return format;
}

}  // namespace

const Format* format_by_extension(const Path& path) {
  const std::string extension = lower_case(path.extension().native());
  for (const Format& format : formats()) {
    if (std::ranges::count(format.extensions, extension) > 0) return &format;
  }
  return nullptr;
}

const Format* format_by_contents(const Path& path) {
  const InputFile file(path);
  if (const Format* signed_as = format_by_signature(file.read(0, std::min(file.size(), longest_signature))))
    return signed_as;
  if (has_mrc_stamp(file)) return format_by_extension("any.mrc");
  return has_hdf5_behind_user_block(file) ? format_by_signature(hdf5_signature) : nullptr;
}

const Format& input_format(const Path& path, const ReadOptions& options) {
  const InputFile file(path);
  if (file.size() == 0) fail(path, "the file is empty");
  const Format* named = format_by_extension(path);
  // Raw pixels may start with any bytes.
  if (named == &raw_format()) return built_in(path, *named);
  if (const Format* signed_as = format_by_contents(path)) return built_in(path, *signed_as);
  if (options.raw_extents.empty() && file.size() >= 2 && file.read(0, 2) == "\x1f\x8b") {
    // Its reader finds out whether that is what the file holds.
    if (const Format* fits = format_by_extension("any.fits"); fits->read != nullptr) return *fits;
    fail(path, "it is packed with gzip; unpack it first");
  }
  // MRC files from before 2000 have no stamp.
  if (named != nullptr && named->name == "mrc" && options.raw_extents.empty()) return built_in(path, *named);
  if (named != nullptr && named->name != "mrc")
    fail(path, "damaged or misnamed: it does not start as ", named->name, " files do");
  if (options.raw_extents.empty()) {
    fail(path, "not a TIFF, PNG, NPY, FITS, HDF5 or MRC file; to read it as raw pixels, ",
         options.like ? "name it .raw" : "give --shape and --input-type");
  }
  return built_in(path, raw_format());
}

Output::Output(const Path& name, UnfinishedFiles* list) : Destination{name, list} {
  const std::string& whole = name.native();
  for (std::size_t colon = whole.find(':'); colon != std::string::npos; colon = whole.find(':', colon + 1)) {
    const Format* before = format_by_extension(whole.substr(0, colon));
    if (before == nullptr || before->name != "hdf5") continue;
    file = whole.substr(0, colon);
    dataset = whole.substr(colon + 1);
    break;
  }
  numbering = Numbering::in(file);
  format = format_by_extension(file);
  if (format != nullptr) {
    built_in(file, *format);
    return;
  }
  std::string known;
  for (const Format& each : formats()) {
    for (const std::string_view extension : each.extensions) known += text(' ', extension);
  }
  fail<UsageError>(name, "the output's extension must be one of", known);
}

std::unique_ptr<Writer> Output::open(const Contents& contents) const {
  if (numbering) return write_numbered(*this, *numbering, contents);
  // Written last, so many channels would be read back as the columns of a stack.
  const bool keeps_doubt = format->name == "tiff" && contents.shape.frames == 1;
  if (contents.doubt == Doubt::frames_or_colours && contents.shape.channels > 4 && !keeps_doubt)
    fail_for_doubt(file, contents, "the order of its axes");
  return format->write(*this, with_metadata_of_result(contents));
}

void skip_clean_up_at_exit() {
#ifdef KOPIX_WITH_HDF5
  H5dont_atexit();
#endif
}

}  // namespace kopix::io
