#pragma once

#include <bit>
#include <cstdint>

#include <kopix/detail/kernel/odometer.hpp>
#include <kopix/detail/kernel/reader.hpp>
#include <kopix/detail/plan/integers.hpp>
#include <kopix/detail/plan/map_plan.hpp>

namespace kopix::detail {

/// Finds the chunk that a work item belongs to, and its lane among that chunk's threads.
template <int Operands, bool WithChannel>
class ChunkFinder {
  static constexpr int start_track = Operands;
  static constexpr int channel_track = Operands + 1;
  static constexpr int tracks = Operands + 1 + (WithChannel ? 1 : 0);

 public:
  struct Place {
    int lane;
    std::int64_t sums[tracks];

    /// The offset of the row in an operand; 0 is the destination.
    [[nodiscard]] KOPIX_INLINE std::int64_t row(int operand) const { return sums[operand]; }
    /// Where the chunk starts in its row.
    [[nodiscard]] KOPIX_INLINE std::int64_t start() const { return sums[start_track]; }
  };

  ChunkFinder(const Walk& walk, const MapPlan& plan)
      : m_lane_bits(std::countr_zero(static_cast<unsigned>(plan.lanes))),
        m_channels(walk.channel.count),
        m_first_channel(static_cast<int>(walk.channel.first)),
        m_channel_step(static_cast<int>(walk.channel.steps[0])) {
    for (const int axis : plan.order) {
      m_odometer.add_axis(plan.counts[axis], [&](int track) -> std::int64_t {
        if (track == start_track) return axis == 0 ? plan.chunk_length : 0;
        if (axis == 0) return 0;
        return track == channel_track ? walk.channel.steps[axis] : walk.operands[track].strides[axis];
      });
    }
  }

  [[nodiscard]] KOPIX_INLINE int lanes() const { return 1 << m_lane_bits; }

  [[nodiscard]] KOPIX_INLINE Place find(int item) const {
    Place place;
    place.lane = item & (lanes() - 1);
    m_odometer.read(item >> m_lane_bits, place.sums);
    return place;
  }

  /// Maps a distance from the element at `position` in the row to a channel.
  [[nodiscard]] KOPIX_INLINE auto channels_from([[maybe_unused]] const Place& place,
                                                [[maybe_unused]] std::int64_t position) const {
    int first = 0;
    if constexpr (WithChannel) {
      const auto steps =
          static_cast<std::uint64_t>(m_first_channel + place.sums[channel_track] + position * m_channel_step);
      first = static_cast<int>(steps % static_cast<std::uint64_t>(m_channels.divisor()));
    }
    return [this, first](int distance)
               KOPIX_INLINE_LAMBDA { return m_channels.divide(first + distance * m_channel_step).remainder; };
  }

 private:
  Odometer<tracks> m_odometer;
  int m_lane_bits;
  FastDivisor m_channels;
  int m_first_channel;
  int m_channel_step;
};

/// Maps contiguous rows. Each row is a head, packs that are aligned in the destination, and a tail. A thread
/// loads `Count` packs before it uses the first, and does so `Rounds` times. With `Repeats`, all sources but
/// the first have stride 0 along the row.
template <class SourceReader, class Destination, int Length, int Count, int Rounds, bool Repeats = false>
class PackedMap {
  using Finder = ChunkFinder<SourceReader::source_count + 1, SourceReader::takes_channel>;

 public:
  template <class Functor>
  PackedMap(const Walk& walk, const MapPlan& plan, const Functor& functor)
      : m_reader(functor, walk.sources()),
        m_destination{walk.operands[0].data, walk.operands[0].type},
        m_finder(walk, plan),
        m_row_length(walk.extents()[0]),
        m_destination_phase(static_cast<int>(element_address(walk.operands[0]) % Length)),
        m_margin(plan.margin) {}

  KOPIX_INLINE void operator()(int item) const {
    const auto place = m_finder.find(item);
    const int head =
        m_margin +
        (-(m_destination_phase + static_cast<int>(place.row(0) & (Length - 1)) + m_margin) & (Length - 1));
    const std::int64_t packed_length =
        larger<std::int64_t>(m_row_length - head - m_margin, 0) & -std::int64_t{Length};
    const int lane_step = m_finder.lanes() * Length;

    std::int64_t position = place.start() + place.lane * Length;
    for (int round = 0; round < Rounds && position < packed_length; ++round, position += Count * lane_step) {
      map_packs(place, head + position,
                static_cast<int>(smaller<std::int64_t>(packed_length - position, Count * lane_step)));
    }
    if (place.start() == 0) map_ends(place, head, packed_length);
  }

 private:
  KOPIX_INLINE static std::int64_t source_offset(const typename Finder::Place& place, int source,
                                                 std::int64_t position, int distance = 0) {
    if (Repeats && source > 0) return place.row(source + 1);
    return place.row(source + 1) + position + distance;
  }

  KOPIX_INLINE void map_packs(const typename Finder::Place& place, std::int64_t position, int room) const {
    // Packs past the row's end repeat the first. That keeps the loads free of branches, so all are in flight
    // together, and shows the functor only real pixels.
    const int lane_step = m_finder.lanes() * Length;
    int count = 1;
    int distance[Count] = {};
    KOPIX_UNROLL
    for (int i = 1; i < Count; ++i) {
      const bool inside = i * lane_step < room;
      distance[i] = inside ? i * lane_step : 0;
      count += inside ? 1 : 0;
    }
    const auto channel_at = m_finder.channels_from(place, position);
    const auto fetched = m_reader.template fetch<Length, Count, Aligned::like_the_first>(
        [&](int source, int i)
            KOPIX_INLINE_LAMBDA { return source_offset(place, source, position, distance[i]); });
    const auto results = m_reader.evaluate(
        fetched, [&](int i, int j) KOPIX_INLINE_LAMBDA { return channel_at(distance[i] + j); });
    Destination::store(m_destination, results, count,
                       [&](int i) KOPIX_INLINE_LAMBDA { return place.row(0) + position + distance[i]; });
  }

  /// The threads of a row's first chunk also map its head and tail, element by element.
  KOPIX_INLINE void map_ends(const typename Finder::Place& place, int head,
                             std::int64_t packed_length) const {
    const auto loose = static_cast<int>(m_row_length - packed_length);
    KOPIX_NO_UNROLL
    for (int end = place.lane; end < loose; end += m_finder.lanes()) {
      const std::int64_t position = end < head ? end : end + packed_length;
      const auto result = m_reader.template gather<1, 1>(
          [&](int source, int, int) KOPIX_INLINE_LAMBDA { return source_offset(place, source, position); },
          [&](int, int) KOPIX_INLINE_LAMBDA { return m_finder.channels_from(place, position)(0); });
      Destination::scatter(
          m_destination, result, [](int, int) { return true; },
          [&](int, int) KOPIX_INLINE_LAMBDA { return place.row(0) + position; });
    }
  }

  SourceReader m_reader;
  Operand m_destination;
  Finder m_finder;
  std::int64_t m_row_length;
  int m_destination_phase;
  int m_margin;
};

/// Maps rows of any strides, element by element.
template <class SourceReader, class Destination, int Count, int Rounds>
class StridedMap {
  static constexpr int operands = SourceReader::source_count + 1;

 public:
  template <class Functor>
  StridedMap(const Walk& walk, const MapPlan& plan, const Functor& functor)
      : m_reader(functor, walk.sources()),
        m_destination{walk.operands[0].data, walk.operands[0].type},
        m_finder(walk, plan),
        m_row_length(walk.extents()[0]) {
    for (int operand = 0; operand < operands; ++operand)
      m_strides[operand] = walk.operands[operand].strides[0];
  }

  KOPIX_INLINE void operator()(int item) const {
    const auto place = m_finder.find(item);
    const int lanes = m_finder.lanes();
    std::int64_t position = place.start() + place.lane;
    for (int round = 0; round < Rounds && position < m_row_length; ++round, position += Count * lanes) {
      const auto room = static_cast<int>(smaller<std::int64_t>(m_row_length - position, Count * lanes));
      const auto inside = [&](int i, int /*element*/ = 0) KOPIX_INLINE_LAMBDA { return i * lanes < room; };
      const auto distance = [&](int i) KOPIX_INLINE_LAMBDA { return inside(i) ? i * lanes : 0; };
      const auto offset = [&](int operand, int i) KOPIX_INLINE_LAMBDA {
        return place.row(operand) + position * m_strides[operand] + distance(i) * m_strides[operand];
      };
      const auto channel_at = m_finder.channels_from(place, position);
      const auto results = m_reader.template gather<1, Count>(
          [&](int source, int i, int) KOPIX_INLINE_LAMBDA { return offset(source + 1, i); },
          [&](int i, int) KOPIX_INLINE_LAMBDA { return channel_at(distance(i)); });
      Destination::scatter(m_destination, results, inside,
                           [&](int i, int) KOPIX_INLINE_LAMBDA { return offset(0, i); });
    }
  }

 private:
  SourceReader m_reader;
  Operand m_destination;
  ChunkFinder<operands, SourceReader::takes_channel> m_finder;
  std::int64_t m_row_length;
  std::int64_t m_strides[operands] = {};
};

}  // namespace kopix::detail
