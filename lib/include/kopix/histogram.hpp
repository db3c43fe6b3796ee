#pragma once

#include <Kokkos_Core.hpp>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include <kopix/detail/results.hpp>
#include <kopix/masked.hpp>
#include <kopix/options/reduce.hpp>

// Histograms and percentiles take all frames and channels of a source together. It may be masked.

namespace kopix {

template <class Exec>
class PercentilePlan;

/// Replaces each count with its sum over all the processes that share a source.
using SumCounts = std::function<void(std::span<std::int64_t>)>;

namespace detail {

/// Calls its argument with each part of a source.
using ForEachPart = std::function<void(const std::function<void(const Sample&)>&)>;

template <class Exec>
void run_histogram(const Exec& exec, const Sample& sample, std::span<std::int64_t> counts,
                   const HistogramOptions& options);

template <class Exec>
void run_percentiles(const Exec& exec, ElementType type, const ForEachPart& for_each_part,
                     const SumCounts& sum_counts, std::span<double> results,
                     const PercentilePlan<Exec>& plan);

}  // namespace detail

/// NumPy's histogram. `counts` is a View<std::int64_t*> with an element for each bin.
template <class Exec, class Source, class Counts>
void histogram(const Exec& exec, const Source& source, const Counts& counts,
               const HistogramOptions& options) {
  detail::run_histogram(detail::precompiled(exec), detail::sample_of<Exec>(source),
                        detail::values_in<Exec, std::int64_t>("histogram", counts), options);
}

/// Workspace for some percentiles of any source. Construction allocates and waits. Calls that share a plan
/// must not run at the same time.
template <class Exec = Kokkos::DefaultExecutionSpace>
class PercentilePlan {
 public:
  PercentilePlan(const Exec& exec, const PercentileOptions& options);

  [[nodiscard]] static std::size_t workspace_bytes(const PercentileOptions& options);
  [[nodiscard]] std::size_t workspace_bytes() const { return m_workspace.size(); }

 private:
  friend void detail::run_percentiles<Exec>(const Exec& exec, ElementType type,
                                            const detail::ForEachPart& for_each_part,
                                            const SumCounts& sum_counts, std::span<double> results,
                                            const PercentilePlan& plan);

  PercentileOptions m_options;
  Kokkos::View<std::byte*, typename Exec::memory_space> m_workspace;
};

/// NumPy's nanpercentile, exact for every type. `results` is a View<double*> with an element for each
/// percent.
template <class Exec, class Source, class Results>
void percentiles(const Exec& exec, const Source& source, const Results& results,
                 const PercentilePlan<Exec>& plan) {
  const detail::Sample sample = detail::sample_of<Exec>(source);
  detail::run_percentiles(
      detail::precompiled(exec), sample.source.type, [&](const auto& count) { count(sample); }, nullptr,
      detail::values_in<Exec, double>("percentiles", results), plan);
}

/// The percentiles of a source of `type` that is never in memory at once. `for_each_part(count)` must call
/// count(part) once for each of its parts, in any order; it is called once for every 11 bits of the type.
/// Where several processes have parts, each passes `sum_counts`. It allocates and waits.
template <class Exec, class Parts>
std::vector<double> percentiles_of_parts(const Exec& exec, ElementType type, const Parts& for_each_part,
                                         const PercentileOptions& options,
                                         const SumCounts& sum_counts = nullptr) {
  const PercentilePlan<Exec> plan(detail::precompiled(exec), options);
  const Kokkos::View<double*, typename Exec::memory_space> results(
      Kokkos::view_alloc(Kokkos::WithoutInitializing, "kopix::percentiles"),
      options.percents.values().size());
  detail::run_percentiles(
      exec, type,
      [&](const auto& count) {
        for_each_part([&](const auto& part) { count(detail::sample_of<Exec>(part)); });
      },
      sum_counts, {results.data(), results.size()}, plan);
  return values_on_host(exec, results);
}

/// The percentiles of one source, on the host. It allocates and waits.
template <class Exec, class Source>
std::vector<double> percentiles(const Exec& exec, const Source& source, const PercentileOptions& options) {
  return percentiles_of_parts(
      exec, detail::sample_of<Exec>(source).source.type, [&](const auto& count) { count(source); }, options);
}

}  // namespace kopix
