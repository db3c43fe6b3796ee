#pragma once

#include <Kokkos_Core.hpp>
#include <cstddef>
#include <span>

#include <kopix/detail/merge.hpp>
#include <kopix/detail/results.hpp>
#include <kopix/masked.hpp>
#include <kopix/options/reduce.hpp>

namespace kopix {

template <class Exec>
class StatisticsPlan;

namespace detail {

/// `total` may be empty. With `finite_only`, infinities count as NaN.
template <class Exec>
void run_statistics(const Exec& exec, std::string_view operation, const Sample& sample,
                    std::span<Statistics> frames, std::span<Statistics> total,
                    const StatisticsPlan<Exec>& plan, bool finite_only = false);

template <class Exec>
StackStatistics statistics_on_host(const Exec& exec, const Sample& sample);

}  // namespace detail

/// Workspace for the statistics of sources of one shape, or with fewer frames. Construction allocates and
/// waits. Calls that share a plan must not run at the same time.
template <class Exec = Kokkos::DefaultExecutionSpace>
class StatisticsPlan {
 public:
  StatisticsPlan(const Exec& exec, const Shape& source_shape);

  [[nodiscard]] static std::size_t workspace_bytes(const Shape& source_shape);
  [[nodiscard]] std::size_t workspace_bytes() const { return m_workspace.size(); }

 private:
  friend void detail::run_statistics<Exec>(const Exec& exec, std::string_view operation,
                                           const detail::Sample& sample, std::span<Statistics> frames,
                                           std::span<Statistics> total, const StatisticsPlan& plan,
                                           bool finite_only);

  Shape m_shape;
  Kokkos::View<std::byte*, typename Exec::memory_space> m_workspace;
};

/// The statistics of each frame, over all its channels, and of the whole source, in one pass. `frames` is a
/// View<Statistics*> with an element for each frame, and `total` a View<Statistics>. The source may be
/// masked.
template <class Exec, class Source, class Frames, class Total>
void statistics(const Exec& exec, const Source& source, const Frames& frames, const Total& total,
                const StatisticsPlan<Exec>& plan) {
  static_assert(Total::rank() == 0, "kopix: the total is a Kokkos::View<kopix::Statistics>");
  detail::run_statistics(detail::precompiled(exec), "statistics", detail::sample_of<Exec>(source),
                         detail::values_in<Exec, Statistics>("statistics", frames),
                         detail::values_in<Exec, Statistics>("statistics", total), plan);
}

/// The same on the host. It allocates and waits.
template <class Exec, class Source>
StackStatistics statistics(const Exec& exec, const Source& source) {
  return detail::statistics_on_host(detail::precompiled(exec), detail::sample_of<Exec>(source));
}

/// The statistics of two sets of pixels together. If `later` comes from a part of an image, `corner` is where
/// that part starts.
KOKKOS_INLINE_FUNCTION Statistics merge(const Statistics& earlier, Statistics later,
                                        const Position& corner = {}) {
  later.min_at = detail::moved(later.min_at, corner);
  later.max_at = detail::moved(later.max_at, corner);
  return detail::merged(earlier, later);
}

}  // namespace kopix
