#include <kopix/detail/plan/checks.hpp>

#include <algorithm>
#include <cmath>
#include <limits>

#include <kopix/error.hpp>

#include "plan/overlap.hpp"

namespace kopix::detail {
namespace {

[[noreturn]] void fail_on_shapes(std::string_view operation, std::string_view source_name,
                                 const Region& source, const Region& destination) {
  fail(operation, source_name, " is ", source.shape(), " but destination is ", destination.shape(),
       " (frames x rows x columns x channels)");
}

void check_origin(std::string_view operation, const Origin& origin, const Shape& source,
                  const Shape& destination) {
  if (origin.row < 0 || origin.col < 0 || origin.row > source.rows - destination.rows ||
      origin.col > source.cols - destination.cols) {
    fail(operation, "a destination of ", destination.rows, "x", destination.cols, " at origin (", origin.row,
         ", ", origin.col, ") does not lie within the source of ", source.rows, "x", source.cols);
  }
  if (origin.frame < 0 || origin.frame > source.frames - destination.frames) {
    fail(operation, "a destination of ", destination.frames, " frames from frame ", origin.frame,
         " does not lie within the source's ", source.frames);
  }
}

}  // namespace

void check_destination(std::string_view operation, const Region& destination) {
  if (overlaps_itself(destination)) {
    fail(operation, "the ", destination.shape(),
         " destination names some elements twice; is it a broadcast view?");
  }
}

void check_overlap(std::string_view operation, std::string_view source_name, const Region& source,
                   const Region& destination, InPlace in_place) {
  if (in_place == InPlace::allowed && coincide(source, destination)) return;
  if (overlap(source, destination)) {
    fail(operation, "destination (", destination.shape(), ") overlaps ", source_name, " (", source.shape(),
         "); ",
         in_place == InPlace::allowed ? "they must be the same view or disjoint"
                                      : "this operation cannot run in place");
  }
}

Region match_frames_and_channels(std::string_view operation, std::string_view source_name,
                                 const Region& source, const Region& destination) {
  Shape shape = destination.shape();
  shape.rows = source.extents[row_axis];
  shape.cols = source.extents[col_axis];
  for (const int axis : {frame_axis, channel_axis}) {
    if (source.extents[axis] != destination.extents[axis] && source.extents[axis] != 1) {
      fail_on_shapes(operation, source_name, source, destination);
    }
  }
  return broadcast(source, shape);
}

Region match_shape(std::string_view operation, std::string_view source_name, const Region& source,
                   const Region& destination) {
  if (source.extents == destination.extents) return source;
  const Region matched = match_frames_and_channels(operation, source_name, source, destination);
  if (matched.extents != destination.extents) fail_on_shapes(operation, source_name, source, destination);
  return matched;
}

Region match_pixels(std::string_view operation, const Region& source, const Region& destination) {
  Shape shape = destination.shape();
  shape.channels = source.extents[channel_axis];
  if (source.extents[row_axis] != shape.rows || source.extents[col_axis] != shape.cols ||
      (source.extents[frame_axis] != shape.frames && source.extents[frame_axis] != 1)) {
    fail_on_shapes(operation, "source", source, destination);
  }
  return broadcast(source, shape);
}

Region match_volume_source(std::string_view operation, std::string_view source_name, const Region& source,
                           const Region& destination, const std::optional<Origin>& origin, InPlace in_place) {
  Region covering = destination;
  if (origin && source.extents[frame_axis] > destination.extents[frame_axis])
    covering.extents[frame_axis] = source.extents[frame_axis];
  const Region matched =
      (origin ? match_frames_and_channels : match_shape)(operation, source_name, source, covering);
  check_origin(operation, origin.value_or(Origin{}), matched.shape(), destination.shape());
  check_overlap(operation, source_name, matched, destination, in_place);
  return matched;
}

Region match_window_source(std::string_view operation, std::string_view source_name, const Region& source,
                           const Region& destination, const std::optional<Origin>& origin) {
  return match_volume_source(operation, source_name, source, destination, origin)
      .sliced(frame_axis, origin.value_or(Origin{}).frame, destination.extents[frame_axis]);
}

void check_border(std::string_view operation, Border border) {
  if (border > Border::constant)
    fail(operation, "the border ", static_cast<int>(border), " is none of kopix::Border's values");
}

void check_window_extents(std::string_view operation, const Shape& shape, std::string_view name) {
  if (std::max({shape.frames, shape.rows, shape.cols}) > max_window_extent)
    fail(operation, name, " is ", shape, ", but may have at most 2^28 frames, rows or columns");
}

void check_fits_plan(std::string_view operation, std::string_view name, const Shape& shape,
                     const Shape& planned) {
  if (shape.frames > planned.frames ||
      shape != Shape{shape.frames, planned.rows, planned.cols, planned.channels})
    fail(operation, name, " is ", shape, ", but the plan needs ", planned, ", or fewer frames");
}

void check_plan_type(std::string_view operation, std::string_view name, ElementType type,
                     ElementType working) {
  if (working_type(type, working) != working)
    fail(operation, "the plan works in f32, but ", name, " holds ", type, ", which needs f64");
}

void check_same_type(std::string_view operation, const Region& source, const Region& destination) {
  if (source.type != destination.type) {
    fail(operation, "source holds ", source.type, " but destination holds ", destination.type,
         "; use kopix::convert");
  }
}

void check_finite(std::string_view operation, std::string_view name, double value, ElementType working) {
  const double largest =
      working == ElementType::f32 ? std::numeric_limits<float>::max() : std::numeric_limits<double>::max();
  if (std::isnan(value) || std::abs(value) > largest) {
    fail(operation, name, " is ", value, ", but must be finite in ", working);
  }
}

void check_no_overflow(std::string_view operation, std::string_view name, double value, ElementType working) {
  if (std::isfinite(value)) check_finite(operation, name, value, working);
}

bool holds_exactly(ElementType type, double value) {
  if (!std::isfinite(value)) return !is_integer(type);
  return with_type(type, [&]<class T>(T /*zero*/) {
    using Limits = std::numeric_limits<T>;
    return value >= Limits::lowest() && value <= Limits::max() && static_cast<T>(value) == value;
  });
}

}  // namespace kopix::detail
