#include "reference_neighbourhoods.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <vector>

namespace reference {
namespace {

using kopix::Shape;

/// A sum, and that of its terms' sizes.
struct Sum {
  long double value = 0;
  long double size = 0;

  void add(long double weight, long double pixel) {
    if (weight == 0) return;
    value += weight * pixel;
    size += std::abs(weight * pixel);
  }
};

long double rounding_of(const Region& source, ElementType to) {
  return working_type(source.type, to) == ElementType::f32 ? 0x1p-24 : 0x1p-53;
}

Expected within(long double value, long double error, ElementType to) {
  if (!std::isfinite(value)) return exactly(stored(value, to));
  return {stored(value - error, to), stored(value + error, to)};
}

/// Visits the places of a window in order, each as its offset from the pixel.
template <class Visitor>
void for_each_offset(const Shape& window, bool turned, const Visitor& visit) {
  const std::int64_t sign = turned ? -1 : 1;
  for_each_position(window, [&](const Position& place) {
    visit(Position{sign * (place.frame - window.frames / 2), sign * (place.row - window.rows / 2),
                   sign * (place.col - window.cols / 2)});
  });
}

/// Over the 3 x 3 or 3 x 3 x 3 neighbours. `weight_of` gets the offsets along the three axes.
template <class WeightOf>
Sum weighted_neighbours(const Region& source, const kopix::DerivativeOptions& options, const Position& at,
                        const WeightOf& weight_of) {
  Sum sum;
  for_each_offset({options.volume ? 3 : 1, 3, 3}, false, [&](const Position& offset) {
    sum.add(weight_of(std::array{offset.frame, offset.row, offset.col}),
            neighbour(source, under(at, options.origin), offset, options.border, options.border_value));
  });
  return sum;
}

long double cubic_b_spline(long double x) {
  const auto cube = [](long double base) { return base > 0 ? base * base * base : 0; };
  return (cube(2 - std::abs(x)) - 4 * cube(1 - std::abs(x))) / 6;
}

/// The cubic spline that is 1 at 0, and 0 at every other whole number.
long double cardinal_spline(long double x) {
  constexpr long double root = std::numbers::sqrt3_v<long double>;
  long double sum = 0;
  for (std::int64_t knot = std::llrint(x) - 2; knot <= std::llrint(x) + 2; ++knot)
    sum += root * std::pow(root - 2, std::abs(knot)) * cubic_b_spline(x - knot);
  return sum;
}

struct Share {
  std::optional<std::int64_t> pixel;
  long double weight;
};

/// The pixels along one axis that make the value at a position.
std::vector<Share> shares_at(long double position, std::int64_t extent, const kopix::WarpOptions& options) {
  if (options.order == 0)
    return {{inside(std::llrint(std::floor(position + 0.5L)), extent, options.border), 1}};
  // Further out, the cardinal spline is below the rounding of f64.
  const std::int64_t reach = options.order == 1 ? 1 : 31;
  const std::int64_t before = std::llrint(std::floor(position));
  std::vector<Share> shares;
  for (std::int64_t pixel = before + 1 - reach; pixel <= before + reach; ++pixel) {
    const long double distance = std::abs(position - pixel);
    shares.push_back({inside(pixel, extent, options.border),
                      options.order == 1 ? 1 - distance : cardinal_spline(distance)});
  }
  return shares;
}

}  // namespace

Expected correlate(const Region& source, ElementType to, const kopix::KernelOptions& options, bool turned,
                   const Position& at) {
  const auto is_whole = [](double value) { return value == std::floor(value); };
  const std::vector<double>& weights = options.weights.values();
  Sum sum;
  auto weight = weights.begin();
  for_each_offset(options.weights.shape(), turned, [&](const Position& offset) {
    sum.add(*weight++,
            neighbour(source, under(at, options.origin), offset, options.border, options.border_value));
  });
  const bool is_exact = is_integer(source.type) && std::ranges::all_of(weights, is_whole) &&
                        (options.border != kopix::Border::constant || is_whole(options.border_value));
  return within(sum.value, is_exact ? 0 : (weights.size() + 2) * rounding_of(source, to) * sum.size, to);
}

Expected gradient(const Region& source, ElementType to, const kopix::DerivativeOptions& options,
                  const Position& at) {
  long double squares = 0;
  long double size = 0;
  const int first_axis = options.volume ? 0 : 1;
  for (int axis = first_axis; axis < 3; ++axis) {
    const Sum sobel = weighted_neighbours(source, options, at, [&](const auto& offset) {
      std::int64_t weight = 1;
      for (int other = first_axis; other < 3; ++other)
        weight *= other == axis ? offset.at(other) : 2 - std::abs(offset.at(other));
      return weight;
    });
    squares += sobel.value * sobel.value;
    size += sobel.size;
  }
  return within(std::sqrt(squares), 8 * rounding_of(source, to) * size, to);
}

Expected laplace(const Region& source, ElementType to, const kopix::DerivativeOptions& options,
                 const Position& at) {
  const Sum sum = weighted_neighbours(source, options, at, [&](const auto& offset) {
    const auto zeros = std::ranges::count(offset, 0);
    if (zeros == 3) return options.volume ? -6 : -4;
    return zeros == 2 ? 1 : 0;
  });
  return within(sum.value, 4 * rounding_of(source, to) * sum.size, to);
}

double extreme(const Region& source, const kopix::MorphologyOptions& options, bool greatest,
               const Position& at) {
  const std::vector<double>& footprint = options.footprint.values();
  const Shape box{options.depth, options.vertical.value_or(options.size),
                  options.horizontal.value_or(options.size)};
  const double constant =
      std::isnan(options.border_value) ? options.border_value : stored(options.border_value, source.type);
  double found = std::nan("");
  std::size_t place = 0;
  for_each_offset(footprint.empty() ? box : options.footprint.shape(), greatest, [&](const Position& offset) {
    if (!footprint.empty() && footprint[place++] == 0) return;
    const double value = neighbour(source, under(at, options.origin), offset, options.border, constant);
    found = greatest ? std::fmax(found, value) : std::fmin(found, value);
  });
  return found;
}

Expected sample(const Region& source, ElementType to, const kopix::WarpOptions& options, long double row,
                long double col, const Position& at) {
  const bool is_near = std::abs(row) < kopix::max_warp_position && std::abs(col) < kopix::max_warp_position;
  if (!is_near)
    return exactly(
        stored(options.border == kopix::Border::constant ? options.border_value : std::nan(""), to));
  const std::vector<Share> cols = shares_at(col, source.extents[2], options);
  Sum sum;
  double largest = 0;
  for (const Share& down : shares_at(row, source.extents[1], options)) {
    for (const Share& along : cols) {
      double value = options.border_value;
      if (const std::optional from_row = down.pixel, from_col = along.pixel; from_row && from_col)
        value = get(source, {at.frame, *from_row, *from_col, at.channel});
      sum.add(down.weight * along.weight, value);
      if (std::isfinite(value)) largest = std::max(largest, std::abs(value));
    }
  }
  constexpr std::array roundings_by_order{0, 16, 0, 64};
  return within(sum.value, roundings_by_order.at(options.order) * rounding_of(source, to) * largest, to);
}

Expected warp(const Region& source, ElementType to, const kopix::AffineMap& map,
              const kopix::WarpOptions& options, const Position& at) {
  const auto position = [&](int axis) {
    return static_cast<long double>(map.matrix[axis][0]) * at.row +
           static_cast<long double>(map.matrix[axis][1]) * at.col + map.offset[axis];
  };
  return sample(source, to, options, position(0), position(1), at);
}

}  // namespace reference
