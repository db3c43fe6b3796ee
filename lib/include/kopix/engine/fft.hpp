#pragma once

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <string_view>

#include <kopix/detail/planes.hpp>
#include <kopix/engine/fft_worker.hpp>
#include <kopix/engine/launch.hpp>
#include <kopix/planner/integers.hpp>

// One kernel for each precision runs every pass of every transform, by following the pass's steps.

#ifndef KOPIX_FFT_TEAMS
#define KOPIX_FFT_TEAMS 4
#endif
#ifndef KOPIX_FFT_LEAST_DIRECT
#define KOPIX_FFT_LEAST_DIRECT 2
#endif

namespace kopix::detail {

template <class Real, bool Gpu>
struct FftShape {
  static constexpr int point_bytes = 2 * sizeof(Real);
  /// On a GPU, a thread for 16 points of a tile of 32 KiB.
  static constexpr int threads = Gpu ? 2048 / point_bytes : 1;
  static constexpr int teams_per_processor = Gpu ? KOPIX_FFT_TEAMS : 1;
  static constexpr int width = Gpu ? 1 : host_vector_bytes / sizeof(Real);
  static constexpr FftTuning tuning{.tile_cells = 44 * 1024 / point_bytes,
                                    .max_lines = Gpu ? threads : width,
                                    .cache_cells = Gpu ? 128 / point_bytes : width,
                                    .lines_are_lanes = !Gpu};
};

template <class Real, bool Gpu>
struct FftKernel {
  BoundPass<Real> pass;

  template <class Team>
  KOPIX_INLINE void operator()(const Team& team) const {
    // nvcc compiles the host's kernel for the device too, where there are no vectors and it never runs.
    if constexpr (Gpu == compiling_for_device) run(team);
  }

  template <class Team>
  KOPIX_INLINE void run(const Team& team) const {
    const BoundSide<Real>& read = pass.sides[read_side];
    const BoundSide<Real>& write = pass.sides[write_side];
    FftWorker<Real, Team::threads, FftShape<Real, Gpu>::width> worker(pass);
    worker.face(team, read);
    if (pass.clears) {
      worker.clear();
      team.barrier();
    }
    // The load is step -1, and the store follows the last.
    KOPIX_NO_UNROLL
    for (int number = read.direct ? 0 : -1; number < pass.step_count; ++number) {
      const FftStep& step = pass.steps[larger(number, 0)];
      const bool stores = write.direct && number + 1 == pass.step_count;
      if (stores && write.lines_first != read.lines_first) worker.face(team, write);
      if (number < 0 || step.kind == FftStep::Kind::filter) {
        worker.load(pass.sides[number < 0 ? read_side : transfer_side], number >= 0);
      } else if (step.kind == FftStep::Kind::butterflies) {
        worker.butterflies(step, read.direct && number == 0, stores);
      } else {
        worker.untangle(step);
      }
      if (stores) return;
      team.barrier();
    }
    if (write.lines_first != read.lines_first) worker.face(team, write);
    worker.store(write);
  }
};

/// What a pass reads, writes or filters by, and the factor for it.
struct FftOperand {
  const Planes* planes = nullptr;
  double scale = 1;
  bool conjugated = false;
};

/// The plan's tables, in the execution space's memory.
struct FftTableMemory {
  const void* entries;
  const void* factors;
};

template <class Real, bool Gpu>
class FftBinder {
 public:
  FftBinder(const FftPass& pass, const std::array<FftOperand, side_count>& operands)
      : m_pass(pass), m_operands(operands) {
    const PerAxis& extents = operands[write_side].planes->real().extents;
    m_count = static_cast<int>(std::ranges::copy(pass.digits, m_digits.begin()).out - m_digits.begin());
    for (const int axis : {channel_axis, frame_axis}) {
      if (extents[axis] > 1) m_digits[m_count++] = {axis, extents[axis], {1, 1, 1}};
    }
    // Neighbouring lines should be neighbours in memory, on one side at least.
    const auto nearest = [&](const LineDigit& digit) {
      return std::min(distance(digit, read_side), distance(digit, write_side));
    };
    for (auto next = m_digits.begin(), end = next + m_count; next != end; ++next) {
      std::iter_swap(next, std::ranges::min_element(next, end, {}, nearest));
    }
  }

  void bind(BoundPass<Real>& bound, const FftTableMemory& tables) const {
    bound.entries = static_cast<const Entry*>(tables.entries);
    bound.factors = static_cast<const Real*>(tables.factors);
    bound.step_count = static_cast<int>(std::ranges::copy(m_pass.steps, bound.steps).out - bound.steps);
    bound.frequency_step = m_pass.frequency_step;
    bound.line_cells = m_pass.line_cells;
    bound.line_bits = std::countr_zero(static_cast<unsigned>(m_pass.lines));
    for (const FftSide side : {read_side, write_side, transfer_side}) {
      if (m_operands[side].planes != nullptr) bind_side(bound.sides[side], side);
    }
    BoundSide<Real>& read = bound.sides[read_side];
    BoundSide<Real>& write = bound.sides[write_side];
    const auto reaches = [&](const BoundSide<Real>& side, int number) {
      return Gpu && side.whole_points && bound.step_count > 0 &&
             bound.steps[number].kind == FftStep::Kind::butterflies;
    };
    read.direct = reaches(read, 0) && read.real_length == 0 && bound.steps[0].radix >= KOPIX_FFT_LEAST_DIRECT;
    write.direct = reaches(write, bound.step_count - 1) &&
                   !(read.direct && bound.step_count == 1 && read.lines_first != write.lines_first);
    bound.clears = m_pass.padded && !(read.direct && !bound.steps[0].across);
    number_lines(bound.numbering, read.lines_first || write.lines_first);
  }

 private:
  [[nodiscard]] std::uint64_t distance(const LineDigit& digit, FftSide side) const {
    // A broadcast axis counts as the farthest.
    return static_cast<std::uint64_t>(
        std::abs(digit.steps[side] * m_operands[side].planes->real().strides[digit.axis]) - 1);
  }

  void bind_plane(FftPlane& plane, const Region& region, FftSide side) const {
    const FftEnd& end = m_pass.ends[side];
    plane.data = region.data;
    plane.along = end.along * region.strides[m_pass.axis] * (end.packed ? 2 : 1);
    plane.across = end.across * region.strides[other_axis(m_pass.axis)];
    for (int digit = 0; digit < m_count; ++digit) {
      plane.digit_steps[digit] = m_digits[digit].steps[side] * region.strides[m_digits[digit].axis];
    }
  }

  [[nodiscard]] bool has_whole_points(const BoundSide<Real>& side) const {
    const auto even = [](std::int64_t step) { return step % 2 == 0; };
    const FftPlane& real = side.real;
    const FftPlane& imag = side.imag;
    return side.type == element_type_of<Real> && imag.data == static_cast<Real*>(real.data) + 1 &&
           reinterpret_cast<std::uintptr_t>(real.data) % (2 * sizeof(Real)) == 0 && real.along == imag.along &&
           real.across == imag.across && std::ranges::equal(real.digit_steps, imag.digit_steps) &&
           even(real.along) && even(real.across) && std::ranges::all_of(real.digit_steps, even);
  }

  void bind_side(BoundSide<Real>& bound, FftSide side) const {
    const FftEnd& end = m_pass.ends[side];
    const FftOperand& operand = m_operands[side];
    const Region& real = operand.planes->real();
    bind_plane(bound.real, real, side);
    bind_plane(bound.imag, end.packed ? real.sliced(m_pass.axis, 1, 1) : operand.planes->imag(), side);
    if (end.packed) bound.imag.along = bound.real.along;
    bound.points = end.points;
    bound.limit = end.limit;
    bound.real_length = end.real_length;
    bound.real_scale = static_cast<Real>(operand.scale);
    bound.imag_scale = operand.conjugated ? -bound.real_scale : bound.real_scale;
    bound.type = real.type;
    bound.whole_points = has_whole_points(bound);
    bound.lines_first =
        m_count > 0 && distance(m_digits[0], side) < static_cast<std::uint64_t>(std::abs(bound.real.along));
  }

  void number_lines(LineNumbering& numbering, bool aligns) const {
    numbering.rank = m_count;
    for (int digit = 0; digit < m_count; ++digit) {
      std::int64_t count = m_digits[digit].count;
      if (digit == 0) {
        numbering.first_count = static_cast<int>(count);
        if (aligns && count >= 8 * m_pass.lines) count = round_up(count, m_pass.lines);
      }
      numbering.counts[digit] = FastDivisor(count);
      numbering.frequencies[digit] = m_digits[digit].frequency;
      numbering.total *= static_cast<int>(count);
    }
  }

  const FftPass& m_pass;
  const std::array<FftOperand, side_count>& m_operands;
  std::array<LineDigit, max_line_digits> m_digits;
  int m_count = 0;
};

/// The pass has at most max_work_items lines, and max_line_digits with the frames and the channels.
template <class Real, class Exec>
void run_fft_pass(const Exec& exec, std::string_view operation, const FftPass& pass,
                  const std::array<FftOperand, side_count>& operands, const FftTableMemory& tables) {
  using Shape = FftShape<Real, is_gpu<Exec>>;
  FftKernel<Real, is_gpu<Exec>> kernel;
  FftBinder<Real, is_gpu<Exec>>(pass, operands).bind(kernel.pass, tables);
  launch_teams<Shape::threads, Shape::teams_per_processor>(
      exec, {operation, pass.axis == col_axis ? "rows" : "columns"},
      divide_up(kernel.pass.numbering.total, pass.lines), pass.lines * pass.line_cells * Shape::point_bytes, kernel);
}

}  // namespace kopix::detail
