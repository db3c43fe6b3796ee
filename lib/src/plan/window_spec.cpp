#include <kopix/detail/plan/window_spec.hpp>

#include <cstdlib>
#include <utility>

#include <kopix/error.hpp>

namespace kopix::detail {

WindowSpec WindowSpec::swapped(int axis, int other) const {
  WindowSpec spec = *this;
  spec.source = source.swapped(axis, other);
  spec.destination = destination.swapped(axis, other);
  std::swap(spec.size[axis], spec.size[other]);
  std::swap(spec.first[axis], spec.first[other]);
  return spec;
}

WindowSpec WindowSpec::frame_by_frame() const {
  WindowSpec same = *this;
  same.source = source.sliced(frame_axis, first[frame_axis], destination.extents[frame_axis]);
  same.first[frame_axis] = 0;
  return same;
}

WindowSpec WindowSpec::flipped(int axis) const {
  WindowSpec spec = *this;
  spec.source = source.flipped(axis);
  spec.destination = destination.flipped(axis);
  spec.first[axis] = source.extents[axis] - destination.extents[axis] - first[axis] - (size[axis] - 1);
  return spec;
}

WindowSpec make_window_spec(std::string_view operation, const NamedRegion& source, const Region& destination,
                            const PerAxis& size, const Surroundings& surroundings, Centre centre,
                            InPlace in_place) {
  check_border(operation, surroundings.border);
  check_destination(operation, destination);
  const Origin origin = surroundings.origin.value_or(Origin{});
  WindowSpec spec{.operation = operation,
                  .source = match_volume_source(operation, source.name, source.region, destination,
                                                surroundings.origin, in_place),
                  .destination = destination,
                  .size = size,
                  .first = {origin.frame, origin.row, origin.col, 0},
                  .border = surroundings.border,
                  .border_value = surroundings.border == Border::constant ? surroundings.border_value : 0};
  check_window_extents(operation, spec.source.shape());
  for (int axis = 0; axis < axis_count; ++axis)
    spec.first[axis] -= (centre == Centre::plain ? size[axis] : size[axis] - 1) / 2;
  return spec;
}

bool prefers_transposed(const Region& image) {
  return image.extents[col_axis] > 1 && image.strides[row_axis] != 0 &&
         std::abs(image.strides[row_axis]) < std::abs(image.strides[col_axis]);
}

void check_holds_border(const WindowSpec& spec, ElementType type) {
  const double value = spec.border_value;
  if (!is_integer(type)) return check_no_overflow(spec.operation, "border_value", value, type);
  if (!holds_exactly(type, value))
    fail(spec.operation, "border_value is ", value, ", which a source of ", type, " cannot hold");
}

}  // namespace kopix::detail
