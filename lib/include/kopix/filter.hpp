#pragma once

#include <string_view>

#include <kopix/detail/arguments.hpp>
#include <kopix/options/filter.hpp>

// Filters run both axes in one kernel, with no workspace, for up to max_direct_taps taps per axis; longer
// ones take a FilterPlan. Source and destination are disjoint, and may differ in type and layout.

namespace kopix {
namespace detail {

template <class Exec>
void run_filter(const Exec& exec, std::string_view operation, const Region& source, const Region& destination,
                const FilterOptions& options);

template <class Exec, class Source, class Destination>
void named_filter(const Exec& exec, std::string_view operation, const Source& source,
                  const Destination& destination, const FilterOptions& options) {
  if constexpr (WithFunctor<Source> || WithFunctor<Destination>) {
    fused_filter(exec, operation, source, destination, options);
  } else {
    run_filter(precompiled(exec), operation, readable<Exec>(source), writable<Exec>(destination), options);
  }
}

}  // namespace detail

/// Correlates with horizontal taps, vertical taps or both, then divides by the divisor. Of n taps, number
/// n / 2 lies on the pixel. Whole-number taps on an integer source are exact.
template <class Exec, class Source, class Destination>
void filter(const Exec& exec, const Source& source, const Destination& destination,
            const FilterOptions& options) {
  detail::named_filter(exec, "filter", source, destination, options);
}

/// Blurs both axes with gaussian_taps(sigma). A sigma of 8.125 or more takes a FilterPlan.
template <class Exec, class Source, class Destination>
void gaussian(const Exec& exec, const Source& source, const Destination& destination,
              const GaussianOptions& options = {}) {
  detail::named_filter(exec, "gaussian", source, destination, as_filter(options));
}

/// The mean of a size x size window; exact for integer sources.
template <class Exec, class Source, class Destination>
void box(const Exec& exec, const Source& source, const Destination& destination,
         const BoxOptions& options = {}) {
  detail::named_filter(exec, "box", source, destination, as_filter(options));
}

}  // namespace kopix
