#include "reference_windows.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <tuple>

namespace reference {
namespace {

using Values = std::vector<double>;
using kopix::Combination;

Values sorted_numbers(Values values) {
  std::erase_if(values, [](double value) { return std::isnan(value); });
  std::ranges::sort(values);
  return values;
}

double median_of(const Values& given) {
  const Values values = sorted_numbers(given);
  if (values.empty()) return std::nan("");
  // A sum in long double would be rounded twice.
  return std::midpoint(values[(values.size() - 1) / 2], values[values.size() / 2]);
}

long double sum_of(const Values& values) {
  return std::accumulate(values.begin(), values.end(), 0.0L);
}

long double variance_of(const Values& values) {
  const long double mean = sum_of(values) / values.size();
  long double squares = 0;
  for (const double value : values) squares += (value - mean) * (value - mean);
  return squares / values.size();
}

long double spread_of(const Values& values, kopix::Spread spread, bool are_integers) {
  Values distances;
  const double median = median_of(values);
  for (const double value : values) distances.push_back(std::abs(value - median));
  const double robust = std::max(1.4826 * median_of(distances), are_integers ? 1.0 : 0.0);
  return spread == kopix::Spread::mad && robust > 0 ? robust : std::sqrt(variance_of(values));
}

Values clipped(Values values, const kopix::CombineOptions& options, bool are_integers) {
  std::erase_if(values, [](double value) { return std::isinf(value); });
  for (std::int64_t round = 0; round < options.rounds; ++round) {
    Values kept = values;
    std::erase_if(kept, [median = median_of(values),
                         reach = options.sigma * spread_of(values, options.spread, are_integers)](
                            double value) { return std::abs(value - median) > reach; });
    if (!kept.empty()) values = kept;
  }
  return values;
}

/// A sum whose error may be `unit` times that of its terms' sizes.
class WeightedSum {
 public:
  void add(long double weight, double value) {
    if (weight == 0) return;
    m_sum += weight * value;
    m_size += std::abs(value);
  }

  [[nodiscard]] Expected stored_as(ElementType to, long double unit, long double divisor = 1) const {
    const long double error = std::isfinite(m_sum) ? unit * m_size : 0;
    const auto rounded = [&](long double sum) {
      // In two roundings, long double could miss an f64 quotient.
      return stored(unit == 0 ? static_cast<double>(sum) / static_cast<double>(divisor) : sum / divisor, to);
    };
    return {rounded(m_sum - error), rounded(m_sum + error)};
  }

 private:
  long double m_sum = 0;
  long double m_size = 0;
};

/// Sums of integers are exact.
long double summing_error(const Region& source, std::int64_t terms) {
  return is_integer(source.type) ? 0 : 0x1p-53L * static_cast<long double>(terms + 1);
}

Expected interpolated(const Region& source, ElementType to, const Position& at, long double row,
                      long double col, const kopix::ShiftOptions& options) {
  WeightedSum sum;
  for (const long double down : {std::floor(row), std::floor(row) + 1}) {
    for (const long double along : {std::floor(col), std::floor(col) + 1}) {
      const Position near{at.frame, static_cast<std::int64_t>(down), static_cast<std::int64_t>(along),
                          at.channel};
      sum.add((1 - std::abs(down - row)) * (1 - std::abs(along - col)),
              neighbour(source, near, {}, options.border, options.border_value));
    }
  }
  return sum.stored_as(to, working_type(source.type, to) == ElementType::f32 ? 0x6p-24 : 0x6p-53);
}

}  // namespace

Values values_of(const Region& image) {
  Values values;
  for_each_position(image.shape(), [&](const Position& at) { values.push_back(get(image, at)); });
  return values;
}

kopix::Statistics statistics(const Region& source, const std::optional<Region>& mask) {
  kopix::Statistics found;
  Values values;
  for_each_position(source.shape(), [&](const Position& at) {
    const double value = get(source, at);
    if (mask && get(*mask, at) != 0) return;
    if (std::isnan(value)) return void(++found.nan_count);
    if (values.empty() || value < found.min) {
      found.min = value;
      found.min_at = {at.frame, at.row, at.col, at.channel};
    }
    if (values.empty() || value > found.max) {
      found.max = value;
      found.max_at = {at.frame, at.row, at.col, at.channel};
    }
    values.push_back(value);
  });
  found.count = std::ssize(values);
  found.sum = static_cast<double>(sum_of(values));
  found.mean = static_cast<double>(sum_of(values) / values.size());
  found.variance = static_cast<double>(variance_of(values));
  return found;
}

double percentile(Values values, double percent) {
  values = sorted_numbers(std::move(values));
  if (values.empty()) return std::nan("");
  const double place = static_cast<double>(values.size() - 1) * (percent / 100);
  const long double lower = values[static_cast<std::size_t>(place)];
  return static_cast<double>(lower + (values[static_cast<std::size_t>(std::ceil(place))] - lower) *
                                         (place - std::floor(place)));
}

Expected combine(const Region& source, int axis, ElementType to, const kopix::CombineOptions& options,
                 const Position& at) {
  Values values;
  std::array place{at.frame, at.row, at.col, at.channel};
  for (place[axis] = 0; place[axis] < source.extents[axis]; ++place[axis]) {
    values.push_back(get(source, {place[0], place[1], place[2], place[3]}));
  }
  values = sorted_numbers(values);
  if (options.method == Combination::sigma_clip) values = clipped(values, options, is_integer(source.type));
  if (values.empty()) return exactly(stored(options.method == Combination::sum ? 0 : std::nan(""), to));
  if (options.method == Combination::min) return exactly(stored(values.front(), to));
  if (options.method == Combination::max) return exactly(stored(values.back(), to));
  if (options.method == Combination::median) return exactly(stored(median_of(values), to));
  WeightedSum sum;
  for (const double value : values) sum.add(1, value);
  return sum.stored_as(to, summing_error(source, std::ssize(values)),
                       options.method == Combination::sum ? 1 : values.size());
}

Expected median(const Region& source, ElementType to, const kopix::MedianOptions& options,
                std::optional<double> threshold, const Position& at) {
  Values window;
  const kopix::Shape size{options.depth, options.vertical.value_or(options.size),
                          options.horizontal.value_or(options.size)};
  for_each_position(size, [&](const Position& tap) {
    const Position offset{tap.frame - size.frames / 2, tap.row - size.rows / 2, tap.col - size.cols / 2};
    window.push_back(
        neighbour(source, under(at, options.origin), offset, options.border, options.border_value));
  });
  const double centre = window[window.size() / 2];
  const double middle = median_of(window);
  return exactly(stored(threshold && std::abs(centre - middle) <= *threshold ? centre : middle, to));
}

Expected rank_filter(const Region& source, ElementType to, const kopix::RankOptions& options,
                     const Position& at) {
  const std::vector<double>& footprint = options.footprint.values();
  const kopix::Shape size = footprint.empty()
                                ? kopix::Shape{options.depth, options.vertical.value_or(options.size),
                                               options.horizontal.value_or(options.size)}
                                : options.footprint.shape();
  std::vector<double> values;
  std::size_t place = 0;
  for_each_position(size, [&](const Position& in) {
    if (!footprint.empty() && footprint[place++] == 0) return;
    values.push_back(neighbour(source, under(at, options.origin),
                               {in.frame - size.frames / 2, in.row - size.rows / 2, in.col - size.cols / 2},
                               options.border, options.border_value));
  });
  const std::int64_t places = std::ssize(values);
  std::erase_if(values, [](double value) { return std::isnan(value); });
  std::ranges::sort(values);
  return exactly(
      stored(values.empty() ? NAN : values[(2 * options.rank + 1) * std::ssize(values) / (2 * places)], to));
}

std::vector<double> destripe(const Region& source, std::int64_t size, const Position& at) {
  const kopix::Shape shape = source.shape();
  using Placed = std::pair<double, std::int64_t>;
  std::vector<std::vector<Placed>> lines(size);
  for (std::int64_t k = 0; k < size; ++k) {
    for (std::int64_t frame = 0; frame < shape.frames; ++frame)
      lines[k].emplace_back(neighbour(source, {frame, at.row, at.col, at.channel}, {0, 0, k - size / 2},
                                      kopix::Border::reflect, 0),
                            frame);
    std::ranges::sort(lines[k], {}, [](const Placed& one) {
      return std::tuple(std::isnan(one.first), std::isnan(one.first) ? 0 : one.first, one.second);
    });
  }
  std::vector<double> results(shape.frames, NAN);
  for (std::int64_t rank = 0; rank < shape.frames; ++rank) {
    const auto [own, frame] = lines[size / 2][rank];
    if (std::isnan(own)) continue;
    std::vector<double> window;
    for (const std::vector<Placed>& line : lines) {
      if (!std::isnan(line[rank].first)) window.push_back(line[rank].first);
    }
    std::ranges::sort(window);
    const std::size_t middle = window.size() / 2;
    results[frame] = size % 2 == 0 || window.size() % 2 == 1 ? window[middle]
                                                             : window[middle - 1] / 2 + window[middle] / 2;
  }
  return results;
}

Expected repair(const Region& source, const Region& mask, ElementType to, const kopix::RepairOptions& options,
                const Position& at) {
  if (get(mask, at) == 0) return exactly(stored(get(source, at), to));
  for (std::int64_t radius = 1; radius <= options.radius; ++radius) {
    Values good;
    for_each_position({1, 2 * radius + 1, 2 * radius + 1}, [&](const Position& tap) {
      const Position near{at.frame, at.row + tap.row - radius, at.col + tap.col - radius, at.channel};
      if (neighbour(mask, near, {}, kopix::Border::constant, 1) == 0) good.push_back(get(source, near));
    });
    if (!std::isnan(median_of(good))) return exactly(stored(median_of(good), to));
  }
  return exactly(stored(options.fill, to));
}

Expected bin(const Region& source, ElementType to, const kopix::BinOptions& options, const Position& at) {
  const kopix::Shape block{options.depth, options.vertical.value_or(options.factor),
                           options.horizontal.value_or(options.factor)};
  WeightedSum sum;
  for_each_position(block, [&](const Position& tap) {
    sum.add(1, get(source, {at.frame * block.frames + tap.frame, at.row * block.rows + tap.row,
                            at.col * block.cols + tap.col, at.channel}));
  });
  return sum.stored_as(to, summing_error(source, block.elements()), options.sum ? 1 : block.elements());
}

Expected resize(const Region& source, const Region& destination, kopix::Resampling method,
                const Position& at) {
  const auto place = [&](int axis, long double index) {
    return index * source.extents[axis] / destination.extents[axis];
  };
  const long double row = place(1, at.row + 0.5L);
  const long double col = place(2, at.col + 0.5L);
  if (method == kopix::Resampling::nearest) {
    const Position near{at.frame, static_cast<std::int64_t>(row), static_cast<std::int64_t>(col), at.channel};
    return exactly(stored(get(source, near), destination.type));
  }
  if (method == kopix::Resampling::linear) {
    return interpolated(source, destination.type, at, row - 0.5L, col - 0.5L, {kopix::Border::nearest});
  }
  const auto covered = [&](int axis, std::int64_t index, std::int64_t pixel) {
    const long double length = std::min<long double>(place(axis, index + 1), pixel + 1) -
                               std::max<long double>(place(axis, index), pixel);
    return std::max(length, 0.0L) / place(axis, 1);
  };
  const Position first{0, static_cast<std::int64_t>(place(1, at.row)),
                       static_cast<std::int64_t>(place(2, at.col))};
  WeightedSum sum;
  for (std::int64_t down = first.row; down < place(1, at.row + 1); ++down) {
    for (std::int64_t along = first.col; along < place(2, at.col + 1); ++along) {
      sum.add(covered(1, at.row, down) * covered(2, at.col, along),
              get(source, {at.frame, down, along, at.channel}));
    }
  }
  return sum.stored_as(destination.type, 0x6p-53);
}

Expected shift(const Region& source, ElementType to, const kopix::Shift& by,
               const kopix::ShiftOptions& options, const Position& at) {
  return interpolated(source, to, at, at.row - static_cast<long double>(by.row),
                      at.col - static_cast<long double>(by.col), options);
}

}  // namespace reference
