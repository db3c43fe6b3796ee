#include "io/formats/hdf5/conventions/hdf5_scan.hpp"

#include <algorithm>
#include <string>

#include "common/failure.hpp"
#include "io/formats/hdf5/library/hdf5_file.hpp"

namespace kopix::io {
namespace {

struct Kind {
  const char* plural;
  const char* option;
  const char* exchange_name;
  double key;
};

Kind kind_of(ScanFrames frames) {
  if (frames == ScanFrames::darks) return {"darks", "--dark ", "data_dark", 2};
  if (frames == ScanFrames::flats) return {"flats", "--flat ", "data_white", 1};
  return {"projections", "", "data", 0};
}

bool has_link(const Hdf5Node& group, const char* name) {
  return group && H5Lexists(group.id.get(), name, H5P_DEFAULT) > 0;
}

bool has_keys(const Hdf5Node& group) {
  return has_link(group, "image_key") || has_link(group, "image_key_control");
}

bool is_exchange(const Hdf5Node& group) {
  return has_link(group, "data") && !has_keys(group) &&
         (has_link(group, "data_dark") || has_link(group, "data_white") ||
          (has_link(group, "theta") && group.leaf().starts_with("exchange")));
}

[[noreturn]] void fail_for_lack(const Path& path, const Hdf5Node& data, ScanFrames wanted,
                                const std::string& cause) {
  const Kind kind = kind_of(wanted);
  const std::string stored = text(path.string(), ':', data.name);
  if (wanted == ScanFrames::projections)
    fail<UsageError>(path, "its scan has no projections: ", cause, "; ", stored, " is all of its frames");
  fail<UsageError>(path, "its scan has no ", kind.plural, ": ", cause, "; give ", kind.option,
                   "a file that has some, or ", stored, " if these frames are the ", kind.plural,
                   "; correct then takes only the files that you name, so name this one for any ",
                   wanted == ScanFrames::darks ? "--flat" : "--dark");
}

}  // namespace

bool holds_scan(const Hdf5Node& group) {
  return has_keys(group) || is_exchange(group);
}

Hdf5Node scan_data_in(const Hdf5Node& group) {
  if (has_link(group, "data")) return group / "data";
  if (Hdf5Node signal = signal_of(group)) return signal;
  // The keys are in /entry/instrument/detector, and the frames only in /entry/data.
  const Hdf5Node plot = group / "../../data";
  const Hdf5Node signal = signal_of(plot);
  return signal ? signal : plot / "data";
}

std::optional<Hdf5Node> exchange_frames(const Path& path, const Hdf5Node& data, ScanFrames wanted) {
  if (data.leaf() != "data" || !is_exchange(data.parent())) return std::nullopt;
  Hdf5Node frames = data.parent() / kind_of(wanted).exchange_name;
  require_links_whole(path, frames);
  if (!frames.is_image()) fail_for_lack(path, data, wanted, frames.name + " is absent or empty");
  return frames;
}

std::optional<KeyedFrames> keyed_frames(const Path& path, const Hdf5Node& data,
                                        const Hdf5Surroundings& around, const Contents& stored,
                                        ScanFrames wanted) {
  const bool is_beside = has_keys(data.parent()) && scan_data_in(data.parent()).name == data.name;
  const Hdf5Node group = has_keys(around.detector) ? around.detector
                         : is_beside               ? data.parent()
                                                   : around.plot;
  if (!has_keys(group)) return std::nullopt;
  const Hdf5Node field = group / (has_link(group, "image_key") ? "image_key" : "image_key_control");
  require_links_whole(path, field);
  std::vector<double> keys = field.values().numbers();
  if (stored.is_growing || has_swmr_writer(file_of(field.id))) {
    keys.resize(std::min(std::ssize(keys), stored.shape.frames));
  } else if (std::ssize(keys) != stored.shape.frames) {
    fail(path, field.name, " has ", keys.size(), " keys for ", stored.shape.frames,
         " frames, so the darks and flats cannot be told from the rest; ", path.string(), ':', data.name,
         " is all of the frames");
  }
  // Frames taken to check the alignment pass for projections in image_key, and have -1 here.
  const std::vector<double> control = (group / "image_key_control").values().numbers();
  for (std::size_t frame = 0; frame < std::min(keys.size(), control.size()); ++frame) {
    if (keys[frame] == 0) keys[frame] = control[frame];
  }
  const auto numbers_of = [&](ScanFrames kind) {
    std::vector<std::int64_t> numbers;
    for (std::int64_t frame = 0; frame < std::ssize(keys); ++frame) {
      if (keys[frame] == kind_of(kind).key) numbers.push_back(frame);
    }
    return numbers;
  };
  KeyedFrames found{numbers_of(wanted), wanted == ScanFrames::projections};
  // Darks and flats are often scans of their own, which are inputs like any other.
  if (found.numbers.empty() && found.are_projections && !stored.is_growing) {
    const std::vector<std::int64_t> darks = numbers_of(ScanFrames::darks);
    const std::vector<std::int64_t> flats = numbers_of(ScanFrames::flats);
    if (darks.empty() || flats.empty()) found = {darks.empty() ? flats : darks, false};
  }
  if (found.numbers.empty())
    fail_for_lack(path, data, wanted, text("no frame has ", kind_of(wanted).key, " in ", field.name));
  return found;
}

}  // namespace kopix::io
