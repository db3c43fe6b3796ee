#include "io/formats/tiff/tiff_metadata.hpp"

#include <tiff.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <string_view>
#include <utility>

#include "io/formats/tiff/shaped.hpp"
#include "io/unicode.hpp"

namespace kopix::io {
namespace {

/// Programs that know no pixel size write 1, or the dots per inch of a screen.
bool is_placeholder(const Resolution& resolution) {
  if (resolution.across != resolution.down) return false;
  const double per_inch = resolution.across * (resolution.unit == RESUNIT_CENTIMETER ? 2.54 : 1);
  return resolution.across == 1 || std::abs(per_inch - 72) < 0.1 || std::abs(per_inch - 96) < 0.1;
}

/// Whether its reciprocal keeps its digits as a fraction, also for programs that take millionths.
bool suits_a_tag(double size) {
  return size >= 1e-6 && size <= 1e6;
}

/// The result's pixel size, columns first, in units that suit the resolution tags.
std::optional<std::array<Spacing, 2>> pixel_size_of(const Metadata& metadata) {
  if (!metadata.col_spacing || !metadata.row_spacing) return std::nullopt;
  std::array size{*metadata.col_spacing, *metadata.row_spacing};
  for (Spacing& side : size) {
    const std::optional<double> metres = metres_in(side.unit);
    if (metres && !suits_a_tag(side.size)) {
      side = side.size * *metres < 1e-3 ? Spacing{side.size * (*metres / 1e-9), "nm"}
                                        : Spacing{side.size * *metres, "m"};
    }
    if (!suits_a_tag(side.size) || side.unit.empty()) return std::nullopt;
  }
  return size;
}

std::optional<Resolution> resolution_for(const Contents& result) {
  if (const auto size = pixel_size_of(*result.metadata)) {
    const auto& [cols, rows] = *size;
    const std::string unit = cols.unit == rows.unit ? cols.unit : "";
    return Resolution{.across = 1 / cols.size,
                      .down = 1 / rows.size,
                      .unit = unit == "inch" ? RESUNIT_INCH
                              : unit == "cm" ? RESUNIT_CENTIMETER
                                             : RESUNIT_NONE};
  }
  const auto* const native = result.metadata->native_as<TiffMetadata>();
  if (native == nullptr || !native->resolution || !result.changes.pixels) return std::nullopt;
  const Resolution& old = *native->resolution;
  const auto& matrix = result.changes.pixels->matrix;
  // Scaled, a placeholder would pass for a pixel size.
  if (is_placeholder(old))
    return std::abs(matrix[0][0] * matrix[1][1] - matrix[0][1] * matrix[1][0]) == 1 ? native->resolution
                                                                                    : std::nullopt;
  const double width = std::hypot(matrix[0][1] / old.down, matrix[1][1] / old.across);
  const double height = std::hypot(matrix[0][0] / old.down, matrix[1][0] / old.across);
  if (!suits_a_tag(width) || !suits_a_tag(height)) return std::nullopt;
  return Resolution{.across = 1 / width, .down = 1 / height, .unit = old.unit};
}

bool is_time(std::string_view unit) {
  constexpr std::array<std::string_view, 17> units{
      "s",  "sec", "second", "seconds", "ms", "msec", "us",   "\u00b5s", "\u03bcs",
      "ns", "min", "minute", "minutes", "h",  "hr",   "hour", "hours"};
  return std::ranges::count(units, unit) > 0;
}

std::optional<Spacing> every(std::int64_t step, std::optional<Spacing> spacing) {
  if (spacing) spacing->size *= static_cast<double>(std::abs(step));
  return spacing;
}

/// For frames of an input with both T and Z that are not whole time points.
void set_picked_frames(const Contents& result, const TiffMetadata& native, ImageJDescription& notes) {
  const std::int64_t frames = result.shape.frames;
  const std::optional<Stride>& taken = result.changes.frames;
  if (taken && taken->step % native.slices == 0) {
    notes.times = frames;
    notes.interval = every(taken->step / native.slices, native.interval);
  } else if (taken && taken->first / native.slices == taken->at(frames - 1) / native.slices) {
    notes.slices = frames;
    notes.slice_spacing = every(taken->step, native.slice_spacing);
  } else if (notes.channels > 1 || !notes.images) {
    // They are neither, but ImageJ parts channels only if all the counts multiply to that of the pages.
    notes.slices = frames;
  }
}

/// T and Z stay apart while the result is whole time points of the input.
void set_frames(const Contents& result, const TiffMetadata& native, ImageJDescription& notes) {
  const std::int64_t frames = result.shape.frames;
  const std::optional<Stride>& taken = result.changes.frames;
  if (native.is_hyperstack && result.changes.joining == Joining::none && taken && taken->step == 1 &&
      taken->first % native.slices == 0 && frames % native.slices == 0 &&
      taken->first + frames <= native.times * native.slices) {
    notes.times = frames / native.slices;
    notes.slices = native.slices;
    notes.slice_spacing = native.slice_spacing;
    // Slices with only an interval would be read as a film.
    if (notes.times > 1 || notes.slices == 1 || notes.slice_spacing || result.metadata->frame_spacing)
      notes.interval = native.interval;
    return;
  }
  if (native.times > 1 && native.slices > 1 && frames > 1) return set_picked_frames(result, native, notes);
  const std::optional<Spacing>& spacing = result.metadata->frame_spacing;
  const bool are_times = spacing ? is_time(spacing->unit) : native.times > 1 && native.slices == 1;
  (are_times ? notes.times : notes.slices) = frames;
  (are_times ? notes.interval : notes.slice_spacing) = spacing;
}

ImageJDescription imagej_for(const Contents& result, const TiffMetadata& native) {
  ImageJDescription notes{.channels = has_channel_pages(result) ? result.shape.channels : 1,
                          .value_unit = result.metadata->unit,
                          .display = native.display};
  // ImageJ reads pages with other samples rightly only one by one.
  if (notes.channels == result.shape.channels ||
      (result.shape.channels == 3 && result.type == ElementType::u8))
    notes.images = result.shape.frames * notes.channels;
  set_frames(result, native, notes);
  if (const auto size = pixel_size_of(*result.metadata)) {
    notes.col_unit = (*size)[0].unit;
    notes.row_unit = (*size)[1].unit;
  }
  if (result.changes.values != Values::same || result.type != native.type ||
      result.shape.channels != result.changes.original.channels) {
    for (const char* key : {"min", "max"}) notes.display.erase(key);
  }
  // Without a mode, ImageJ shows all channels with one range.
  if (notes.channels > 1) notes.display.try_emplace("mode", "grayscale");
  return notes;
}

StackAxes plain_axes(const Shape& shape) {
  StackAxes axes{{'Y', shape.rows}, {'X', shape.cols}};
  if (shape.frames > 1) axes.insert(axes.begin(), {'I', shape.frames});
  if (shape.channels > 1) axes.push_back({'S', shape.channels});
  return axes;
}

}  // namespace

std::optional<Resolution> resolution_of(const TiffDirectory& page) {
  const double across = page.number(TIFFTAG_XRESOLUTION, 0);
  const double down = page.number(TIFFTAG_YRESOLUTION, across);
  const double unit = page.number(TIFFTAG_RESOLUTIONUNIT, RESUNIT_INCH);
  const auto is_sound = [](double value) { return value > 1e-10 && value < 1e10; };
  if (!is_sound(across) || !is_sound(down)) return std::nullopt;
  return Resolution{
      across, down,
      unit == RESUNIT_INCH || unit == RESUNIT_CENTIMETER ? static_cast<int>(unit) : RESUNIT_NONE};
}

bool take_pixel_size(Resolution resolution, const std::string& col_unit, const std::string& row_unit,
                     Metadata& metadata) {
  if (col_unit.empty() || row_unit.empty()) {
    if (resolution.unit == RESUNIT_NONE || is_placeholder(resolution)) return false;
    const std::string unit = resolution.unit == RESUNIT_INCH ? "inch" : "cm";
    return take_pixel_size(resolution, unit, unit, metadata);
  }
  // Micro-Manager counts per centimetre and names micrometres, and ImageJ allows for that.
  const double scale = resolution.unit == RESUNIT_CENTIMETER && col_unit == "um" ? 1e4 : 1;
  metadata.col_spacing = {scale / resolution.across, col_unit};
  metadata.row_spacing = {scale / resolution.down, row_unit};
  return true;
}

ImageJLabels labels_of(const TiffDirectory& page, std::int64_t channels) {
  ImageJBlocks blocks{.bytes = page.bytes(imagej_blocks_tag), .lengths = {}};
  for (const double length : page.numbers(imagej_lengths_tag))
    blocks.lengths.push_back(length >= 0 && length <= UINT32_MAX ? static_cast<std::int64_t>(length) : -1);
  return parse_labels(blocks, channels);
}

bool has_channel_pages(const Contents& result) {
  const Metadata& metadata = *result.metadata;
  const auto* const native = metadata.native_as<TiffMetadata>();
  if (result.shape.channels == 1) return true;
  if (result.alpha || metadata.colours == Colours::rgb || metadata.colours == Colours::cmyk) return false;
  return (native != nullptr && native->has_channel_planes) || !metadata.channel_names.empty();
}

void describe_pages(const Contents& result, NewDirectory& page) {
  const Metadata& metadata = *result.metadata;
  const std::int64_t samples = has_channel_pages(result) ? 1 : result.shape.channels;
  const std::optional<Alpha>& alpha = result.alpha;
  // Alpha cannot come before a colour.
  const std::int64_t room = alpha ? alpha->channel : samples;
  auto [model, colours] = std::pair(PHOTOMETRIC_MINISBLACK, 1);
  if (metadata.colours == Colours::white_is_zero) {
    model = PHOTOMETRIC_MINISWHITE;
  } else if (metadata.colours == Colours::cmyk && room >= 4) {
    std::tie(model, colours) = std::pair(PHOTOMETRIC_SEPARATED, 4);
  } else if (room >= 3 && (metadata.colours == Colours::rgb ||
                           (metadata.colours == Colours::unstated && (alpha || samples <= 4)))) {
    std::tie(model, colours) = std::pair(PHOTOMETRIC_RGB, 3);
  }
  page.set_shorts(TIFFTAG_PHOTOMETRIC, {model});
  std::vector<std::int64_t> extra(samples - colours, EXTRASAMPLE_UNSPECIFIED);
  if (alpha && alpha->channel >= colours)
    extra.at(alpha->channel - colours) =
        alpha->is_premultiplied ? EXTRASAMPLE_ASSOCALPHA : EXTRASAMPLE_UNASSALPHA;
  if (!extra.empty()) page.set_shorts(TIFFTAG_EXTRASAMPLES, extra);
  if (metadata.orientation != ORIENTATION_TOPLEFT)
    page.set_shorts(TIFFTAG_ORIENTATION, {metadata.orientation});
  if (const std::optional<Resolution> resolution = resolution_for(result)) {
    page.set_rational(TIFFTAG_XRESOLUTION, resolution->across);
    page.set_rational(TIFFTAG_YRESOLUTION, resolution->down);
    page.set_shorts(TIFFTAG_RESOLUTIONUNIT, {resolution->unit});
  }
}

void describe_stack(const Contents& result, NewDirectory& first_page) {
  const Metadata& metadata = *result.metadata;
  const auto* const read = metadata.native_as<TiffMetadata>();
  const TiffMetadata native = read != nullptr ? *read : TiffMetadata{};
  if (!metadata.history.empty()) first_page.set_text(image_history_tag, as_lines(metadata.history));
  const bool has_labels = has_channel_pages(result) && !metadata.channel_names.empty();
  if (has_labels) {
    const ImageJBlocks labels = labels_for(metadata.channel_names, result.shape.frames);
    first_page.set_longs(imagej_lengths_tag, labels.lengths);
    first_page.set_bytes(imagej_blocks_tag, labels.bytes);
  }
  const ImageJDescription notes = imagej_for(result, native);
  const std::optional<Resolution> resolution = resolution_for(result);
  const bool needs_unit = !notes.col_unit.empty() && resolution &&
                          (resolution->unit == RESUNIT_NONE || is_placeholder(*resolution));
  if (native.is_hyperstack || has_labels || needs_unit || metadata.frame_spacing || !metadata.unit.empty()) {
    first_page.set_text(TIFFTAG_IMAGEDESCRIPTION, to_text(notes));
    if (result.doubt == Doubt::frames_or_colours && notes.channels > 1)
      first_page.set_text(TIFFTAG_SOFTWARE, std::string(software_in_doubt));
  } else if (result.doubt == Doubt::none) {
    first_page.set_text(TIFFTAG_IMAGEDESCRIPTION, shaped_text(plain_axes(result.shape)));
  }
}

}  // namespace kopix::io
