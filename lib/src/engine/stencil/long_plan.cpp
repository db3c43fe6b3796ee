#include "engine/stencil/long_plan.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <functional>
#include <numeric>

#include <kopix/detail/plan/fastest_axis.hpp>
#include <kopix/detail/plan/integers.hpp>

namespace kopix::detail {
namespace {

bool is_box(const std::vector<double>& taps) {
  return std::ssize(taps) > 2 * long_run &&
         std::ranges::adjacent_find(taps, std::not_equal_to{}) == taps.end();
}

/// Lanes that go along a line should fill sectors of 32 bytes, or at least do better than across lines.
bool suits_lanes_along(const Region& region) {
  constexpr std::int64_t sector_bytes = 32;
  return fastest_axis(region) == row_axis ||
         (region.extents[row_axis] > 1 &&
          distance_along(region, row_axis) * size_of(region.type) < sector_bytes);
}

LongPass pass_down_columns(const FilterSpec& spec, bool is_horizontal, std::int64_t part_start) {
  LongPass pass{
      .spec = spec, .is_horizontal = is_horizontal, .is_box = is_box(spec.vertical.taps), .lines = {}};
  const Region& source = spec.sources[0];
  // A box's sums round according to where the tiles lie, so those lie alike in all parts of an image.
  if (pass.is_box) pass.lead = static_cast<int>(positive_remainder(part_start, long_tile));
  pass.loads_along = suits_lanes_along(source);
  pass.stores_along = suits_lanes_along(spec.destination);
  // A walk follows the memory of its first operand.
  pass.source_operand = pass.stores_along ? 0 : 1;
  std::array<Region, 2> firsts;
  firsts.at(pass.source_operand) = source.sliced(row_axis, 0, 1);
  firsts.at(1 - pass.source_operand) = spec.destination.sliced(row_axis, 0, 1);
  pass.lines = make_walk(firsts);
  return pass;
}

/// A dense image with the destination's rows and order of axes, and the source's columns.
Region intermediate_of(const FilterSpec& spec, std::byte* memory) {
  Region image{.data = memory, .type = spec.between, .extents = spec.destination.extents};
  image.extents[col_axis] = spec.sources[0].extents[col_axis];
  std::int64_t stride = 1;
  for (const int axis : axes_by_distance(spec.destination)) {
    image.strides[axis] = stride;
    stride *= image.extents[axis];
  }
  return image;
}

/// Only the first pass changes the order in memory. Its lanes can follow both orders if it filters along the
/// fastest axis of one.
bool starts_horizontally(const FilterSpec& spec) {
  if (spec.vertical.is_identity() || spec.horizontal.is_identity()) return spec.vertical.is_identity();
  // A part of an image may have other fastest axes than the whole, and a box must round alike in both.
  if (is_box(spec.vertical.taps) || is_box(spec.horizontal.taps)) return false;
  const int from = fastest_axis(spec.sources[0]);
  const int to = fastest_axis(spec.destination);
  return from != to && from != row_axis && to != row_axis && (from == col_axis || to == col_axis);
}

}  // namespace

std::vector<LongPass> plan_long_filter(const FilterSpec& spec, const Origin& part_origin,
                                       std::byte* between) {
  const bool turned = starts_horizontally(spec);
  const Origin start = turned ? Origin{part_origin.col, part_origin.row} : part_origin;
  FilterSpec first = turned ? transposed(spec) : spec;
  if (first.horizontal.is_identity()) {
    first.sources[0] =
        first.sources[0].sliced(col_axis, first.horizontal.first, first.destination.extents[col_axis]);
    return {pass_down_columns(first, turned, start.row)};
  }
  FilterSpec second = first;
  first.destination = intermediate_of(first, between);
  first.divisor = 1;
  first.reciprocal_suffices = true;
  second.sources = {first.destination};
  // A column of the constant border skips the first pass, so its value is filtered here.
  second.border_value =
      std::transform_reduce(first.vertical.taps.begin(), first.vertical.taps.end(), 0.0, std::plus{},
                            [&](double tap) { return tap * spec.border_value; });
  return {pass_down_columns(first, turned, start.row),
          pass_down_columns(transposed(second), !turned, start.col)};
}

std::int64_t summed_tiles(std::int64_t box_size) {
  // The earlier kernel reads the image from memory once more, which costs as much as two reads from cache.
  constexpr std::int64_t fewest = 3;
  const std::int64_t tiles = (box_size - 1 - long_tile) / long_tile;
  return tiles < fewest ? 0 : tiles;
}

std::int64_t most_tile_sums(const Shape& source, const FilterOptions& options) {
  const auto along = [&](const Numbers& taps, std::int64_t extent) -> std::int64_t {
    const std::int64_t summed = is_box(taps.values()) ? summed_tiles(std::ssize(taps.values())) : 0;
    if (summed == 0 || source.empty()) return 0;
    const std::int64_t per_line = divide_up(extent, long_tile) + 1 + summed;
    // A box much longer than its lines would take more room than the image, so those lines go in turns.
    constexpr std::int64_t enough_for_a_launch = 1 << 20;
    const std::int64_t room = std::max({per_line, source.elements() / 32, enough_for_a_launch});
    return per_line * std::min(source.elements() / extent, room / per_line);
  };
  return std::max(along(options.vertical, source.rows), along(options.horizontal, source.cols));
}

}  // namespace kopix::detail
