#pragma once

#include <cstdint>
#include <numeric>
#include <span>
#include <string_view>
#include <type_traits>

#include <kopix/detail/map/map.hpp>
#include <kopix/detail/special_values.hpp>
#include <kopix/options/reduce.hpp>

#include "engine/reduce/reduce_lines.hpp"

// Sums and extremes along a stack. Neighbouring lines lie side by side, so the map engine can run this as a
// pointwise operation whose reader loops over the frames.

namespace kopix::detail {

struct StackFold {
  LineAxis axis;
  /// Mean, sum, min or max.
  Combination method;
};

template <class T, int Length>
class RunningSums {
 public:
  KOPIX_INLINE void add(int j, T value) {
    if constexpr (std::is_floating_point_v<T>) {
      if (Kokkos::isnan(value)) return void(++m_skipped[j]);
    }
    m_sums[j] += value;
  }

  [[nodiscard]] KOPIX_INLINE double result(int j, const StackFold& fold) const {
    const auto sum = static_cast<double>(m_sums[j]);
    return fold.method == Combination::sum ? sum : sum / static_cast<double>(fold.axis.length - m_skipped[j]);
  }

 private:
  std::conditional_t<std::is_integral_v<T>, std::int64_t, double> m_sums[Length] = {};
  int m_skipped[Length] = {};
};

template <class T, int Length>
class RunningExtremes {
 public:
  KOPIX_INLINE RunningExtremes() {
    KOPIX_UNROLL
    for (int j = 0; j < Length; ++j) {
      m_min[j] = greatest<T>;
      m_max[j] = least<T>;
    }
  }

  /// Comparisons with NaN are false, so it changes neither extreme.
  KOPIX_INLINE void add(int j, T value) {
    m_min[j] = smaller(m_min[j], value);
    m_max[j] = larger(m_max[j], value);
  }

  [[nodiscard]] KOPIX_INLINE double result(int j, const StackFold& fold) const {
    if (m_min[j] > m_max[j]) return not_a_number;
    return static_cast<double>(fold.method == Combination::min ? m_min[j] : m_max[j]);
  }

 private:
  T m_min[Length];
  T m_max[Length];
};

/// A reader for the map engine's PackedMap, which gives the results for one pack of lines. The walk's sources
/// must be the first two values of each line, so that the map's plan sees how the stride changes the
/// alignment.
template <class Exec>
class FoldingReader {
 public:
  static constexpr int source_count = 1;
  static constexpr bool takes_channel = false;
  static constexpr int pack = reduce_tuning<Exec>.fold.pack;
  /// The longest line, since the loops count in 32 bits.
  static constexpr std::int64_t longest = 1 << 30;

  FoldingReader(const StackFold& fold, std::span<const Region> sources)
      : m_fold(fold),
        m_source{sources[0].data, sources[0].type},
        m_period(pack / static_cast<int>(std::gcd(fold.axis.stride, pack))) {}

  template <int Length, int Count, Aligned Packs, class OffsetOf>
  [[nodiscard]] KOPIX_INLINE Block<double, Length, 1> fetch(const OffsetOf& offset_of) const {
    static_assert(Count == 1);
    return folded<Length>(offset_of(0, 0));
  }

  template <class Results, class ChannelOf>
  [[nodiscard]] KOPIX_INLINE Results evaluate(const Results& results, const ChannelOf& /*channel_of*/) const {
    return results;
  }

  template <int Length, int Count, class OffsetOf, class ChannelOf>
  [[nodiscard]] KOPIX_INLINE Block<double, 1, 1> gather(const OffsetOf& offset_of,
                                                        const ChannelOf& /*channel_of*/) const {
    static_assert(Length * Count == 1);
    return folded<1>(offset_of(0, 0, 0));
  }

 private:
  static constexpr int most_in_flight = reduce_tuning<Exec>.fold.most_in_flight;

  template <int Length>
  [[nodiscard]] KOPIX_INLINE Block<double, Length, 1> folded(std::int64_t start) const {
    Block<double, Length, 1> results;
    AnyTypeAs<double>::with_pointer(m_source, [&](auto* data) KOPIX_INLINE_LAMBDA {
      using T = std::remove_cvref_t<decltype(*data)>;
      if (m_fold.method == Combination::min || m_fold.method == Combination::max) {
        results[0] = fold<T, Length, RunningExtremes<T, Length>>(start);
      } else {
        results[0] = fold<T, Length, RunningSums<T, Length>>(start);
      }
    });
    return results;
  }

  /// Frames that lie `m_period` apart have the same alignment. Loading those together needs only one test of
  /// it.
  template <class T, int Length, class Running>
  [[nodiscard]] KOPIX_INLINE Pack<double, Length> fold(std::int64_t start) const {
    constexpr int fitting = access_bytes / sizeof(T);
    constexpr int in_flight = fitting < most_in_flight ? fitting : most_in_flight;
    const auto length = static_cast<int>(m_fold.axis.length);
    const std::int64_t step = m_period * m_fold.axis.stride;
    Running running;
    KOPIX_NO_UNROLL
    for (int phase = 0; phase < m_period; ++phase) {
      KOPIX_NO_UNROLL
      for (int frame = phase; frame < length; frame += in_flight * m_period) {
        const auto inside = [&](int i) KOPIX_INLINE_LAMBDA { return frame + i * m_period < length; };
        const std::int64_t first = start + frame * m_fold.axis.stride;
        const auto values = load<T, Length, in_flight>(
            [&](int i, int = 0) KOPIX_INLINE_LAMBDA { return first + (inside(i) ? i * step : 0); });
        KOPIX_UNROLL
        for (int i = 0; i < in_flight; ++i) {
          if (!inside(i)) break;
          KOPIX_VECTORISE
          for (int j = 0; j < Length; ++j) running.add(j, values[i][j]);
        }
      }
    }
    Pack<double, Length> results;
    KOPIX_UNROLL_ON_DEVICE
    for (int j = 0; j < Length; ++j) results[j] = running.result(j, m_fold);
    return results;
  }

  template <class T, int Length, int Count, class OffsetOf>
  [[nodiscard]] KOPIX_INLINE Block<T, Length, Count> load(const OffsetOf& offset_of) const {
    if constexpr (Length == 1) {
      return Exactly<T>::template gather<1, Count>(m_source, offset_of);
    } else {
      return Exactly<T>::decode(
          m_source, Exactly<T>::template fetch<Length, Count, Aligned::like_the_first>(m_source, offset_of));
    }
  }

  StackFold m_fold;
  Operand m_source;
  int m_period;
};

/// Stores the fold of each line of a walk. Returns false, and does nothing, where reduce_lines is the better
/// way: if the lines do not lie side by side, or if they are long and either few or running along memory.
template <class Exec>
bool fold_stack(const Exec& exec, std::string_view operation, const Walk& walk, const StackFold& fold) {
  constexpr FoldTuning tuning = reduce_tuning<Exec>.fold;
  const bool suits_packs =
      fold.axis.length <= tuning.short_length ||
      (walk.operands[0].shape().elements() >= tuning.many_lines && !runs_along_memory(walk, fold.axis));
  if (!suits_packs || choose_path(walk) == MapPath::general ||
      fold.axis.length > FoldingReader<Exec>::longest)
    return false;
  using Kernel = PackedMap<FoldingReader<Exec>, AnyTypeAs<double>, tuning.pack, 1, tuning.rounds>;
  launch_map<Kernel, tuning.threads>(exec, operation, walk, {tuning.pack, tuning.rounds, tuning.chunk_lanes},
                                     fold);
  return true;
}

}  // namespace kopix::detail
