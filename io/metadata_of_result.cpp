#include "io/metadata_of_result.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>

#include "io/file_statements.hpp"

namespace kopix::io {
namespace {

/// How many of the input's frames have a part in the result.
std::int64_t frames_used(const Contents& result) {
  const Changes& changes = result.changes;
  return changes.joining == Joining::none ? result.shape.frames * changes.bins.count : changes.joined_frames;
}

/// The number in the input of one of those.
std::int64_t frame_used(const Changes& changes, std::int64_t index) {
  return changes.input_frame(index / changes.bins.count) + changes.bins.offset(index % changes.bins.count);
}

std::optional<Spacing> times(std::optional<Spacing> spacing, double factor) {
  if (spacing) spacing->size *= std::abs(factor);
  return spacing;
}

/// Along the result's rows (0) or columns (1).
std::optional<Spacing> spacing_along(int axis, const Metadata& input, const Changes& changes) {
  if (!changes.pixels) return std::nullopt;
  const double down = changes.pixels->matrix[0][axis];
  const double across = changes.pixels->matrix[1][axis];
  if (across == 0) return times(input.row_spacing, down);
  if (down == 0) return times(input.col_spacing, across);
  if (!input.row_spacing || !input.col_spacing || input.row_spacing->unit != input.col_spacing->unit)
    return std::nullopt;
  // Two spacings describe only a grid with right angles.
  const auto step = [&](int along) {
    return std::array{changes.pixels->matrix[0][along] * input.row_spacing->size,
                      changes.pixels->matrix[1][along] * input.col_spacing->size};
  };
  const auto [own, other] = std::pair(step(axis), step(1 - axis));
  const double length = std::hypot(own[0], own[1]);
  if (std::abs(own[0] * other[0] + own[1] * other[1]) > 1e-9 * length * std::hypot(other[0], other[1]))
    return std::nullopt;
  return times(input.row_spacing, length / input.row_spacing->size);
}

Colours colours_of(const Contents& result, Colours input) {
  const Changes& changes = result.changes;
  const bool is_spectrum = !changes.pixels && changes.values == Values::rescaled;
  const bool keeps_first = changes.channels == Stride{};
  const std::int64_t channels = result.data_shape().channels;
  if (input == Colours::rgb && (!keeps_first || channels < 3)) return Colours::unstated;
  if (input == Colours::cmyk && (!keeps_first || channels < 4 || is_spectrum)) return Colours::separate;
  if (input == Colours::white_is_zero && (changes.channels.first != 0 || is_spectrum))
    return Colours::unstated;
  return input;
}

/// Adds up the takes of the frames in a result.
class TakeTally {
 public:
  /// `frames` of its frames are used, perhaps with its first.
  void add(const Take& take, std::int64_t frames, bool has_first) {
    if (m_exposures == 0) m_first = take;
    const std::int64_t exposures = take.is_one_exposure ? 1 : frames;
    m_exposures += exposures;
    m_seconds += take.seconds.value_or(NAN) * static_cast<double>(exposures);
    m_combined += take.combined.value_or(1) * exposures;
    if (take.seconds != m_first.seconds) m_first.seconds.reset();
    if (take.combined != m_first.combined) m_first.combined.reset();
    // The empty text sorts first, so one unknown start leaves the earliest unknown.
    m_first.start = has_first || take.is_one_exposure ? std::min(m_first.start, take.start) : "";
  }

  [[nodiscard]] Take total(const Contents& result) const {
    const Joining joining = result.changes.joining;
    Take all = m_first;
    all.frames = result.shape.frames;
    all.is_one_exposure &= m_exposures == 1;
    if (joining == Joining::none || all.is_one_exposure) return all;
    all.combined = m_combined;
    if (joining == Joining::sum && !std::isnan(m_seconds)) all.seconds = m_seconds;
    if (joining == Joining::mean && !all.seconds && !std::isnan(m_seconds))
      all.seconds = m_seconds / static_cast<double>(m_exposures);
    return all;
  }

 private:
  /// With only what the later ones share.
  Take m_first;
  std::int64_t m_exposures = 0;
  double m_seconds = 0;
  std::int64_t m_combined = 0;
};

std::vector<Take> takes_of(const Contents& result, std::vector<Take> takes) {
  const Changes& changes = result.changes;
  if (takes.empty() && changes.joining == Joining::none) return {};
  if (takes.size() <= 1) {
    takes.resize(1);
    takes[0].frames = INT64_MAX;
  }
  std::vector<std::int64_t> starts{0};
  for (const Take& take : takes) starts.push_back(starts.back() + take.frames);
  std::vector<std::int64_t> used(takes.size());
  std::vector<bool> has_first(takes.size());
  std::string first_start;
  for (std::int64_t index = 0; index < frames_used(result); ++index) {
    const std::int64_t frame = frame_used(changes, index);
    const auto file = std::ranges::upper_bound(starts, frame) - starts.begin() - 1;
    ++used[file];
    if (frame == starts[file]) has_first[file] = true;
    if (index == 0 && (has_first[file] || takes[file].is_one_exposure)) first_start = takes[file].start;
  }
  TakeTally tally;
  for (std::size_t file = 0; file < takes.size(); ++file) {
    if (changes.is_normalised) takes[file].seconds = takes.front().seconds;
    if (used[file] > 0) tally.add(takes[file], used[file], has_first[file]);
  }
  Take total = tally.total(result);
  // Some programs read a stack's start as the earliest, and others as that of its first frame.
  if (changes.joining == Joining::none && total.start != first_start) total.start.clear();
  if (changes.bins.count > 1 && !total.is_one_exposure) {
    total.combined = total.combined.value_or(1) * changes.bins.count;
    if (changes.bins.are_sums && total.seconds) *total.seconds *= static_cast<double>(changes.bins.count);
  }
  return {total};
}

/// A bin of frames takes the mean of their angles.
std::vector<double> angles_of_frames(const Contents& result) {
  const std::vector<double>& angles = result.metadata->angles[0];
  const Changes& changes = result.changes;
  if (angles.empty() || std::ssize(angles) != changes.original.frames || changes.joining != Joining::none)
    return {};
  const std::int64_t count = changes.bins.count;
  std::vector<double> now(result.shape.frames);
  for (std::int64_t index = 0; index < frames_used(result); ++index)
    now[index / count] += angles[frame_used(changes, index)] / static_cast<double>(count);
  return now;
}

/// Along the result's rows (0) or columns (1). A place between two of the input's takes an angle between
/// theirs.
std::vector<double> angles_along(int axis, const Contents& result) {
  const std::optional<PixelMap>& map = result.changes.pixels;
  if (!map) return {};
  // The input's axis on which the result's other axis has no bearing.
  const int source = map->matrix[0][1 - axis] == 0 ? 0 : 1;
  const std::vector<double>& angles = result.metadata->angles[1 + source];
  const Shape& original = result.changes.original;
  if (angles.empty() || map->matrix[source][1 - axis] != 0 ||
      std::ssize(angles) != (source == 0 ? original.rows : original.cols))
    return {};
  std::vector<double> now(axis == 0 ? result.shape.rows : result.shape.cols);
  for (std::size_t index = 0; index < now.size(); ++index) {
    const double place = map->offset[source] + map->matrix[source][axis] * static_cast<double>(index);
    if (place < 0 || place > static_cast<double>(angles.size() - 1)) return {};
    const auto before = static_cast<std::size_t>(place);
    now[index] =
        std::lerp(angles[before], angles[std::min(before + 1, angles.size() - 1)], place - std::floor(place));
  }
  return now;
}

/// It does not copy the input's lists, since each frame of a long stack may become a file.
Metadata followed(const Contents& result) {
  const Metadata& input = *result.metadata;
  const Changes& changes = result.changes;
  Metadata now;
  if (changes.frames && changes.joining == Joining::none && result.has_frame_axis)
    now.frame_spacing = times(input.frame_spacing, static_cast<double>(changes.frames->step));
  now.row_spacing = spacing_along(0, input, changes);
  now.col_spacing = spacing_along(1, input, changes);
  if (changes.values <= Values::same_unit || (changes.values == Values::summed && is_count(input.unit)))
    now.unit = input.unit;
  now.colours = colours_of(result, input.colours);
  now.orientation = input.orientation;
  if (std::ssize(input.channel_names) == changes.original.channels) {
    for (std::int64_t channel = 0; channel < result.shape.channels; ++channel)
      now.channel_names.push_back(input.channel_names[changes.channels.at(channel)]);
  }
  now.angles = {angles_of_frames(result), angles_along(0, result), angles_along(1, result)};
  now.takes = takes_of(result, input.takes);
  now.history = input.history;
  now.native = input.native;
  return now;
}

/// For the result of a series. Makes its changes count from one file, which starts at frame `first`.
void count_from(const Contents& file, std::int64_t first, bool holds_all, Changes& changes) {
  changes.original = file.shape;
  if (changes.reference) *changes.reference -= first;
  changes.listed_frames.reset();
  if (changes.frames) changes.frames->first -= first;
  if (!holds_all) changes.frames.reset();
}

/// The file whose native metadata a series' result gets, and the number of its first frame.
std::pair<Contents, std::int64_t> leading_file(const Contents& result) {
  const Changes& changes = result.changes;
  const std::int64_t frame = changes.input_frame(0);
  auto leading = result.metadata->file_of(changes.reference.value_or(frame));
  const auto& [reference, reference_first] = leading;
  if (frames_used(result) > 1 || reference.shape.frames > 1 || frame == reference_first) return leading;
  // A frame that was aligned with another file's takes only the coordinates from there.
  auto [own, first] = result.metadata->file_of(frame);
  const auto* const statements = own.metadata->native_as<FileStatements>();
  if (statements == nullptr || own.shape.frames > 1) return leading;
  Metadata shifted = *own.metadata;
  shifted.native = statements->with_coordinates_of(*reference.metadata);
  if (!shifted.native) return leading;
  own.metadata = std::make_shared<const Metadata>(std::move(shifted));
  return {own, first};
}

/// It makes the result's changes count from the leading file.
Metadata followed_in_series(Contents& result) {
  Changes& changes = result.changes;
  const auto [file, first] = leading_file(result);
  const auto [least, greatest] =
      std::minmax({changes.input_frame(0), frame_used(changes, frames_used(result) - 1)});
  if (changes.frames && least >= first && greatest < first + file.shape.frames) {
    count_from(file, first, true, changes);
    result.metadata = file.metadata;
    return followed(result);
  }
  Metadata now = followed(result);
  count_from(file, first, false, changes);
  now.history = file.metadata->history;
  const auto* const statements = file.metadata->native_as<FileStatements>();
  const auto* const disputes = result.metadata->native_as<Disputes>();
  now.native = statements != nullptr && disputes != nullptr ? statements->without(disputes->names)
                                                            : file.metadata->native;
  return now;
}

/// It makes the result's changes count from the input again. To what only one format holds, a pixel of a
/// sinogram has no place in the input.
Metadata followed_through_swap(Contents& result) {
  Changes& changes = result.changes;
  const Contents before = with_metadata_of_result(*changes.before_swap);
  Metadata swapped = *before.metadata;
  std::swap(swapped.frame_spacing, swapped.row_spacing);
  std::swap(swapped.angles[0], swapped.angles[1]);
  swapped.orientation = 1;
  result.metadata = std::make_shared<const Metadata>(std::move(swapped));
  Metadata now = followed(result);
  if (const auto* const statements = now.native_as<FileStatements>()) {
    if (auto native = statements->through_swap(before, result)) now.native = std::move(native);
  }
  changes.original = before.changes.original;
  changes.pixels.reset();
  changes.frames.reset();
  changes.channels = before.changes.channels.then(changes.channels);
  changes.values = std::max(changes.values, before.changes.values);
  changes.mixes_neighbours = true;
  return now;
}

}  // namespace

Contents with_metadata_of_result(Contents result) {
  const Changes& changes = result.changes;
  Metadata now = changes.before_swap
                     ? followed_through_swap(result)
                     : (result.metadata->file_of ? followed_in_series(result) : followed(result));
  if (!changes.command.empty()) now.history.push_back(changes.command);
  result.metadata = std::make_shared<const Metadata>(std::move(now));
  return result;
}

}  // namespace kopix::io
