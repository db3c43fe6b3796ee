#include <kopix/histogram.hpp>

#include <algorithm>
#include <vector>

#include <kopix/detail/storage.hpp>

#include "backend/dispatch.hpp"
#include "engine/reduce/reduce_counts.hpp"
#include "engine/window/selection.hpp"

// A percentile lies between the values of two neighbouring ranks, which a radix selection finds. A key is a
// value's bits, arranged to sort as the values do, and a digit is 11 of those bits. Each pass makes a
// histogram of the next digit, over the keys that start with the digits found so far.

namespace kopix {
namespace detail {

inline constexpr int digit_bits = 11;
inline constexpr int digit_values = 1 << digit_bits;

struct PercentileSearch {
  double percent;
  /// How far the percentile lies from the lower rank towards the upper, or NaN if there are no values.
  double weight;
  /// For the lower and the upper rank: the digits found so far, and the rank among the keys that start with
  /// them.
  std::uint64_t keys[2];
  std::int64_t ranks[2];
};

/// The lowest bit of the digit that a pass finds, and a mask of the bits above that digit.
struct Digit {
  int shift;
  std::uint64_t known;
};

/// The Tally for one digit. Each pass serves one percentile, with a set of counts for each of its two ranks.
template <class T>
struct DigitsOfRanks {
  using Key = KeyOf<T>;

  struct Pass {
    Usable<T> usable;
    int shift;
    Key known;
    Key lower;
    Key upper;

    template <class Count>
    KOPIX_INLINE void operator()(T value, const Count& count) const {
      const Key key = key_of(value);
      const auto digit = static_cast<int>((key & ~known) >> shift);
      count(usable(value) && (key & known) == lower, digit);
      count(usable(value) && lower != upper && (key & known) == upper, digit_values + digit);
    }
  };

  const PercentileSearch* searches;
  Usable<T> usable;
  Digit digit;

  [[nodiscard]] KOPIX_INLINE Pass for_pass(int pass) const {
    const auto known = static_cast<Key>(digit.known);
    return {usable, digit.shift, known, static_cast<Key>(searches[pass].keys[0] & known),
            static_cast<Key>(searches[pass].keys[1] & known)};
  }
};

/// Finds the digits that the ranks fall in, and clears the counts for the next pass.
struct NextDigit {
  static constexpr int per_group = 32;
  static constexpr int groups = digit_values / per_group;
  static constexpr int scratch_bytes = 2 * groups * sizeof(std::int64_t);

  PercentileSearch* searches;
  std::int64_t* all_counts;
  Digit digit;

  template <class Team>
  KOPIX_INLINE void operator()(const Team& team) const {
    std::int64_t* const counts = all_counts + team.number() * 2 * digit_values;
    auto* const sums = reinterpret_cast<std::int64_t*>(team.scratch());
    for (int group = team.lane(); group < 2 * groups; group += Team::threads) {
      sums[group] = total(counts + group * per_group, per_group);
    }
    team.barrier();
    if (team.lane() == 0) advance(searches[team.number()], counts, sums);
    team.barrier();
    for (int bin = team.lane(); bin < 2 * digit_values; bin += Team::threads) counts[bin] = 0;
  }

  KOPIX_INLINE void advance(PercentileSearch& search, const std::int64_t* counts,
                            const std::int64_t* sums) const {
    if (digit.known == 0) {
      const std::int64_t last = total(sums, groups) - 1;
      const double place = static_cast<double>(last) * (search.percent / 100);
      const auto lower = static_cast<std::int64_t>(place);
      search = {search.percent,
                last < 0 ? not_a_number : place - static_cast<double>(lower),
                {0, 0},
                {lower, smaller(lower + 1, last)}};
    }
    // Ranks that agree so far share the first set of counts.
    const bool apart = search.keys[0] != search.keys[1];
    for (int side = 0; side < 2; ++side) {
      const int set = apart ? side : 0;
      const int first = per_group * bin_of_rank(search.ranks[side], sums + set * groups, groups);
      const int found =
          first + bin_of_rank(search.ranks[side], counts + set * digit_values + first, per_group);
      search.keys[side] |= static_cast<std::uint64_t>(found) << digit.shift;
    }
  }

  KOPIX_INLINE static std::int64_t total(const std::int64_t* counts, int size) {
    std::int64_t sum = 0;
    for (int index = 0; index < size; ++index) sum += counts[index];
    return sum;
  }

  /// The bin that holds the value of this rank. It also reduces `rank` to the rank within that bin.
  KOPIX_INLINE static int bin_of_rank(std::int64_t& rank, const std::int64_t* counts, int size) {
    int index = 0;
    for (; index < size - 1 && rank >= counts[index]; ++index) rank -= counts[index];
    return index;
  }
};

template <class T>
struct BetweenRanks {
  const PercentileSearch* searches;
  double* results;

  KOPIX_INLINE void operator()(int index) const {
    const PercentileSearch& search = searches[index];
    const auto lower = static_cast<double>(value_of<T>(static_cast<KeyOf<T>>(search.keys[0])));
    const auto upper = static_cast<double>(value_of<T>(static_cast<KeyOf<T>>(search.keys[1])));
    const double weight = search.weight;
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
  auto* const searches = reinterpret_cast<PercentileSearch*>(plan.m_workspace.data());
  const std::span counts(reinterpret_cast<std::int64_t*>(searches + wanted), wanted * 2 * digit_values);
  with_type(type, [&](auto zero) {
    using T = decltype(zero);
    Digit digit{8 * sizeof(T), 0};
    while (digit.shift > 0) {
      digit.shift = std::max(digit.shift - digit_bits, 0);
      for_each_part([&](const Sample& part) {
        if (part.source.type != type) fail(operation, "a part holds ", part.source.type, ", not ", type);
        count_into<T>(exec, operation, plan_counting<T, Exec>(operation, checked(operation, part)), counts,
                      2 * digit_values,
                      DigitsOfRanks<T>{searches, Usable<T>(plan.m_options.finite_only), digit});
      });
      if (sum_counts) sum_on_host(exec, counts, sum_counts);
      launch_teams<reduce_tuning<Exec>.sweep.threads, 1>(exec, {operation, "digits"}, std::ssize(results),
                                                         NextDigit::scratch_bytes,
                                                         NextDigit{searches, counts.data(), digit});
      digit.known = ~std::uint64_t{0} << digit.shift;
    }
    launch_items<256, 1>(exec, {operation, "results"}, std::ssize(results),
                         BetweenRanks<T>{searches, results.data()});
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
  return percents.size() *
         (sizeof(detail::PercentileSearch) + 2 * detail::digit_values * sizeof(std::int64_t));
}

template <class Exec>
PercentilePlan<Exec>::PercentilePlan(const Exec& exec, const PercentileOptions& options)
    : m_options(options),
      m_workspace(detail::allocate_bytes<typename Exec::memory_space>(
          "PercentilePlan", "kopix::PercentilePlan", workspace_bytes(options))) {
  std::vector<std::byte> contents(m_workspace.size());
  std::byte* next = contents.data();
  for (const double percent : options.percents.values()) {
    const detail::PercentileSearch search{percent, 0, {}, {}};
    next = std::ranges::copy(std::as_bytes(std::span(&search, 1)), next).out;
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
