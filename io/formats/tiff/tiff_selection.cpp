#include <algorithm>
#include <utility>

#include "common/failure.hpp"
#include "common/parse.hpp"
#include "io/arrays/axes.hpp"
#include "io/formats.hpp"
#include "io/formats/tiff/tiff_metadata.hpp"
#include "io/formats/tiff/tiff_stack.hpp"
#include "io/unicode.hpp"

// Which of a file's series a name stands for.

namespace kopix::io {
namespace {

/// `count` of a series' copies as one, from number `first`.
TiffSeries copies_of(TiffSeries series, std::int64_t first, std::int64_t count) {
  if (std::exchange(series.copies, 1) == 1) return series;
  const PlaneMap one = std::exchange(series.planes, {});
  series.planes.append({0, one.place_of(0, 0).page + first * one.planes()}, count * one.planes());
  StackAxes axes = one.axes();
  axes.insert(axes.begin(), {'I', count});
  series.planes.set_axes(axes);
  return series;
}

std::int64_t count_series(const TiffLayout& layout) {
  std::int64_t count = 0;
  for (const TiffSeries& series : layout.series) count += series.copies;
  return count;
}

TiffSeries series_named(const Path& path, const TiffLayout& layout, const std::string& part) {
  std::int64_t number = parse_integer(part).value_or(-1);
  for (const TiffSeries& series : layout.series) {
    if (number >= 0 && number < series.copies) return copies_of(series, number, 1);
    number -= series.copies;
  }
  const auto named = std::ranges::find(layout.series, part, &TiffSeries::name);
  if (named != layout.series.end()) return copies_of(*named, 0, named->copies);
  fail<UsageError>(path, "has no series ", part, "; its series are numbered from 0 to ",
                   count_series(layout) - 1);
}

bool are_alike(const TiffStack& one, const TiffStack& other) {
  const Metadata& first = *one.contents.metadata;
  const Metadata& second = *other.contents.metadata;
  return same_frame_size(one.contents.shape, other.contents.shape) &&
         one.contents.type == other.contents.type && first.orientation == second.orientation &&
         first.channel_names == second.channel_names &&
         (first.colours == Colours::white_is_zero) == (second.colours == Colours::white_is_zero);
}

[[noreturn]] void fail_for_unlike(const Path& path, const TiffLayout& layout,
                                  const std::vector<TiffStack>& stacks, const ReadOptions& options) {
  constexpr std::size_t most_listed = 10;
  std::string list;
  std::int64_t number = 0;
  for (std::size_t at = 0; at < std::min(stacks.size(), most_listed); number += layout.series[at++].copies) {
    const Contents& contents = stacks[at].contents;
    const Metadata& metadata = *contents.metadata;
    list += text(at == 0 ? "" : "; ", ':', number, " is ", frame_size(contents.shape), " of ", contents.type,
                 metadata.colours == Colours::white_is_zero ? ", white is zero" : "",
                 metadata.orientation != 1 ? text(", orientation ", metadata.orientation) : "");
    for (const std::string& name : metadata.channel_names) list += ", " + as_lines({name});
  }
  fail<UsageError>(
      path, "its pages differ, so they form no stack",
      options.part.empty() ? text(". Name a series, as in ", path.filename().string(), ":0") : "", " (", list,
      stacks.size() > most_listed ? "; kopix info lists the rest)" : ")");
}

/// What is true of several series as one stack.
Contents joined(const std::vector<TiffStack>& stacks) {
  Contents contents = stacks.front().contents;
  if (stacks.size() == 1) return contents;
  Metadata metadata = *contents.metadata;
  const auto native = std::make_shared<TiffMetadata>(*metadata.native_as<TiffMetadata>());
  native->times = native->slices = 1;
  native->slice_spacing.reset();
  native->interval.reset();
  metadata.frame_spacing.reset();
  metadata.native = native;
  for (const TiffStack& stack : std::span(stacks).subspan(1)) {
    contents.shape.frames += stack.contents.shape.frames;
    contents.allow_for(stack.contents);
    const Metadata& other = *stack.contents.metadata;
    if (other.col_spacing != metadata.col_spacing || other.row_spacing != metadata.row_spacing) {
      metadata.col_spacing.reset();
      metadata.row_spacing.reset();
    }
  }
  contents.metadata = std::make_shared<const Metadata>(std::move(metadata));
  return contents;
}

}  // namespace

TiffSelection select_series(const OpenTiff& tiff, const TiffLayout& layout, const ReadOptions& options) {
  const Path& path = tiff.file().path();
  TiffSelection selection;
  std::vector<TiffStack>& stacks = selection.stacks;
  const auto add = [&](const TiffSeries& series) {
    stacks.push_back(stack_of(tiff.file(), layout, series, options));
  };
  if (options.part.empty() || options.part == pages_part) {
    for (const TiffSeries& series : layout.series) add(copies_of(series, 0, series.copies));
  } else {
    add(series_named(path, layout, options.part));
  }
  if (!std::ranges::all_of(stacks, [&](const TiffStack& stack) { return are_alike(stack, stacks.front()); }))
    fail_for_unlike(path, layout, stacks, options);
  Contents& contents = selection.contents = joined(stacks);
  contents.has_frame_axis = contents.shape.frames > 1;
  contents.has_channel_axis = contents.shape.channels > 1;
  if (stacks.size() > 1 && !options.axes.starts_with('n'))
    require_axes_agree(path, options, "n" + options.axes);
  for (const TiffPages& other : std::span(layout.files).subspan(1))
    contents.linked_files.push_back(other.path());
  if (layout.described_in) contents.linked_files.push_back(*layout.described_in);
  Metadata metadata = *contents.metadata;
  for (const std::string& history : TiffDirectory(tiff.file()).texts(image_history_tag))
    metadata.history = lines_of(history);
  contents.metadata = std::make_shared<const Metadata>(std::move(metadata));
  return selection;
}

std::vector<ListedImage> list_tiff(const Path& path) {
  const OpenTiff tiff(path, palettes_of(path));
  const TiffLayout layout = layout_of(tiff, true);
  std::vector<ListedImage> images;
  // A long stack that was saved frame by frame is one image to its owner.
  constexpr std::int64_t most_listed_frames = 16;
  if (const TiffSeries& only = layout.series.front();
      layout.series.size() == 1 && only.planes.frames() == 1 && only.copies > most_listed_frames) {
    return images;
  }
  for (const TiffSeries& series : layout.series) {
    ListedImage image{.part = {}, .name = series.name, .extents = {}};
    if (layout.first_kind_of(series.planes).refusal.empty()) {
      const TiffStack stack = stack_of(tiff.file(), layout, series, {});
      const Shape& page = stack.kind.contents.shape;
      image.extents = {page.rows, page.cols};
      if (page.channels > 1)
        image.extents.insert(stack.kind.is_planar ? image.extents.begin() : image.extents.end(),
                             page.channels);
      const StackAxes axes = series.planes.axes();
      for (auto axis = axes.rbegin(); axis != axes.rend(); ++axis)
        image.extents.insert(image.extents.begin(), axis->extent);
      image.type = stack.contents.type;
    }
    for (std::int64_t copy = 0; copy < series.copies; ++copy) {
      image.part = std::to_string(images.size());
      images.push_back(image);
    }
  }
  return images;
}

}  // namespace kopix::io
