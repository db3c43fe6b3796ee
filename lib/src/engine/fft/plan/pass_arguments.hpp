#pragma once

#include <algorithm>
#include <array>
#include <cstdlib>

#include <kopix/detail/plan/integers.hpp>
#include <kopix/detail/planes.hpp>

#include "engine/fft/fft_lines.hpp"
#include "engine/fft/supported_radices.hpp"

// Makes a kernel's arguments from a planned pass and the views of one call. Only now are the strides, types
// and alignment known.

namespace kopix::detail {

/// What a pass reads, writes or filters by, and the factor that scales it.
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

using BoundSteps = FftStep[max_bound_steps];

template <class Real, bool Gpu>
class PassArguments {
 public:
  PassArguments(const FftPass& pass, const std::array<FftOperand, side_count>& operands)
      : m_pass(pass), m_operands(operands) {
    const PerAxis& extents = operands[write_side].planes->real().extents;
    m_count = static_cast<int>(std::ranges::copy(pass.digits, m_digits.begin()).out - m_digits.begin());
    for (const int axis : {channel_axis, frame_axis}) {
      if (extents[axis] > 1) m_digits[m_count++] = {axis, extents[axis], {1, 1, 1}};
    }
    order_digits();
  }

  [[nodiscard]] std::int64_t line_count() const {
    std::int64_t lines = 1;
    for (int digit = 0; digit < m_count; ++digit) lines *= m_digits[digit].count;
    return lines;
  }

  /// Fills in `bound` and `steps`, and returns whether the staged kernel can run them. `tile_lines` must not
  /// exceed the planned number of lines.
  bool bind(BoundPass<Real>& bound, BoundSteps& steps, const FftTableMemory& tables, int tile_lines) const {
    bound.entries = static_cast<const Entry*>(tables.entries);
    bound.factors = static_cast<const Real*>(tables.factors);
    bound.frequency_step = m_pass.frequency_step;
    bound.line_cells = m_pass.line_cells;
    bound.lines = FastDivisor(tile_lines);
    bound.threads = m_pass.threads;
    bound.slots = FastDivisor(Gpu ? bound.threads / tile_lines : 1);
    for (const FftSide side : {read_side, write_side, transfer_side}) {
      if (m_operands[side].planes != nullptr) bind_side(bound.sides[side], side);
    }
    // Tiles that start at a multiple of their width use whole cache lines, but only if all points do.
    const auto can_align = [&](const BoundSide<Real>& side) {
      return side.lines_first && (!Gpu || side.real.along % (tile_lines * 2 * size_of(side.type)) == 0);
    };
    const bool aligns = can_align(bound.sides[read_side]) || can_align(bound.sides[write_side]);
    number_lines(bound.numbering, aligns ? tile_lines : 1);
    bound.reassigns_threads = bound.sides[read_side].lines_first != bound.sides[write_side].lines_first;
    list_arithmetic(bound, steps);
    return connect_to_memory(bound, steps);
  }

 private:
  using Kind = FftStep::Kind;

  /// Sorts the digits by stride, so that the lines of a tile are neighbours in memory on each side where a
  /// line's own points are not.
  void order_digits() {
    const std::span<LineDigit> digits(m_digits.data(), m_count);
    const auto nearest_on = [&](FftSide side) {
      return std::ranges::min_element(digits, {},
                                      [&](const LineDigit& digit) { return distance(digit, side); });
    };
    for (const FftSide side : {read_side, write_side}) {
      m_lines_first[side] = m_count > 0 && distance(*nearest_on(side), side) <= distance_along(side);
    }
    const auto nearest = [&](const LineDigit& digit) {
      if (m_lines_first[read_side] == m_lines_first[write_side])
        return std::min(distance(digit, read_side), distance(digit, write_side));
      return distance(digit, m_lines_first[read_side] ? read_side : write_side);
    };
    for (auto next = digits.begin(); next != digits.end(); ++next) {
      std::iter_swap(next, std::ranges::min_element(next, digits.end(), {}, nearest));
    }
    if (m_lines_first[read_side] && m_lines_first[write_side] &&
        nearest_on(read_side) != nearest_on(write_side))
      share_tile(nearest_on(write_side) - digits.begin(), nearest_on(read_side) - digits.begin());
  }

  /// Where the two sides have different nearest digits, a tile takes a few values of each. That splits one of
  /// them in two, with the other between its halves.
  void share_tile(int one, int other) {
    if (m_count == max_line_digits) return;
    for (int few = std::min(m_pass.lines / 2, 4); few > 1; --few) {
      if (m_digits[one].count % few != 0) std::swap(one, other);
      if (m_digits[one].count % few != 0) continue;
      LineDigit low = m_digits[one];
      LineDigit& high = m_digits[one];
      low.count = few;
      high.count /= few;
      high.frequency *= few;
      for (std::int64_t& step : high.steps) step *= few;
      std::rotate(m_digits.begin(), m_digits.begin() + other, m_digits.begin() + other + 1);
      std::shift_right(m_digits.begin(), m_digits.begin() + ++m_count, 1);
      m_digits[0] = low;
      return;
    }
  }

  /// Copies the planned steps. Where it can, it fuses a filtering step and its two neighbours into one.
  void list_arithmetic(BoundPass<Real>& bound, BoundSteps& listed) const {
    const std::vector<FftStep>& steps = m_pass.steps;
    bound.step_count = 0;
    for (std::size_t number = 0; number < steps.size(); ++number) {
      if (steps[number].kind == Kind::filter && number > 0 &&
          can_fuse_filter(bound.sides[transfer_side], steps[number - 1])) {
        listed[bound.step_count - 1].product = Product::transfer;
        ++number;
      } else {
        listed[bound.step_count++] = steps[number];
      }
    }
  }

  /// Lets the first step read memory and the last write it, and adds steps that load and store where they
  /// cannot. Returns whether the staged kernel can run the result.
  bool connect_to_memory(BoundPass<Real>& bound, BoundSteps& steps) const {
    int& count = bound.step_count;
    LegStorage from = count == 0 ? LegStorage::scratch : input_of(steps[0], bound.sides[read_side]);
    const LegStorage to =
        count == 0 ? LegStorage::scratch : output_of(steps[count - 1], bound.sides[write_side]);
    const auto unlimited = [](const BoundSide<Real>& side) { return side.limit == no_limit; };
    const bool staged = from != LegStorage::scratch && to != LegStorage::scratch && !m_pass.padded &&
                        m_pass.fits_staged && std::ranges::all_of(bound.sides, unlimited) &&
                        can_be_staged(std::span(steps).first(count));
    if (!staged && from == LegStorage::integer_pairs) from = LegStorage::scratch;

    const auto prepend = [&](Kind kind) {
      std::copy_backward(steps, steps + count, steps + count + 1);
      steps[0] = {.kind = kind, .entries = m_pass.ends[read_side].points};
      ++count;
    };
    if (from == LegStorage::scratch) {
      prepend(Kind::load);
    } else {
      steps[0].from = from;
    }
    // A first step that reads memory and multiplies by the chirp writes the padding itself.
    if (m_pass.padded && !steps[0].chirps) prepend(Kind::clear);

    // Threads can be reassigned for the write side only between two steps.
    if (to == LegStorage::scratch || (bound.reassigns_threads && count == 1)) {
      steps[count++] = {.kind = Kind::store, .entries = m_pass.ends[write_side].points};
    } else {
      steps[count - 1].to = to;
    }
    return staged;
  }

  /// An untangling step addresses memory as a half spectrum, so it cannot read the real signal. It comes
  /// first when that signal has two points, and needs no butterfly.
  static LegStorage input_of(const FftStep& first, const BoundSide<Real>& side) {
    if (side.real_length > 0 || (first.kind == Kind::untangle && !first.transposed))
      return LegStorage::scratch;
    return storage_for(side, first);
  }

  /// Nor can a transposed untangling step write the real signal, and no butterfly rounds to integers.
  static LegStorage output_of(const FftStep& last, const BoundSide<Real>& side) {
    if (is_integer(side.type) || (last.kind == Kind::untangle && last.transposed)) return LegStorage::scratch;
    return storage_for(side, last);
  }

  /// Whether the butterflies before a filtering step can multiply by the transfer function in registers, and
  /// then do the transposed step that follows it.
  static bool can_fuse_filter(const BoundSide<Real>& transfer, const FftStep& step) {
    return step.kind == Kind::butterflies && !step.transposed && step.product == Product::none &&
           step.rows == 1 && step.radix <= largest_plain_radix && transfer.limit == no_limit &&
           transfer.real_length == 0 && transfer.type == element_type_of<Real> &&
           storage_for(transfer, step) != LegStorage::scratch;
  }

  /// How a step can reach this side directly, or `scratch` if it needs a separate step to load or store.
  static LegStorage storage_for(const BoundSide<Real>& side, const FftStep& step) {
    const auto fits_32_bits = [&](std::int64_t bytes, bool separates_legs) {
      return std::abs(bytes) * (separates_legs ? step.leg_points : 1) < no_limit;
    };
    if (!Gpu || step.kind > Kind::untangle || !fits_32_bits(side.real.along, !step.across) ||
        !fits_32_bits(side.real.across, step.across))
      return LegStorage::scratch;
    if (side.whole_points && side.limit == no_limit) return LegStorage::points;
    if (step.radix > largest_plain_radix) return LegStorage::scratch;
    if (side.limit != no_limit) return side.whole_points ? LegStorage::limited_points : LegStorage::scratch;
    if (side.type == element_type_of<Real> && (side.imag.data == nullptr || have_equal_strides(side)))
      return LegStorage::components;
    const bool pairs = is_among(IntegersOf<Real>{}, side.type) && in_pairs(side);
    return pairs ? LegStorage::integer_pairs : LegStorage::scratch;
  }

  template <class... Types>
  static bool is_among(TypeList<Types...> /*types*/, ElementType type) {
    return ((type == element_type_of<Types>) || ...);
  }

  static bool have_equal_strides(const BoundSide<Real>& side) {
    return side.real.along == side.imag.along && side.real.across == side.imag.across &&
           std::ranges::equal(side.real.digit_steps, side.imag.digit_steps);
  }

  /// Whether the two parts of each point are neighbours in memory, and aligned so that one access takes both.
  static bool in_pairs(const BoundSide<Real>& side) {
    const std::int64_t size = size_of(side.type);
    auto bits = static_cast<std::int64_t>(reinterpret_cast<std::uintptr_t>(side.real.data));
    for (const std::int64_t step : side.real.digit_steps) bits |= step;
    return ((bits | side.real.along | side.real.across) & (2 * size - 1)) == 0 &&
           side.imag.data == side.real.data + size && have_equal_strides(side);
  }

  [[nodiscard]] std::uint64_t distance(const LineDigit& digit, FftSide side) const {
    // Subtracting 1 makes the zero stride of a broadcast axis wrap round, so that it sorts last.
    return static_cast<std::uint64_t>(
        std::abs(digit.steps[side] * m_operands[side].planes->real().strides[digit.axis]) - 1);
  }

  [[nodiscard]] std::uint64_t distance_along(FftSide side) const {
    const std::int64_t step = m_pass.ends[side].along * (m_pass.ends[side].packed ? 2 : 1);
    return distance({m_pass.axis, 1, {step, step, step}}, side);
  }

  void bind_component(FftComponent& component, const Region& region, FftSide side) const {
    const FftEnd& end = m_pass.ends[side];
    const std::int64_t size = size_of(region.type);
    component.data = region.data;
    component.along = end.along * region.strides[m_pass.axis] * (end.packed ? 2 : 1) * size;
    component.across = end.across * region.strides[other_axis(m_pass.axis)] * size;
    for (int digit = 0; digit < m_count; ++digit) {
      component.digit_steps[digit] =
          m_digits[digit].steps[side] * region.strides[m_digits[digit].axis] * size;
    }
  }

  void bind_side(BoundSide<Real>& bound, FftSide side) const {
    const FftEnd& end = m_pass.ends[side];
    const FftOperand& operand = m_operands[side];
    const Region& real = operand.planes->real();
    bind_component(bound.real, real, side);
    bind_component(bound.imag, end.packed ? real.sliced(m_pass.axis, 1, 1) : operand.planes->imag(), side);
    bound.limit = end.limit;
    bound.real_length = end.real_length;
    bound.real_ends = end.real_ends;
    bound.real_scale = static_cast<Real>(operand.scale);
    bound.imag_scale = operand.conjugated ? -bound.real_scale : bound.real_scale;
    bound.type = real.type;
    bound.whole_points = real.type == element_type_of<Real> && in_pairs(bound);
    bound.lines_first = m_lines_first[side];
  }

  void number_lines(LineNumbering& numbering, int alignment) const {
    numbering.rank = m_count;
    for (int digit = 0; digit < m_count; ++digit) {
      std::int64_t count = m_digits[digit].count;
      if (digit == 0) {
        numbering.first_count = static_cast<int>(count);
        if (count >= std::int64_t{8} * alignment) count = round_up(count, alignment);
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
  std::array<bool, side_count> m_lines_first{};
};

}  // namespace kopix::detail
