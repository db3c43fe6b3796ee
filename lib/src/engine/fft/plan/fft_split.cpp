#include "engine/fft/plan/fft_split.hpp"

#include <algorithm>
#include <limits>

#include "engine/fft/plan/fft_sizes.hpp"

namespace kopix::detail {
namespace {

constexpr double impossible = std::numeric_limits<double>::infinity();
constexpr int max_passes = 4;

/// The cost of a pass, in steps of radix 16 over the same points.
double cost_of(const LineJob& job, const TileTuning& tuning) {
  const int lines = lines_per_tile(job, tuning);
  if (lines == 0) return impossible;
  // A tile of few columns uses only part of each cache line. On an H100, using half costs little, but using a
  // quarter costs more than another pass.
  const double accesses = job.contiguous ? 0 : static_cast<double>(tuning.cache_cells) / lines;
  return tuning.memory_cost + 0.5 * accesses * std::min(accesses, 4.0) +
         std::max(cost_of_steps(job), tuning.hidden_steps);
}

double cost_of(const AxisSplit& split, const TileTuning& tuning) {
  double cost = 0;
  for (const LineJob& job : split.jobs) cost += cost_of(job, tuning);
  // Bluestein's convolution is two transforms, of about twice the length.
  return split.padded > 0 ? 4 * cost : cost;
}

/// The job of one pass, with Bluestein's convolution if the length needs it. It may not fit a tile.
LineJob whole_line(int length, bool contiguous, const TileTuning& tuning) {
  LineJob job{.length = length, .contiguous = contiguous};
  if (rough_part(length) > 1) {
    // The margin is for the cells that pad a line against bank conflicts.
    job.padded = convolution_length(length, tuning.tile_cells - 2 * largest_radix);
    // No tile takes this, so the caller looks for other splits.
    if (job.padded == 0) job.padded = 2 * tuning.tile_cells;
  }
  return job;
}

class Cheapest {
 public:
  explicit Cheapest(const TileTuning& tuning) : m_tuning(tuning) {}

  void offer(const AxisSplit& split) {
    const double cost = cost_of(split, m_tuning);
    if (cost < m_cost) {
      m_cost = cost;
      m_split = split;
    }
  }

  /// Offers each split that follows `start` with a smooth length in one or more passes, and has at least
  /// `least` passes in all.
  void offer_passes(const AxisSplit& start, int length, int least) {
    for (int count = std::max(least - static_cast<int>(start.jobs.size()), 1); count <= max_passes; ++count) {
      AxisSplit split = start;
      for (const int factor : even_factors(length, count, m_tuning.tile_cells)) {
        split.jobs.push_back({.length = factor});
      }
      if (split.jobs.size() > start.jobs.size()) offer(split);
    }
  }

  [[nodiscard]] bool found() const { return m_cost < impossible; }
  [[nodiscard]] const AxisSplit& split() const { return m_split; }

 private:
  TileTuning m_tuning;
  double m_cost = impossible;
  AxisSplit m_split;
};

AxisSplit split_axis(int length, bool real, bool contiguous, const TileTuning& tuning) {
  Cheapest cheapest(tuning);
  if (real && length % 2 == 0) {
    LineJob half = whole_line(length / 2, contiguous, tuning);
    half.packed_real = true;
    // Packing halves the work, which outweighs narrow accesses unless a tile would hold only one column.
    if (lines_per_tile(half, tuning) >= (contiguous ? 1 : 2)) return {{half}};
  }
  cheapest.offer({{whole_line(length, contiguous, tuning)}});
  const auto rough = static_cast<int>(rough_part(length));
  if (rough == 1) {
    cheapest.offer_passes({}, length, 2);
  } else if (rough < length) {
    // The factor that needs Bluestein's method goes first. Its chirp takes the place of the twiddle factors,
    // and only the first pass has none.
    cheapest.offer_passes({{whole_line(rough, false, tuning)}}, length / rough, 2);
  }
  if (!cheapest.found()) {
    const auto padded = static_cast<int>(next_smooth(2 * length - 1));
    cheapest.offer_passes({.jobs = {}, .padded = padded}, padded, 2);
  }
  return cheapest.split();
}

}  // namespace

FftSplit split_fft(int first_length, int second_length, bool real, bool contiguous,
                   const TileTuning& tuning) {
  const auto second_axis = [&](int length) {
    return length == 1 ? AxisSplit{} : split_axis(length, false, !contiguous, tuning);
  };
  const auto cost = [&](const FftSplit& split) {
    return cost_of(split.first, tuning) + cost_of(split.second, tuning);
  };
  FftSplit best{split_axis(first_length, real, contiguous, tuning), second_axis(second_length)};
  if (!contiguous || best.first.jobs.size() > 1 || rough_part(second_length) > 1) return best;

  // The pass along rows can also transform one factor of the columns' length, across several rows. The
  // columns that remain are shorter, so a tile holds more of them side by side.
  FftSplit folded = best;
  for (int rows = 2; rows <= max_folded_rows; ++rows) {
    if (second_length % rows != 0) continue;
    folded.first.jobs[0].rows = rows;
    folded.second = second_axis(second_length / rows);
    if (cost(folded) < cost(best)) best = folded;
  }
  return best;
}

}  // namespace kopix::detail
