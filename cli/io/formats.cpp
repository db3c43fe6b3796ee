#include "io/formats.hpp"

#include <algorithm>
#include <cctype>
#include <string>

#include "failure.hpp"
#include "io/input_file.hpp"

namespace kopix::cli {
namespace {

using namespace std::string_view_literals;

const std::vector<Format>& formats() {
  static const std::vector<Format> table{
      {
          .name = "tiff",
          .extensions = {".tif", ".tiff"},
          .signatures = {"II*\0"sv, "MM\0*"sv, "II+\0"sv, "MM\0+"sv},
#ifdef KOPIX_WITH_TIFF
          .read = read_tiff,
          .write = write_tiff,
#endif
      },
      {
          .name = "png",
          .extensions = {".png"},
          .signatures = {"\x89PNG"},
#ifdef KOPIX_WITH_PNG
          .read = read_png,
          .write = write_png,
#endif
      },
      {
          .name = "npy",
          .extensions = {".npy"},
          .signatures = {"\x93NUMPY"},
#ifdef KOPIX_WITH_NPY
          .read = read_npy,
          .write = write_npy,
#endif
      },
      {
          .name = "raw",
          .extensions = {".raw", ".bin"},
          .signatures = {},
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

const Format* format_by_extension(const Path& path) {
  std::string extension = path.extension();
  for (char& letter : extension) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  for (const Format& format : formats()) {
    if (std::ranges::count(format.extensions, extension) > 0) return &format;
  }
  return nullptr;
}

const Format* format_by_signature(const InputFile& file) {
  constexpr std::int64_t longest_signature = 8;
  const std::string start = file.read(0, std::min(file.size(), longest_signature));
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

const Format& input_format(const Path& path, const ReadOptions& options) {
  const InputFile file(path);
  if (file.size() == 0) fail(path, "the file is empty");
  const Format* named = format_by_extension(path);
  // Raw pixels may start with any bytes.
  if (named == &raw_format()) return built_in(path, *named);
  if (const Format* signed_as = format_by_signature(file)) return built_in(path, *signed_as);
  if (named != nullptr) fail(path, "damaged or misnamed: it does not start as ", named->name, " files do");
  if (options.raw_extents.empty()) {
    fail(path, "not a TIFF, PNG or NPY file; to read it as raw pixels, ",
         options.like ? "name it .raw" : "give --shape and --input-type");
  }
  return built_in(path, raw_format());
}

const Format& output_format(const Path& path) {
  if (const Format* named = format_by_extension(path)) return built_in(path, *named);
  std::string known;
  for (const Format& format : formats()) {
    for (const std::string_view extension : format.extensions) known += text(' ', extension);
  }
  fail<UsageError>(path, "the output's extension must be one of", known);
}

}  // namespace kopix::cli
