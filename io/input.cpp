#include "io/input.hpp"

#include <algorithm>
#include <functional>
#include <map>

#include "common/failure.hpp"
#include "io/location.hpp"
#include "io/series/series.hpp"
#include "io/validity.hpp"

namespace kopix::io {
namespace {

/// Adapts the options to a file's format.
using OptionsFor = std::function<ReadOptions(const Format&, const Path&)>;

/// The files that some names stand for.
struct Members {
  /// Each is a file, with its part if it has one.
  std::vector<Path> names;
  /// The lengths of those parts, with their colons.
  std::map<Path, std::size_t> part_lengths;
  bool is_series = false;

  explicit Members(const std::vector<Path>& given) : is_series(given.size() > 1) {
    for (const Path& name : given) {
      const Location location = locate_input(name);
      is_series |= location.is_pattern;
      for (Path file : location.files) {
        if (!location.part.empty()) part_lengths[file += ':' + location.part] = location.part.size() + 1;
        names.push_back(std::move(file));
      }
    }
    if (names.size() > 1) drop_repeats();
  }

  /// Each file of an OME set stands for all of it.
  void drop_repeats() {
    std::vector<std::pair<Path, std::string>> members;
    const Format* of_sets = nullptr;
    for (const Path& name : names) {
      const Format* const format = format_by_extension(members.emplace_back(split(name)).first);
      if (format != nullptr && format->find_repeats != nullptr) of_sets = format;
    }
    if (of_sets == nullptr) return;
    const std::vector<bool> is_repeat = of_sets->find_repeats(members);
    std::vector<Path> kept;
    for (std::size_t index = 0; index < names.size(); ++index) {
      if (!is_repeat[index]) kept.push_back(std::move(names[index]));
    }
    names = std::move(kept);
  }

  /// The file and the part.
  [[nodiscard]] std::pair<Path, std::string> split(const Path& name) const {
    const auto found = part_lengths.find(name);
    if (found == part_lengths.end()) return {name, ""};
    const std::size_t colon = name.native().size() - found->second;
    return {name.native().substr(0, colon), name.native().substr(colon + 1)};
  }
};

Input open_files(const std::vector<Path>& names, const ReadOptions& given, const OptionsFor& options_for) {
  const Timer timer(given.workers->timings(), Activity::reading);
  const auto members = std::make_shared<const Members>(names);
  const auto open = [members, given, options_for](const Path& name) {
    const auto [file, part] = members->split(name);
    const Format& format = input_format(file, given);
    if (!part.empty() && !format.has_parts) {
      fail<UsageError>(file, "a ", format.name, " file has no part :", part,
                       "; only TIFF, FITS and HDF5 files have parts");
    }
    ReadOptions options = options_for(format, file);
    options.part = part;
    return format.read(file, options);
  };
  const auto stamps = std::make_shared<FileStamps>();
  for (const Path& name : members->names) stamps->add(members->split(name).first);
  Input input;
  input.path =
      names.size() == 1 ? names[0] : Path(text(names[0].string(), " and ", names.size() - 1, " more"));
  input.format = &input_format(stamps->first().path(), given);
  input.reader =
      members->is_series ? read_series(given.workers, members->names, open) : open(members->names[0]);
  input.contents = input.reader->contents();
  for (const Path& file : std::exchange(input.contents.linked_files, {})) stamps->add(file);
  if (given.no_alpha) input.contents.alpha.reset();
  input.contents.changes.original = input.contents.shape;
  input.stored_type = input.contents.type;
  input.stamps = stamps;
  input.timings = &given.workers->timings();
  input.is_series = members->is_series;
  return input;
}

void keep_only_valid(Input& input, const std::shared_ptr<Workers>& workers, const ValidRange& range) {
  if (input.contents.alpha)
    fail<UsageError>(input.path,
                     "--valid would apply to its alpha channel too; give --no-alpha if that is meant");
  input.reader = read_valid(input.path, workers, input.reader, range);
  input.contents.type = input.reader->contents().type;
  input.contents.changes.values = Values::same_unit;
}

}  // namespace

void Input::require_unchanged() const {
  if (!contents.is_growing) stamps->require_unchanged();
}

Input open_input(const std::vector<Path>& names, const ReadOptions& options) {
  Input input = open_files(names, options, [options](const Format& format, const Path& file) {
    if (format.name != "raw" && (!options.raw_extents.empty() || options.raw_type)) {
      fail<UsageError>(file, "--shape and --input-type are for raw files; ", format.name,
                       " files state their own");
    }
    return options;
  });
  if (options.valid) keep_only_valid(input, options.workers, *options.valid);
  return input;
}

Input open_like(const Path& path, std::string_view role, const Input& input, const ReadOptions& options,
                const Shape& shape) {
  ReadOptions like = options;
  like.like = input.contents;
  like.like->type = input.stored_type;
  if (role == "bias" || role == "dark") like.scan_frames = ScanFrames::darks;
  if (role.ends_with("flat")) like.scan_frames = ScanFrames::flats;
  Input image = open_files({path}, options, [like, shape](const Format& format, const Path& /*file*/) {
    ReadOptions adapted = like;
    // A raw file cannot say which way it lies, so it keeps the input's shape, and is refused if that differs.
    if (format.name != "raw" && adapted.like) adapted.like->shape = shape;
    return adapted;
  });
  // What the detector read has its markers too, but may be darker than anything valid in the input.
  const bool is_from_detector =
      is_integer(image.contents.type) && (role == "bias" || role == "dark" || role == "flat");
  if (options.valid && is_from_detector)
    keep_only_valid(image, options.workers, {std::min(options.valid->low, 0.0), options.valid->high});
  return image;
}

std::pair<const Format*, std::vector<ListedImage>> list_images(const Path& name, const ReadOptions& options) {
  const Location location = locate_input(name);
  if (location.is_pattern || !location.part.empty()) return {};
  const Format& format = input_format(location.files[0], options);
  if (format.list == nullptr) return {};
  return {&format, format.list(location.files[0])};
}

}  // namespace kopix::io
