#include <kopix/histogram.hpp>

#include <algorithm>
#include <vector>

#include <kopix/detail/storage.hpp>

#include "backend/dispatch.hpp"
#include "engine/reduce/reduce_counts.hpp"
#include "engine/selection.hpp"

// A percentile lies between the values of two neighbouring ranks, which a radix selection finds. A key is a
// value's bits, arranged to sort as the values do, and a digit is 11 of those bits. Each pass makes a
// histogram of the next digit, over the keys that start with the digits found so far. So all percentiles
// share the histogram of the first digit.

namespace kopix {
namespace detail {

inline constexpr int digit_bits = 11;
inline constexpr int digit_values = 1 << digit_bits;
/// The scratch holds so many histograms, so one sweep serves so many ranks.
inline constexpr int ranks_per_sweep = bins_per_pass / digit_values;

/// The search for one of the two ranks of a percentile. The lower one has an even index.
struct RankSearch {
  double percent;
  /// How far the percentile lies from the lower rank towards the upper, or NaN if there are no values.
  double weight;
  /// The digits found so far, and the rank among the keys that start with them.
  std::uint64_t key;
  std::int64_t rank;
};

/// The bits of a key that a pass finds.
struct Digit {
  int shift;
  int bits;
  bool is_first;
};

/// Signed integers are counted as the unsigned ones with the same bits, and so need no kernels of their own.
/// Their keys differ only in the sign bit, which a Tally has as its `flip`.
template <class T>
using CountedAs = std::conditional_t<std::is_integral_v<T>, KeyOf<T>, T>;

template <class T>
using WideKey = std::conditional_t<sizeof(T) == 8, std::uint64_t, std::uint32_t>;

/// The Tally for the first digit.
template <class T>
struct FirstDigits {
  static constexpr int shift = std::max(8 * int{sizeof(T)} - digit_bits, 0);

  WideKey<T> flip;
  Usable<T> usable;

  [[nodiscard]] KOPIX_INLINE FirstDigits for_pass(int /*pass*/) const { return *this; }

  template <class Count>
  KOPIX_INLINE void operator()(T value, const Count& count) const {
    count(usable(value), static_cast<int>((key_of(value) ^ flip) >> shift));
  }
};

/// The Tally for a later digit. A key is counted for the first rank of the sweep that starts as it does. The
/// counts of a sweep's ranks interleave.
template <class T>
struct LaterDigits {
  using Key = WideKey<T>;
  /// Such keys have one later digit, and leave room in a Key for the index of a rank.
  static constexpr bool is_narrow = sizeof(T) == 2;

  struct Pass {
    Usable<T> usable;
    Digit digit;
    /// Each rank has the term that cancels its known digits, and adds its index. For a key that starts
    /// otherwise, the sum is far greater, so the least sum tells the rank.
    Key terms[ranks_per_sweep];

    [[nodiscard]] KOPIX_INLINE Key least_sum(Key number) const {
      Key least = number + terms[0];
      KOPIX_UNROLL
      for (int i = 1; i < ranks_per_sweep; ++i) least = smaller<Key>(least, number + terms[i]);
      return least;
    }

    template <class Count>
    KOPIX_INLINE void operator()(T value, const Count& count) const {
      const Key key = key_of(value);
      if constexpr (is_narrow) {
        const Key bin = least_sum(key * ranks_per_sweep);
        count(bin < ranks_per_sweep << FirstDigits<T>::shift, static_cast<int>(bin));
      } else {
        const Key known = key & ~Key{0} << (digit.shift + digit.bits);
        const Key index = least_sum(known);
        count(usable(value) && index < ranks_per_sweep,
              static_cast<int>(((key - known) >> digit.shift) * ranks_per_sweep + index));
      }
    }
  };

  Key flip;
  Usable<T> usable;
  Digit digit;
  const RankSearch* searches;
  int search_count;

  [[nodiscard]] KOPIX_INLINE Pass for_pass(int number) const {
    Pass pass{usable, digit, {}};
    KOPIX_UNROLL
    for (int i = 0; i < ranks_per_sweep; ++i) {
      const RankSearch& search = searches[smaller(number * ranks_per_sweep + i, search_count - 1)];
      pass.terms[i] = i - (static_cast<Key>(search.key) ^ flip) * (is_narrow ? ranks_per_sweep : 1);
    }
    return pass;
  }
};

/// Finds the digits of the ranks of one sweep, and clears their counts. All teams read the counts of the
/// first digit, so those are left to the last kernel.
struct NextDigit {
  static constexpr int per_group = 32;
  static constexpr int most_groups = digit_values / per_group;

  struct Scratch {
    RankSearch searches[ranks_per_sweep];
    /// For each rank: where its counts start, their sums by groups, and the counts of the group that holds
    /// it.
    int starts[ranks_per_sweep];
    std::int64_t sums[ranks_per_sweep][most_groups];
    std::int64_t counts[ranks_per_sweep][per_group];
  };

  RankSearch* searches;
  int search_count;
  std::int64_t* all_counts;
  Digit digit;

  template <class Team>
  KOPIX_INLINE void operator()(const Team& team) const {
    Scratch& scratch = *reinterpret_cast<Scratch*>(team.scratch());
    RankSearch* const own = searches + team.number() * ranks_per_sweep;
    const int ranks = smaller(search_count - team.number() * ranks_per_sweep, ranks_per_sweep + 0);
    const int groups = (1 << digit.bits) / per_group;
    std::int64_t* const counts =
        all_counts + (digit.is_first ? 0 : team.number() * ranks_per_sweep << digit.bits);
    const int stride = digit.is_first ? 1 : ranks_per_sweep;
    // Neighbouring lanes take different ranks, whose counts share cache lines.
    const auto in_parallel = [&](int per_rank, const auto& body) KOPIX_INLINE_LAMBDA {
      for (int item = team.lane(); item < ranks_per_sweep * per_rank; item += Team::threads) {
        if (item % ranks_per_sweep < ranks) body(item % ranks_per_sweep, item / ranks_per_sweep);
      }
      team.barrier();
    };
    in_parallel(1, [&](int i, int) KOPIX_INLINE_LAMBDA { scratch.searches[i] = own[i]; });
    in_parallel(groups, [&](int i, int group) KOPIX_INLINE_LAMBDA {
      int alike = 0;
      while (!digit.is_first && scratch.searches[alike].key != scratch.searches[i].key) ++alike;
      if (group == 0) scratch.starts[i] = alike;
      scratch.sums[i][group] = total(counts + alike + group * per_group * stride, per_group, stride);
    });
    in_parallel(1, [&](int i, int) KOPIX_INLINE_LAMBDA {
      RankSearch& search = scratch.searches[i];
      if (digit.is_first) search = started(search.percent, i % 2, total(scratch.sums[i], groups));
      const int first = per_group * bin_of_rank(search.rank, scratch.sums[i], groups);
      search.key |= static_cast<std::uint64_t>(first) << digit.shift;
      scratch.starts[i] += first * stride;
    });
    in_parallel(per_group, [&](int i, int bin) KOPIX_INLINE_LAMBDA {
      scratch.counts[i][bin] = counts[scratch.starts[i] + bin * stride];
    });
    in_parallel(1, [&](int i, int) KOPIX_INLINE_LAMBDA {
      RankSearch search = scratch.searches[i];
      search.key |= static_cast<std::uint64_t>(bin_of_rank(search.rank, scratch.counts[i], per_group))
                    << digit.shift;
      own[i] = search;
    });
    if (digit.is_first) return;
    for (int bin = team.lane(); bin < ranks_per_sweep << digit.bits; bin += Team::threads) counts[bin] = 0;
  }

  /// `side` is 0 for the lower rank, and 1 for the upper.
  KOPIX_INLINE static RankSearch started(double percent, int side, std::int64_t count) {
    const double place = static_cast<double>(count - 1) * (percent / 100);
    const auto lower = static_cast<std::int64_t>(place);
    return {percent, count == 0 ? not_a_number : place - static_cast<double>(lower), 0,
            smaller(lower + side, count - 1)};
  }

  KOPIX_INLINE static std::int64_t total(const std::int64_t* counts, int size, int stride = 1) {
    std::int64_t sum = 0;
    for (int index = 0; index < size; ++index) sum += counts[index * stride];
    return sum;
  }

  /// The bin that holds the value of this rank. It also reduces `rank` to the rank within that bin. The loop
  /// has no early exit, so that a GPU may overlap its loads.
  KOPIX_INLINE static int bin_of_rank(std::int64_t& rank, const std::int64_t* counts, int size) {
    const std::int64_t wanted = rank;
    std::int64_t sum = 0;
    std::int64_t before = 0;
    int bin = 0;
    for (int index = 1; index < size; ++index) {
      sum += counts[index - 1];
      bin = sum <= wanted ? index : bin;
      before = sum <= wanted ? sum : before;
    }
    rank = wanted - before;
    return bin;
  }
};

/// Stores the results, and clears the counts of the first digit for the next call.
template <class T>
struct BetweenRanks {
  static_assert(max_percentiles <= digit_values);

  const RankSearch* searches;
  double* results;
  int result_count;
  std::int64_t* first_counts;

  KOPIX_INLINE void operator()(int index) const {
    first_counts[index] = 0;
    if (index >= result_count) return;
    const RankSearch* const search = searches + 2 * index;
    const auto lower = static_cast<double>(value_of<T>(static_cast<KeyOf<T>>(search[0].key)));
    const auto upper = static_cast<double>(value_of<T>(static_cast<KeyOf<T>>(search[1].key)));
    const double weight = search->weight;
    const double gap = upper - lower;
    if (Kokkos::isnan(weight)) {
      results[index] = weight;
    } else if (weight == 0 || lower == upper) {
      results[index] = lower;
    } else if (!Kokkos::isfinite(gap)) {
      results[index] = (1 - weight) * lower + weight * upper;
    } else {
      // From the nearer end, as NumPy does.
      results[index] = weight < 0.5 ? lower + gap * weight : upper - gap * (1 - weight);
    }
  }
};

namespace {

template <class Exec>
void sum_on_host(const Exec& exec, std::span<std::int64_t> counts, const SumCounts& sum_counts) {
  const Kokkos::View<std::int64_t*, typename Exec::memory_space> own(counts.data(), counts.size());
  std::vector<std::int64_t> sums = values_on_host(exec, own);
  sum_counts(sums);
  Kokkos::deep_copy(exec, own, Kokkos::View<std::int64_t*, Kokkos::HostSpace>(sums.data(), sums.size()));
  exec.fence("kopix::percentiles::sums");
}

}  // namespace

template <class Exec>
void run_percentiles(const Exec& exec, ElementType type, const ForEachPart& for_each_part,
                     const SumCounts& sum_counts, std::span<double> results,
                     const PercentilePlan<Exec>& plan) {
  constexpr std::string_view operation = "percentiles";
  if (is_complex(type)) fail(operation, "the type is ", type, ", but must be real");
  const std::size_t wanted = plan.m_options.percents.values().size();
  if (results.size() != wanted) {
    fail(operation, "the plan has ", wanted, " percents, but the results' View has room for ",
         results.size());
  }
  const auto ranks = static_cast<int>(2 * wanted);
  auto* const searches = reinterpret_cast<RankSearch*>(plan.m_workspace.data());
  auto* const first_counts = reinterpret_cast<std::int64_t*>(searches + ranks);
  with_type(type, [&](auto zero) {
    using T = decltype(zero);
    using Counted = CountedAs<T>;
    const WideKey<T> flip = std::is_integral_v<T> ? sign_bit<T> : 0;
    const Usable<Counted> usable(plan.m_options.finite_only);
    const auto find = [&](const Digit& digit, std::span<std::int64_t> counts, const auto& tally) {
      for_each_part([&](const Sample& part) {
        if (part.source.type != type) fail(operation, "a part holds ", part.source.type, ", not ", type);
        count_into<Counted>(exec, operation,
                            plan_counting<Counted, Exec>(operation, checked(operation, part)), counts,
                            (digit.is_first ? 1 : ranks_per_sweep) << digit.bits, tally);
      });
      if (sum_counts) sum_on_host(exec, counts, sum_counts);
      launch_teams<reduce_tuning<Exec>.count.threads, 1>(
          exec, {operation, "digits"}, divide_up(ranks, ranks_per_sweep), sizeof(NextDigit::Scratch),
          NextDigit{searches, ranks, counts.data(), digit});
    };
    constexpr int first_shift = FirstDigits<Counted>::shift;
    Digit digit{first_shift, 8 * sizeof(T) - first_shift, true};
    find(digit, std::span(first_counts, 1 << digit.bits), FirstDigits<Counted>{flip, usable});
    if constexpr (first_shift > 0) {
      while (digit.shift > 0) {
        const int bits = std::min(digit.shift, digit_bits);
        digit = {digit.shift - bits, bits, false};
        find(digit, std::span(first_counts + digit_values, round_up(ranks, ranks_per_sweep) << bits),
             LaterDigits<Counted>{flip, usable, digit, searches, ranks});
      }
    }
    launch_items<256, 1>(exec, {operation, "results"}, digit_values,
                         BetweenRanks<T>{searches, results.data(), ranks / 2, first_counts});
  });
}

}  // namespace detail

template <class Exec>
std::size_t PercentilePlan<Exec>::workspace_bytes(const PercentileOptions& options) {
  const std::vector<double>& percents = options.percents.values();
  if (percents.empty() || std::ssize(percents) > max_percentiles) {
    detail::fail("PercentilePlan", "there are ", percents.size(), " percents, but must be 1 to ",
                 max_percentiles);
  }
  for (const double percent : percents) {
    if (std::isnan(percent) || percent < 0 || percent > 100) {
      detail::fail("PercentilePlan", "a percent is ", percent, ", but must lie from 0 to 100");
    }
  }
  constexpr std::size_t histogram_bytes = detail::digit_values * sizeof(std::int64_t);
  const std::size_t ranks = 2 * percents.size();
  return ranks * sizeof(detail::RankSearch) +
         (1 + detail::round_up(ranks, detail::ranks_per_sweep)) * histogram_bytes;
}

template <class Exec>
PercentilePlan<Exec>::PercentilePlan(const Exec& exec, const PercentileOptions& options)
    : m_options(options),
      m_workspace(detail::allocate_bytes<typename Exec::memory_space>(
          "PercentilePlan", "kopix::PercentilePlan", workspace_bytes(options))) {
  std::vector<std::byte> contents(m_workspace.size());
  std::byte* next = contents.data();
  for (const double percent : options.percents.values()) {
    const detail::RankSearch searches[] = {{percent, 0, 0, 0}, {percent, 0, 0, 0}};
    next = std::ranges::copy(std::as_bytes(std::span(searches)), next).out;
  }
  Kokkos::deep_copy(exec, m_workspace,
                    Kokkos::View<std::byte*, Kokkos::HostSpace>(contents.data(), contents.size()));
  exec.fence("kopix::PercentilePlan");
}

#define KOPIX_INSTANTIATE(Exec)                                                               \
  template class PercentilePlan<Exec>;                                                        \
  template void detail::run_percentiles(const Exec&, ElementType, const detail::ForEachPart&, \
                                        const SumCounts&, std::span<double>, const PercentilePlan<Exec>&);
KOPIX_FOR_EACH_SPACE(KOPIX_INSTANTIATE)
#undef KOPIX_INSTANTIATE

}  // namespace kopix
