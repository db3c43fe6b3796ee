#include "engine/fft/plan/fft_schedule.hpp"

#include <algorithm>
#include <cstdlib>
#include <ranges>
#include <utility>

#include <kopix/detail/plan/integers.hpp>

#include "engine/fft/plan/fft_split.hpp"

namespace kopix::detail {
namespace {

using Passes = std::vector<FftPass>;

LineDigit in_place(int axis, std::int64_t count, std::int64_t step, int frequency = 0) {
  return {axis, count, {step, step, step}, frequency};
}

int length_of(const std::vector<LineJob>& jobs) {
  int length = 1;
  for (const LineJob& job : jobs) length *= job.length;
  return length;
}

/// One digit for each job, in reversed order on the two sides: the first job's is the most significant when
/// read, and the least significant when written, where its step is `below`.
std::vector<LineDigit> reversing_digits(int axis, const std::vector<LineJob>& jobs, std::int64_t below) {
  std::vector<LineDigit> digits;
  std::int64_t read = length_of(jobs);
  for (const LineJob& job : jobs) {
    read /= job.length;
    digits.push_back({axis, job.length, {read, below, 0}});
    below *= job.length;
  }
  return digits;
}

FftPass transposed(FftPass pass) {
  std::swap(pass.ends[read_side], pass.ends[write_side]);
  for (LineDigit& digit : pass.digits) std::swap(digit.steps[read_side], digit.steps[write_side]);
  pass.steps = transposed(std::move(pass.steps));
  return pass;
}

Passes transposed(const Passes& passes) {
  Passes back;
  for (const FftPass& pass : passes | std::views::reverse) back.push_back(transposed(pass));
  return back;
}

/// The passes and then their transposes, with the two in the middle joined into one. If `filters`, a
/// filtering step goes between those two. Otherwise the last step multiplies by Bluestein's kernel, and
/// serves both directions.
Passes there_and_back(Passes passes, bool filters) {
  const Passes back = transposed(passes);
  FftPass& middle = passes.back();
  middle.ends[transfer_side] = std::exchange(middle.ends[write_side], middle.ends[read_side]);
  for (LineDigit& digit : middle.digits) {
    digit.steps[transfer_side] = std::exchange(digit.steps[write_side], digit.steps[read_side]);
  }
  if (filters)
    middle.steps.push_back({.kind = FftStep::Kind::filter, .entries = middle.ends[transfer_side].points});
  middle.steps.insert(middle.steps.end(), back[0].steps.begin() + (filters ? 0 : 1), back[0].steps.end());
  passes.insert(passes.end(), back.begin() + 1, back.end());
  return passes;
}

class Scheduler {
 public:
  Scheduler(const TileTuning& tuning, FftTables& tables) : m_tuning(tuning), m_tables(tables) {}

  /// The passes of one axis, of which the first also reverses the order of the digits.
  Passes reordering(int axis, int length, const AxisSplit& split) {
    Passes passes = in_order(axis, split.jobs, 1);
    FftPass& first = passes.front();
    first.digits = reversing_digits(axis, split.jobs, 1);
    first.ends[read_side].along = first.digits.front().steps[read_side];
    first.digits.erase(first.digits.begin());
    return split.padded > 0 ? convolving(std::move(passes), length, split.padded) : passes;
  }

  /// The passes of an axis whose digits are already reversed. `done` is the product of the factors that
  /// earlier passes have transformed.
  Passes in_order(int axis, const std::vector<LineJob>& jobs, int done) {
    const std::int64_t length = std::int64_t{done} * length_of(jobs);
    Passes passes;
    for (LineJob job : jobs) {
      job.done = done;
      TilePlan tile = plan_tile(job, m_tuning, m_tables);
      const int limit = job.padded > 0 ? job.length : no_limit;
      const FftEnd read{.points = tile.inputs, .along = done, .limit = limit, .packed = job.packed_real};
      const FftEnd write{.points = tile.outputs, .along = done, .limit = job.packed_real ? no_limit : limit};
      const int next = done * job.length;
      passes.push_back({.axis = axis,
                        .ends = {read, write, write},
                        .digits = {in_place(axis, done, 1, 1), in_place(axis, length / next, next)},
                        .frequency_step = done,
                        .steps = std::move(tile.steps),
                        .small_factors = tile.small_factors,
                        .lines = tile.lines,
                        .threads = tile.threads,
                        .line_cells = tile.line_cells,
                        .padded = job.padded > 0,
                        .fits_staged = tile.fits_staged});
      done = next;
    }
    return passes;
  }

 private:
  /// Makes Bluestein's transform of `length` points from the passes of the padded length.
  Passes convolving(Passes passes, int length, int padded) {
    for (FftPass& pass : passes) pass.ends[read_side].buffer = pass.ends[write_side].buffer = FftBuffer::wide;
    // The chirp and the limit depend on a point's index. So in the first pass, a line's frequency is made to
    // hold the index of its first point.
    FftPass& first = passes.front();
    for (LineDigit& digit : first.digits) digit.frequency = static_cast<int>(digit.steps[read_side]);
    first.ends[read_side].buffer = FftBuffer::home;
    first.ends[read_side].limit = length;
    FftStep& chirped = first.steps.front();
    chirped.by_line = chirped.chirps = true;
    chirped.frequency_step = first.frequency_step = static_cast<int>(first.ends[read_side].along);
    chirped.twiddles = m_tables.add({FactorTable::Kind::chirp, padded, chirped.radix, length});
    FftStep& middle = passes.back().steps.back();
    middle.product = Product::kernel;
    middle.kernel = m_tables.add({FactorTable::Kind::kernel, padded, middle.radix, length});
    return there_and_back(std::move(passes), false);
  }

  TileTuning m_tuning;
  FftTables& m_tables;
};

/// The strides of a buffer whose lines along `contiguous` start a multiple of `alignment` apart.
PerAxis buffer_strides(const PerAxis& extents, int contiguous, int alignment) {
  PerAxis strides{};
  strides[contiguous] = 1;
  strides[other_axis(contiguous)] = round_up(extents[contiguous], alignment);
  strides[channel_axis] = strides[other_axis(contiguous)] * extents[other_axis(contiguous)];
  strides[frame_axis] = strides[channel_axis] * extents[channel_axis];
  return strides;
}

void lay_out_buffers(FftSchedule& schedule, const FftProblem& problem, const FftSplit& split,
                     std::int64_t spectrum_length, const TileTuning& tuning) {
  const int first = problem.first_axis;
  const int contiguous = problem.contiguous_axis == frame_axis ? first : problem.contiguous_axis;
  const auto uses_home = [](const FftPass& pass) { return pass.ends[write_side].buffer == FftBuffer::home; };
  if (std::ranges::any_of(schedule.forward, uses_home)) {
    PerAxis extents = problem.extents;
    // A real line that takes several passes is transformed as a complex one, and needs its full length until
    // the last.
    if (split.first.jobs.size() == 1 || split.first.padded > 0) extents[first] = spectrum_length;
    // A host aligns the lines to its vectors, if that takes no more room than the signal has, which half a
    // spectrum usually allows. A GPU does better without gaps. Its tiles then run on from one row to the
    // next, so that none is nearly empty, and they cover whole sectors of a dense destination too.
    const bool aligns = tuning.lines_are_lanes &&
                        round_up(extents[contiguous], tuning.cache_cells) <= problem.extents[contiguous];
    schedule.home_strides = buffer_strides(extents, contiguous, aligns ? tuning.cache_cells : 1);
  }
  PerAxis wide = problem.extents;
  if (split.first.padded > 0) {
    wide[first] = split.first.padded;
    schedule.wide_strides[first] = buffer_strides(wide, contiguous, 1);
  }
  if (split.second.padded > 0) {
    wide[first] = spectrum_length;
    wide[other_axis(first)] = split.second.padded;
    schedule.wide_strides[other_axis(first)] = buffer_strides(wide, contiguous, 1);
  }
}

}  // namespace

FftSchedule plan_fft(const FftProblem& problem, const TileTuning& tuning, FftTables& tables) {
  const int first = problem.first_axis;
  const int second = other_axis(first);
  const auto length = static_cast<int>(problem.extents[first]);
  const int spectrum_length = problem.real ? length / 2 + 1 : length;
  const std::int64_t lines = problem.extents[second];
  const auto axis_of = [&](int axis, std::int64_t points, std::int64_t across) {
    // Only the alignment of neighbouring lines matters, so a remainder stands for their number.
    const std::int64_t neighbours =
        problem.contiguous_axis == frame_axis ? problem.extents[frame_axis] : across;
    return FftAxis{static_cast<int>(points), problem.contiguous_axis == axis,
                   static_cast<int>(neighbours % tuning.cache_cells)};
  };
  const FftSplit split =
      split_fft(axis_of(first, length, lines),
                axis_of(second, problem.both_axes ? lines : 1, spectrum_length), problem.real, tuning);
  const int folded = split.first.jobs.front().rows;
  const bool reorders_second = problem.both_axes && split.second.padded == 0;

  Scheduler scheduler(tuning, tables);
  Passes passes = scheduler.reordering(first, length, split.first);
  if (problem.real && !split.first.jobs.front().packed_real) {
    passes.back().ends[write_side].limit = spectrum_length;
    passes.back().ends[write_side].real_length = length;
    passes.back().ends[write_side].real_ends = folded == 1;
  }
  for (FftPass& pass : passes) {
    if (reorders_second && &pass == &passes.front()) {
      std::ranges::copy(reversing_digits(second, split.second.jobs, folded), std::back_inserter(pass.digits));
      pass.ends[read_side].across = lines / folded;
    } else {
      pass.digits.push_back(in_place(second, lines, 1));
    }
  }
  if (!split.second.jobs.empty()) {
    for (FftPass& pass : reorders_second
                             ? scheduler.in_order(second, split.second.jobs, folded)
                             : scheduler.reordering(second, static_cast<int>(lines), split.second)) {
      pass.digits.push_back(in_place(first, spectrum_length, 1));
      passes.push_back(std::move(pass));
    }
  }
  passes.front().ends[read_side].buffer = passes.back().ends[write_side].buffer = FftBuffer::caller;
  for (FftPass& pass : passes)
    std::erase_if(pass.digits, [](const LineDigit& digit) { return digit.count == 1; });

  FftSchedule schedule{.contiguous_axis = problem.contiguous_axis,
                       .forward = passes,
                       .backward = transposed(passes),
                       .filter = there_and_back(passes, true)};
  lay_out_buffers(schedule, problem, split, spectrum_length, tuning);
  return schedule;
}

}  // namespace kopix::detail
