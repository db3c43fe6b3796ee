#pragma once

#include <Kokkos_Core.hpp>
#include <cstddef>

#include <kopix/detail/arguments.hpp>
#include <kopix/options/filter.hpp>

namespace kopix {

/// A filter of any length up to max_taps, for sources of one shape or with fewer frames.
///
/// If the options need a plan, it owns the taps and the images between the passes; otherwise nothing.
/// Construction allocates and waits. Calls that share a plan share its workspace, so they must not run at the
/// same time.
template <class Exec = Kokkos::DefaultExecutionSpace>
class FilterPlan {
 public:
  FilterPlan(const Exec& exec, const Shape& source_shape, FilterOptions options);

  /// The memory that such a plan would own.
  [[nodiscard]] static std::size_t workspace_bytes(const Shape& source_shape, const FilterOptions& options);
  [[nodiscard]] std::size_t workspace_bytes() const { return m_workspace.size(); }

 private:
  template <class Space, class Source, class Destination>
  friend void filter(const Space& exec, const Source& source, const Destination& destination,
                     const FilterPlan<Space>& plan);

  void run(const Exec& exec, const detail::Region& source, const detail::Region& destination) const;

  Shape m_source_shape;
  FilterOptions m_options;
  Kokkos::View<std::byte*, typename Exec::memory_space> m_workspace;
};

/// As filter with options. It neither allocates nor waits.
template <class Exec, class Source, class Destination>
void filter(const Exec& exec, const Source& source, const Destination& destination,
            const FilterPlan<Exec>& plan) {
  static_assert(!detail::WithFunctor<Source> && !detail::WithFunctor<Destination>,
                "kopix: a FilterPlan takes no functor; run kopix::map before or after it");
  plan.run(detail::precompiled(exec), detail::readable<Exec>(source), detail::writable<Exec>(destination));
}

}  // namespace kopix
