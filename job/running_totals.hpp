#pragma once

#include <cstdint>
#include <limits>

#include <kopix/arithmetic.hpp>
#include <kopix/combine.hpp>
#include <kopix/convert.hpp>
#include <kopix/copy.hpp>

#include "job/memory/allocator.hpp"

namespace kopix::job {

/// Sums and extremes of any number of frames, a group at a time. NaN is skipped.
class RunningTotals {
 public:
  /// `group` is the shape of the largest group.
  RunningTotals(Allocator& memory, Combination method, ElementType type, const Shape& group)
      : m_method(method),
        m_planes(memory.image("running totals", ElementType::f64,
                              with_frames(group, planes_for(type, group.frames)))),
        m_length(memory.image("length of the stack", ElementType::f64, {1, 1, 1, 1})) {}

  void reset(const Exec& exec) const {
    fill(exec, m_planes, is_extreme() ? std::numeric_limits<double>::quiet_NaN() : 0.0);
  }

  /// Overwrites the group.
  void add_group(const Exec& exec, const Frames& group) const {
    if (is_extreme()) {
      combine(exec, group, latest(), {.method = m_method});
      combine(exec, m_planes.frame_range(0, 2), other(), {.method = m_method});
      return copy(exec, other(), total());
    }
    add_sum(exec, group, total());
    if (m_method == Combination::sum || is_integer(group.type())) return;
    // Counts the finite values. With an infinity among them, the mean does not depend on the count.
    convert(exec, group, group, {.scale = 0, .offset = 1});
    add_sum(exec, group, other());
  }

  void finish(const Exec& exec, const Contents& stack, const Frames& result) const {
    if (m_method != Combination::mean) return convert(exec, total(), result);
    if (!is_integer(stack.type)) return divide(exec, total(), other(), result);
    fill(exec, m_length, static_cast<double>(stack.shape.frames));
    divide(exec, total(), Frames(m_length.data(), ElementType::f64, total().shape(), {0, 0, 0, 0}), result);
  }

 private:
  /// Integers have no NaN to count, and a single frame of them needs no sum of its own.
  [[nodiscard]] int planes_for(ElementType type, std::int64_t group_frames) const {
    if (is_extreme() || !is_integer(type)) return 3;
    return group_frames > 1 ? 2 : 1;
  }

  [[nodiscard]] bool is_extreme() const {
    return m_method == Combination::min || m_method == Combination::max;
  }
  [[nodiscard]] Frames total() const { return m_planes.frame(0); }
  [[nodiscard]] Frames latest() const { return m_planes.frame(1); }
  [[nodiscard]] Frames other() const { return m_planes.frame(2); }

  void add_sum(const Exec& exec, const Frames& group, const Frames& sum) const {
    if (m_planes.frames() == 1) return add(exec, sum, group, sum);
    combine(exec, group, latest(), {.method = Combination::sum});
    add(exec, sum, latest(), sum);
  }

  Combination m_method;
  OwnedFrames m_planes;
  OwnedFrames m_length;
};

}  // namespace kopix::job
