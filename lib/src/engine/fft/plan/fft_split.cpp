#include "engine/fft/plan/fft_split.hpp"

#include <algorithm>
#include <limits>
#include <ranges>
#include <utility>
#include <vector>

#include "engine/fft/plan/fft_cost.hpp"
#include "engine/fft/plan/fft_shape.hpp"
#include "engine/fft/plan/fft_sizes.hpp"

namespace kopix::detail {
namespace {

constexpr double impossible = std::numeric_limits<double>::infinity();
constexpr int max_passes = 4;

/// An axis's passes, and their estimated time.
struct Timed {
  AxisSplit split;
  double time = impossible;
};

Timed timed(const AxisSplit& split, const TileTuning& tuning) {
  double time = 0;
  for (const LineJob& job : split.jobs) {
    const TileShape shape = shape_tile(job, tuning);
    time += shape.lines > 0 ? shape.time : impossible;
  }
  return {split, time};
}

void keep_faster(Timed& best, const Timed& other) {
  if (other.time < best.time) best = other;
}

/// The smooth lengths for Bluestein's convolution that fit a tile, and take about the fewest instructions.
std::vector<int> convolution_lengths(int length, const TileTuning& tuning) {
  // The margin is for the cells that pad a line against bank conflicts.
  const int longest = std::min(tuning.tile_cells - 2 * largest_plain_radix, 3 * length);
  std::vector<std::pair<double, int>> ranked;
  for (int padded = 2 * length - 1; padded <= longest; ++padded) {
    if (rough_part(padded) == 1) ranked.emplace_back(fewest_instructions(padded, tuning), padded);
  }
  std::ranges::sort(ranked);
  constexpr int tried = 4;
  std::vector<int> lengths;
  for (const auto& entry : ranked | std::views::take(tried)) lengths.push_back(entry.second);
  return lengths;
}

/// One pass for the whole job, with Bluestein's convolution if that is needed or faster.
Timed in_one_pass(LineJob job, const TileTuning& tuning) {
  Timed best;
  if (rough_part(job.length, largest_prime) == 1) best = timed({{job}}, tuning);
  // The chirp takes the place of twiddle factors, so it cannot follow an earlier pass.
  if (job.done == 1 && rough_part(job.length, tuning.largest_butterfly) > 1) {
    for (const int padded : convolution_lengths(job.length, tuning)) {
      job.padded = padded;
      keep_faster(best, timed({{job}}, tuning));
    }
  }
  return best;
}

/// Tries each way to follow `start` with passes like `job`, which share its length evenly.
void try_passes(Timed& best, const AxisSplit& start, LineJob job, const TileTuning& tuning) {
  const int length = job.length;
  const int before = static_cast<int>(start.jobs.size());
  const int neighbours = job.neighbours;
  const bool contiguous = std::exchange(job.contiguous, false);
  for (int count = std::max(2 - before, 1);
       count <= max_passes && (before + count) * least_pass_time < best.time; ++count) {
    AxisSplit split = start;
    for (const int factor : even_factors(length, count, tuning.tile_cells)) {
      job.length = factor;
      job.neighbours = contiguous ? length / factor : neighbours;
      split.jobs.push_back(job);
    }
    if (split.jobs.size() > start.jobs.size()) keep_faster(best, timed(split, tuning));
  }
}

/// `job` is the whole axis, as if it took one pass.
Timed split_axis(LineJob job, bool real, const TileTuning& tuning) {
  const int length = job.length;
  if (real && length % 2 == 0) {
    LineJob half = job;
    half.length /= 2;
    half.packed_real = true;
    // Packing halves the work, which outweighs narrow accesses unless a tile would hold only one column.
    Timed packed = in_one_pass(half, tuning);
    if (packed.time < impossible && (job.contiguous || shape_tile(packed.split.jobs[0], tuning).lines > 1))
      return packed;
  }
  job.plain_ends = real;
  Timed best = in_one_pass(job, tuning);
  // Only a single pass can take on a factor of the other axis, and the first of several would scatter its
  // points.
  if (job.contiguous && best.time < impossible && best.split.jobs[0].padded == 0) return best;
  if (rough_part(length, largest_prime) == 1) try_passes(best, {}, job, tuning);
  // The factor that needs Bluestein's method goes first.
  for (const int largest : {largest_prime, tuning.largest_butterfly}) {
    LineJob first = job;
    first.length = static_cast<int>(rough_part(length, largest));
    if (first.length == 1 || first.length == length) continue;
    LineJob rest = job;
    rest.length /= first.length;
    if (std::exchange(first.contiguous, false)) first.neighbours = rest.length;
    if (const Timed start = in_one_pass(first, tuning); start.time < impossible)
      try_passes(best, start.split, rest, tuning);
  }
  if (best.time == impossible && job.done == 1) {
    job.length = static_cast<int>(next_smooth(2 * length - 1));
    job.plain_ends = true;
    try_passes(best, {.jobs = {}, .padded = job.length}, job, tuning);
    // That is two transforms, of about twice the length.
    best.time *= 4;
  }
  return best;
}

}  // namespace

FftSplit split_fft(const FftAxis& first, const FftAxis& second, bool real, const TileTuning& tuning) {
  const auto job_of = [](const FftAxis& axis, int done) {
    return LineJob{.length = axis.length / done,
                   .done = done,
                   .contiguous = axis.contiguous,
                   .neighbours = axis.neighbours};
  };
  const auto second_axis = [&](int done) {
    return done == second.length ? Timed{{}, 0} : split_axis(job_of(second, done), false, tuning);
  };
  const Timed rows = split_axis(job_of(first, 1), real, tuning);
  const Timed columns = second_axis(1);
  FftSplit best{rows.split, columns.split};
  if (!first.contiguous || rows.split.jobs.size() > 1) return best;

  // The pass along rows can also transform one factor of the columns' length, across several rows. The
  // columns that remain are shorter, so a tile holds more of them side by side.
  double least = rows.time + columns.time;
  AxisSplit folded = rows.split;
  for (int count = 2; count <= max_folded_rows; ++count) {
    if (second.length % count != 0) continue;
    folded.jobs[0].rows = count;
    const double time = timed(folded, tuning).time;
    if (time >= least) continue;
    const Timed rest = second_axis(count);
    if (time + rest.time < least) {
      least = time + rest.time;
      best = {folded, rest.split};
    }
  }
  return best;
}

}  // namespace kopix::detail
