#pragma once

#include <cstdint>
#include <span>

#include "engine/reduce/reduce_lines.hpp"

namespace kopix::detail {

template <class Reduction>
struct LineReduction {
  LineAxis axis;
  Reduction reduce;
};

/// For StridedMap: reduce(values, length) of a line of up to Capacity values, in registers.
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

}  // namespace kopix::detail
