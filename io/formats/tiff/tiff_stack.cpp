#include "io/formats/tiff/tiff_stack.hpp"

#include <algorithm>
#include <utility>

#include "common/failure.hpp"
#include "io/arrays/axes.hpp"
#include "io/formats/tiff/tiff_metadata.hpp"

namespace kopix::io {
namespace {

/// For an axis that could be frames or channels.
bool asks_for_frames(const ReadOptions& options) {
  return options.like ? options.like->shape.channels == 1 : options.axes.ends_with("nhw");
}

/// Unless told otherwise, tifffile calls the first of three axes channels in an ImageJ or OME file.
bool could_be_unnamed_stack(const InputFile& opened, const TiffSeries& series, const PageKind& kind) {
  constexpr std::int64_t most_usual_channels = 4;
  const StackAxes axes = series.planes.axes();
  if ((!series.imagej && !series.ome) || axes.size() != 1 || axes[0].letter != 'C' ||
      kind.contents.shape.channels > 1) {
    return false;
  }
  const std::vector<std::string> software = TiffDirectory(opened).texts(TIFFTAG_SOFTWARE);
  if (software.empty()) return false;
  return software[0] == software_in_doubt ||
         (software[0].starts_with("tifffile") && axes[0].extent > most_usual_channels);
}

/// The axes of its frames, in the order in which they are read.
StackAxes frame_axes_of(const TiffSeries& series, const TiffStack& stack) {
  StackAxes axes = series.planes.frame_axes();
  if (stack.frames_per_page > 1) axes.push_back({series.samples, stack.frames_per_page});
  return axes;
}

void require_axes(const Path& path, const ReadOptions& options, const TiffSeries& series,
                  const TiffStack& stack) {
  const Shape& shape = stack.contents.shape;
  const std::string frames(std::min<std::size_t>(frame_axes_of(series, stack).size(), 2), 'n');
  if (shape.channels == 1) return require_axes_agree(path, options, frames + "hw");
  // Whether the samples of a page lie in planes is a matter of storage, which programs show either way.
  const bool has_samples = stack.kind.contents.shape.channels > stack.frames_per_page;
  const bool has_pages = !stack.has_row_planes && series.planes.planes_per_frame() > 1;
  const bool may_be_first = has_pages || stack.kind.is_planar;
  const bool is_first = may_be_first && (!has_samples || !options.axes.ends_with("hwc"));
  require_axes_agree(path, options, frames + (is_first ? "chw" : "hwc"));
}

void take_imagej(const ImageJDescription& imagej, const TiffDirectory& page, const TiffStack& stack,
                 Metadata& metadata, TiffMetadata& native) {
  native.slice_spacing = imagej.slice_spacing;
  native.interval = imagej.interval;
  native.display = imagej.display;
  if (imagej.is_offset == stack.is_offset || stack.contents.type == ElementType::i16)
    metadata.unit = imagej.value_unit;
  metadata.channel_names = labels_of(page, stack.planes.planes_per_frame()).channel_names;
}

void take_ome(const OmeImage& ome, Metadata& metadata, TiffMetadata& native) {
  native.slice_spacing = ome.slice_spacing;
  native.interval = ome.interval;
  metadata.channel_names = ome.channel_names;
  if (!ome.col_spacing && !ome.row_spacing) return;
  metadata.col_spacing = ome.col_spacing;
  metadata.row_spacing = ome.row_spacing;
  native.resolution.reset();
}

/// Frames are evenly spaced only along one axis.
void take_frame_axes(const StackAxes& axes, bool is_ome, Metadata& metadata, TiffMetadata& native) {
  std::string letters;
  for (const StackAxis& axis : axes) letters += axis.letter;
  if (letters == "T" || letters == "TZ") native.times = axes.front().extent;
  if (letters == "Z" || letters == "TZ") native.slices = axes.back().extent;
  native.is_hyperstack |= native.times * native.slices > 1;
  // To ImageJ, the frames of a plain stack are slices, even those of a film.
  if (letters == "Z" || letters == "I") metadata.frame_spacing = native.slice_spacing;
  if (letters.size() == 1 && !metadata.frame_spacing && !(is_ome && letters == "Z"))
    metadata.frame_spacing = native.interval;
  if (metadata.frame_spacing && metadata.frame_spacing->unit.empty()) metadata.frame_spacing.reset();
}

Metadata metadata_of(const InputFile& opened, const TiffLayout& layout, const TiffSeries& series,
                     const TiffStack& stack, TiffMetadata& native) {
  const PagePlace start = series.planes.place_of(0, 0);
  std::optional<InputFile> other;
  if (start.file != 0) other.emplace(layout.files[start.file].path());
  const TiffDirectory page(other ? *other : opened, layout.files[start.file].offset(start.page));
  const std::int64_t channels = stack.contents.shape.channels;
  Metadata metadata;
  metadata.orientation = stack.kind.orientation;
  native.type = stack.contents.type;
  // tifffile marks three or four planes as RGB even if it was told that they are channels.
  native.has_channel_planes = (!stack.has_row_planes && series.planes.planes_per_frame() > 1) ||
                              (series.samples == 'C' && stack.kind.is_planar);
  native.is_hyperstack = series.imagej || series.ome || native.has_channel_planes;
  if (stack.frames_per_page == 1 || stack.kind.colours == Colours::white_is_zero)
    metadata.colours = stack.kind.colours;
  if ((native.has_channel_planes || stack.has_row_planes) && metadata.colours != Colours::white_is_zero)
    metadata.colours = Colours::separate;
  if (const auto resolution = stack.kind.has_one_resolution ? resolution_of(page) : std::nullopt;
      resolution && !take_pixel_size(*resolution, series.imagej ? series.imagej->col_unit : "",
                                     series.imagej ? series.imagej->row_unit : "", metadata)) {
    native.resolution = resolution;
  }
  if (series.imagej) take_imagej(*series.imagej, page, stack, metadata, native);
  if (series.ome) take_ome(*series.ome, metadata, native);
  if (std::ssize(metadata.channel_names) != channels ||
      std::ranges::count(metadata.channel_names, "") == channels)
    metadata.channel_names.clear();
  take_frame_axes(frame_axes_of(series, stack), static_cast<bool>(series.ome), metadata, native);
  return metadata;
}

}  // namespace

TiffStack stack_of(const InputFile& opened, const TiffLayout& layout, TiffSeries series,
                   const ReadOptions& options) {
  const PageKind& first = layout.first_kind_of(series.planes);
  if (!first.refusal.empty()) throw Failure(first.refusal);
  const PageKind kind = series.has_one_header ? first : layout.kind_of(series.planes).value_or(first);
  const bool has_open_pages = could_be_unnamed_stack(opened, series, kind);
  const bool has_open_samples = series.samples == 'Q';
  if (has_open_pages && asks_for_frames(options)) series.planes.set_axes({{'I', series.planes.planes()}});
  TiffStack stack{.planes = series.planes,
                  .kind = kind,
                  .contents = kind.contents,
                  .has_one_header = series.has_one_header};
  Contents& contents = stack.contents;
  Shape& shape = contents.shape;
  const std::int64_t planes = series.planes.planes_per_frame();
  const StackAxes axes = series.planes.axes();
  stack.has_row_planes = !axes.empty() && axes.back().letter == 'Y';
  if (has_open_samples ? asks_for_frames(options) : !StackAxis{series.samples, 1}.is_channels())
    stack.frames_per_page = std::exchange(shape.channels, 1);
  shape = stack.has_row_planes ? Shape{1, planes, shape.rows, shape.cols}
                               : Shape{1, shape.rows, shape.cols, shape.channels * planes};
  shape.frames = series.planes.frames() * stack.frames_per_page;
  checked_bytes(opened.path(), std::array{shape.frames, shape.rows, shape.cols, shape.channels},
                size_of(contents.type));
  if ((has_open_pages || (has_open_samples && kind.colours == Colours::rgb)) && shape.frames == 1 &&
      options.axes.empty() && !options.like) {
    contents.doubt = Doubt::frames_or_colours;
  }
  // tifffile marks the last of any four planes as alpha.
  if (series.samples != 'S' || planes > 1) contents.alpha.reset();
  if (stack.has_row_planes || stack.frames_per_page > 1) {
    contents.has_plain_rows = false;
    contents.packed_rows = 0;
    contents.packed_frames *= stack.frames_per_page;
    contents.task_bytes = stack.frames_per_page * contents.frame_bytes();
    contents.reader_bytes += 2 * kind.contents.frame_bytes();
  } else if (planes > 1) {
    contents.task_bytes *= planes;
    contents.reader_bytes += most_rows_per_task(contents) * (kind.contents.frame_bytes() / shape.rows);
  }
  require_axes(opened.path(), options, series, stack);
  stack.is_offset = series.imagej && series.imagej->is_offset && contents.type == ElementType::u16;
  if (stack.is_offset) contents.type = ElementType::i16;
  const auto native = std::make_shared<TiffMetadata>();
  native->is_part = !options.part.empty() && (options.part == pages_part || layout.series.size() > 1 ||
                                              layout.series.front().copies > 1);
  Metadata metadata = metadata_of(opened, layout, series, stack, *native);
  metadata.native = native;
  contents.metadata = std::make_shared<const Metadata>(std::move(metadata));
  return stack;
}

}  // namespace kopix::io
