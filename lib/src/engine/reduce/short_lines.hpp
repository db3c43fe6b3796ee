#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include <kopix/detail/map/map.hpp>

#include "engine/reduce/reduce_lines.hpp"

namespace kopix::detail {

template <class Reduction>
struct LineReduction {
  LineAxis axis;
  Reduction reduce;
};

/// A reader for the map engine's StridedMap. It loads a line of up to Capacity values into registers, and
/// gives reduce(values, length). Places past the line's end repeat its last value.
template <class Working, int Capacity, class Reduction>
class ShortLineReader {
 public:
  static constexpr int source_count = 1;
  static constexpr bool takes_channel = false;

  ShortLineReader(const LineReduction<Reduction>& job, std::span<const Region> sources)
      : m_source{sources[0].data, sources[0].type},
        m_stride(job.axis.stride),
        m_length(static_cast<int>(job.axis.length)),
        m_reduce(job.reduce) {}

  template <int Length, int Count, class OffsetOf, class ChannelOf>
  [[nodiscard]] KOPIX_INLINE Block<double, 1, 1> gather(const OffsetOf& offset_of,
                                                        const ChannelOf& /*channel_of*/) const {
    static_assert(Length * Count == 1);
    Working values[Capacity];
    AnyTypeAs<Working>::with_pointer(m_source, [&](const auto* data) KOPIX_INLINE_LAMBDA {
      data += offset_of(0, 0, 0);
      KOPIX_UNROLL_ON_DEVICE
      for (int i = 0; i < Capacity; ++i) {
        values[i] = static_cast<Working>(*data);
        data += i + 1 < m_length ? m_stride : 0;
      }
    });
    return {{{m_reduce(values, m_length)}}};
  }

 private:
  Operand m_source;
  std::int64_t m_stride;
  int m_length;
  Reduction m_reduce;
};

/// Stores reduce(values, length) for each line of a walk, with the first of the rising capacities that holds
/// a line. Returns false, and does nothing, if none does that the tuning allows.
template <class Working, int Capacity, int... Larger, class Exec, class Reduction>
bool reduce_short_lines(const Exec& exec, std::string_view operation, const Walk& walk, const LineAxis& axis,
                        const Reduction& reduce) {
  constexpr ShortLineTuning tuning = reduce_tuning<Exec>.short_lines;
  if (axis.length <= Capacity) {
    using Kernel =
        StridedMap<ShortLineReader<Working, Capacity, Reduction>, AnyTypeAs<double>, 1, tuning.rounds>;
    launch_map<Kernel, tuning.threads>(exec, operation, walk, {1, tuning.rounds, tuning.chunk_lanes},
                                       LineReduction<Reduction>{axis, reduce});
    return true;
  }
  if constexpr (((Larger <= tuning.longest) || ...))
    return reduce_short_lines<Working, Larger...>(exec, operation, walk, axis, reduce);
  return false;
}

}  // namespace kopix::detail
