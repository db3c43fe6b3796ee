#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <limits>
#include <type_traits>

#include <kopix/detail/backend/launch.hpp>
#include <kopix/detail/kernel/odometer.hpp>
#include <kopix/detail/kernel/pack.hpp>
#include <kopix/detail/plan/integers.hpp>

#include "engine/reduce/sweep_plan.hpp"
#include "engine/reduce/tuning.hpp"

// Reductions over whole frames. A team's number alone decides what it reads, and results merge in a fixed
// order, so every run gives the same bits.

namespace kopix::detail {

/// Which lanes of a team share a piece of work: `count` of them, `spacing` apart. Both are powers of two, and
/// the lanes are either neighbours or spread over the whole team.
struct Sharing {
  int count = 1;
  int spacing = 1;

  /// The piece that a lane works on, numbered over all teams, and the lane's number among those that share
  /// it.
  struct Assignment {
    int piece;
    int sharer;
  };

  template <class Team>
  [[nodiscard]] KOPIX_INLINE Assignment assignment_in(const Team& team) const {
    const int lane = team.lane();
    const int count_bits = Kokkos::Experimental::countr_zero_builtin(static_cast<unsigned>(count));
    const int spacing_bits = Kokkos::Experimental::countr_zero_builtin(static_cast<unsigned>(spacing));
    return {team.number() * (Team::threads >> count_bits) +
                (spacing == 1 ? lane >> count_bits : lane & (spacing - 1)),
            lane >> spacing_bits & (count - 1)};
  }

  [[nodiscard]] std::int64_t teams_for(std::int64_t pieces, int threads) const {
    return divide_up(pieces * count, threads);
  }
};

/// The largest power of two up to `wanted`, from 1 to `most`.
inline int lanes_up_to(std::int64_t wanted, std::int64_t most) {
  return static_cast<int>(
      std::bit_floor(static_cast<std::uint64_t>(std::max<std::int64_t>(std::min(wanted, most), 1))));
}

/// Merges the values of the lanes that share a piece, in a fixed tree, and gives each of them the result. All
/// lanes of the team must call it together. It needs scratch for one Value for each lane.
template <class Team, class Value, class Merge>
KOPIX_INLINE Value merged_over([[maybe_unused]] const Team& team, [[maybe_unused]] const Sharing& sharing,
                               Value value, [[maybe_unused]] const Merge& merge) {
  if constexpr (Team::threads > 1) {
    const auto [count, spacing] = sharing;
    if (count == 1) return value;
    Value* const own = reinterpret_cast<Value*>(team.scratch()) + team.lane();
    const int from_first = team.lane() & (count - 1) * spacing;
    team.barrier();
    *own = value;
    KOPIX_NO_UNROLL
    for (int distance = count / 2 * spacing; distance >= spacing; distance /= 2) {
      team.barrier();
      if (from_first < distance) *own = value = merge(value, own[distance]);
    }
    team.barrier();
    value = own[-from_first];
  }
  return value;
}

/// The elements that a lane has loaded from one chunk, numbered in the order of their run.
template <class T, int Length, int Count>
struct Batch {
  static constexpr int size = Length * Count;

  Block<T, Length, Count> packs;
  /// A bit for each element that is masked, or outside the run.
  std::uint32_t absent;
  /// The first element's index in its frame, by row, column and channel, and what each element along the run
  /// adds.
  std::int64_t first_in_order;
  std::int64_t step_in_order;
  int between_packs;

  KOPIX_INLINE T operator[](int k) const { return packs[k / Length][k % Length]; }
  [[nodiscard]] KOPIX_INLINE bool has(int k) const { return (absent >> k & 1U) == 0; }
  [[nodiscard]] KOPIX_INLINE std::int64_t in_order(int k) const {
    return first_in_order + (k / Length * between_packs + k % Length) * step_in_order;
  }
};

/// Reads the elements of a SweepPlan. The chunks of each group are divided into `parts` parts. `lanes` lanes
/// read one part together, and must be at least as many as share a chunk.
template <class T, class Exec>
class Sweep {
  static constexpr int length = std::max<int>(access_bytes / sizeof(T), reduce_tuning<Exec>.sweep.least_pack);
  /// Batch::absent has a bit for each of at most 32 elements.
  static constexpr int count = std::min(reduce_tuning<Exec>.sweep.packs_in_flight, 32 / length);
  enum Tracks : std::uint8_t { source_track, mask_track, order_track, start_track, tracks };

 public:
  static constexpr ChunkShape chunk{length, count, reduce_tuning<Exec>.sweep.chunk_lanes};

  Sweep(const SweepPlan& plan, std::int64_t parts, int lanes)
      : m_source(reinterpret_cast<const T*>(plan.source)),
        m_mask(reinterpret_cast<const std::uint8_t*>(plan.mask)),
        m_source_step(plan.in_source.strides[0]),
        m_mask_step(plan.in_mask.strides[0]),
        m_order_step(plan.in_order.strides[0]),
        m_source_group(plan.in_source.group),
        m_mask_group(plan.in_mask.group),
        m_run_length(plan.run_length),
        m_lane_bits(std::countr_zero(static_cast<unsigned>(plan.lanes))),
        m_chunks(static_cast<int>(plan.chunks())),
        m_chunks_per_part(static_cast<int>(divide_up(plan.chunks(), parts))),
        m_chunks_at_once(lanes / plan.lanes) {
    for (int axis = 0; axis < axis_count && m_chunks > 0; ++axis) {
      const std::int64_t steps[tracks] = {plan.in_source.strides[axis], plan.in_mask.strides[axis],
                                          plan.in_order.strides[axis], 0};
      m_odometer.add_axis(plan.counts[axis], [&](int track) {
        return axis > 0 ? steps[track] : track == start_track ? plan.chunk_length : 0;
      });
    }
  }

  /// Calls visit(batch) with this lane's elements of each chunk that it reads in one part of a group.
  template <class Visit>
  KOPIX_INLINE void run(std::int64_t group, int part, int lane, const Visit& visit) const {
    const int end = smaller((part + 1) * m_chunks_per_part, m_chunks);
    KOPIX_NO_UNROLL
    for (int number = part * m_chunks_per_part + (lane >> m_lane_bits); number < end;
         number += m_chunks_at_once) {
      std::int64_t place[tracks];
      m_odometer.read(number, place);
      const T* const line = m_source + group * m_source_group + place[source_track];
      const auto lead = static_cast<int>(reinterpret_cast<std::uintptr_t>(line) % run_alignment / sizeof(T));
      const std::int64_t first =
          place[start_track] + (lane & ((1 << m_lane_bits) - 1)) * length - (m_source_step == 1 ? lead : 0);

      Batch<T, length, count> batch;
      batch.between_packs = length << m_lane_bits;
      batch.first_in_order = place[order_track] + first * m_order_step;
      batch.step_in_order = m_order_step;
      batch.absent = outside_run(first);
      batch.packs = load(line, m_source_step, first, batch.absent);
      if (m_mask != nullptr) {
        const auto flags =
            load(m_mask + group * m_mask_group + place[mask_track], m_mask_step, first, batch.absent);
        KOPIX_UNROLL
        for (int k = 0; k < length * count; ++k)
          batch.absent |= flags[k / length][k % length] != 0 ? 1U << k : 0;
      }
      visit(batch);
    }
  }

 private:
  static constexpr std::uint32_t whole_pack = (1U << length) - 1;

  /// A bit for each element of a lane's packs that lies before or after the run.
  [[nodiscard]] KOPIX_INLINE std::uint32_t outside_run(std::int64_t first) const {
    const int between_packs = length << m_lane_bits;
    const auto room = static_cast<int>(smaller<std::int64_t>(m_run_length - first, count * between_packs));
    std::uint32_t outside = first < 0 ? (1U << static_cast<int>(-first)) - 1 : 0;
    if (room >= (count - 1) * between_packs + length) return outside;
    KOPIX_UNROLL
    for (int i = 0; i < count; ++i) {
      const int inside = smaller(larger(room - i * between_packs, 0), length + 0);
      outside |= (whole_pack >> inside << inside) << i * length;
    }
    return outside;
  }

  /// Loads a lane's packs. Elements outside the run are not read, and come back as 0.
  template <class Element>
  KOPIX_INLINE Block<Element, length, count> load(const Element* line, std::int64_t step, std::int64_t first,
                                                  std::uint32_t outside) const {
    constexpr int bytes = length * sizeof(Element);
    const bool packed =
        step == 1 &&
        (reinterpret_cast<std::uintptr_t>(line) + first * sizeof(Element)) % pack_alignment<bytes> == 0;
    std::uint32_t words[count][words_in<bytes>];
    if (packed && outside == 0) {
      KOPIX_UNROLL
      for (int i = 0; i < count; ++i) load_words<bytes>(line + first + (i * length << m_lane_bits), words[i]);
    } else {
      KOPIX_UNROLL
      for (int i = 0; i < count; ++i) {
        const Element* const start = line + (first + (i * length << m_lane_bits)) * step;
        load_partial_pack(start, step, packed, outside >> i * length & whole_pack, words[i]);
      }
    }
    Block<Element, length, count> packs;
    KOPIX_UNROLL
    for (int i = 0; i < count; ++i) unpack_words(words[i], packs[i].element);
    return packs;
  }

  template <class Element>
  KOPIX_INLINE static void load_partial_pack(const Element* start, std::int64_t step, bool packed,
                                             std::uint32_t missing, std::uint32_t* words) {
    if (packed && missing == 0) return load_words<length * sizeof(Element)>(start, words);
    Pack<Element, length> pack;
    for (int j = 0; j < length; ++j, start += step) pack[j] = (missing >> j & 1U) == 0 ? *start : 0;
    pack_words(pack.element, words);
  }

  Odometer<tracks> m_odometer;
  const T* m_source;
  const std::uint8_t* m_mask;
  std::int64_t m_source_step;
  std::int64_t m_mask_step;
  std::int64_t m_order_step;
  std::int64_t m_source_group;
  std::int64_t m_mask_group;
  std::int64_t m_run_length;
  int m_lane_bits;
  int m_chunks;
  int m_chunks_per_part;
  int m_chunks_at_once;
};

template <class T>
inline constexpr T greatest_finite = std::numeric_limits<T>::max();
template <class T>
inline constexpr T greatest = std::is_integral_v<T> ? greatest_finite<T> : std::numeric_limits<T>::infinity();
template <class T>
inline constexpr T least =
    std::is_integral_v<T> ? std::numeric_limits<T>::lowest() : static_cast<T>(-greatest<T>);

/// Tells the values to use from NaN and, if asked, from infinities.
template <class T>
class Usable {
 public:
  explicit Usable(bool finite_only) : m_limit(finite_only ? greatest_finite<T> : greatest<T>) {}

  KOPIX_INLINE bool operator()([[maybe_unused]] T value) const {
    if constexpr (std::is_integral_v<T>) {
      return true;
    } else {
      return Kokkos::fabs(value) <= m_limit;
    }
  }

 private:
  T m_limit;
};

}  // namespace kopix::detail
