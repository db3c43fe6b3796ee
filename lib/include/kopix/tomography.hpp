#pragma once

#include <Kokkos_Core.hpp>
#include <cstddef>
#include <memory>

#include <kopix/options/tomography.hpp>
#include <kopix/rearrange.hpp>

// What prepares a scan's projections for a reconstruction. Each frame is one angle. The construction of a
// plan allocates and waits, and calls that share a plan must not run at the same time.

namespace kopix {
namespace detail {

template <class Exec>
class Paganin;

}  // namespace detail

/// Workspace for stacks with these frames, columns and channels, and any number of rows.
template <class Exec = Kokkos::DefaultExecutionSpace>
class DestripePlan {
 public:
  DestripePlan(const Exec& exec, const Shape& shape, ElementType type, const DestripeOptions& options = {});

  [[nodiscard]] static std::size_t workspace_bytes(const Shape& shape, ElementType type,
                                                   const DestripeOptions& options = {});
  [[nodiscard]] std::size_t workspace_bytes() const { return m_workspace.size(); }

 private:
  template <class Space, class Source, class Destination>
  friend void destripe(const Space& exec, const Source& source, const Destination& destination,
                       const DestripePlan<Space>& plan);

  void run(const Exec& exec, const detail::Region& source, const detail::Region& destination) const;

  Shape m_shape;
  ElementType m_working;
  DestripeOptions m_options;
  Kokkos::View<std::byte*, typename Exec::memory_space> m_workspace;
};

/// The filter, and workspace for any number of frames of this size. It works in the working type of `type`.
template <class Exec = Kokkos::DefaultExecutionSpace>
class PaganinPlan {
 public:
  PaganinPlan(const Exec& exec, const Shape& shape, ElementType type, const PaganinOptions& options);

  [[nodiscard]] static std::size_t workspace_bytes(const Shape& shape, ElementType type,
                                                   const PaganinOptions& options);
  [[nodiscard]] std::size_t workspace_bytes() const { return m_bytes; }

 private:
  template <class Space, class Source, class Destination>
  friend void paganin(const Space& exec, const Source& source, const Destination& destination,
                      const PaganinPlan<Space>& plan);

  void run(const Exec& exec, const detail::Region& source, const detail::Region& destination) const;

  std::size_t m_bytes;
  std::shared_ptr<const detail::Paganin<Exec>> m_filter;
};

/// Removes what would be rings in the reconstruction. It sorts each pixel's values over the frames, takes the
/// median of neighbouring columns, and puts the values back in their first order. NaN stays. It may run in
/// place.
template <class Exec, class Source, class Destination>
void destripe(const Exec& exec, const Source& source, const Destination& destination,
              const DestripePlan<Exec>& plan) {
  plan.run(detail::precompiled(exec), detail::readable<Exec>(source), detail::writable<Exec>(destination));
}

/// The same with a plan of its own, so it allocates and waits.
template <class Exec, class Source, class Destination>
void destripe(const Exec& exec, const Source& source, const Destination& destination,
              const DestripeOptions& options = {}) {
  const detail::Region stack = detail::readable<Exec>(source);
  const DestripePlan<Exec> plan(exec, stack.shape(), stack.type, options);
  destripe(exec, source, destination, plan);
  exec.fence("kopix::destripe");
}

/// Paganin's phase retrieval of a transmission, without its logarithm. The frames go on with their edges'
/// values. A value that is not finite counts as the mean of its frame and channel, and stays. It may run in
/// place.
template <class Exec, class Source, class Destination>
void paganin(const Exec& exec, const Source& source, const Destination& destination,
             const PaganinPlan<Exec>& plan) {
  plan.run(detail::precompiled(exec), detail::readable<Exec>(source), detail::writable<Exec>(destination));
}

/// The same with a plan of its own, so it allocates and waits.
template <class Exec, class Source, class Destination>
void paganin(const Exec& exec, const Source& source, const Destination& destination,
             const PaganinOptions& options) {
  const detail::Region result = detail::writable<Exec>(destination);
  const PaganinPlan<Exec> plan(exec, result.shape(),
                               working_type(detail::readable<Exec>(source).type, result.type), options);
  paganin(exec, source, destination, plan);
  exec.fence("kopix::paganin");
}

/// Frame r of the destination holds row r of every frame. Doing it again gives the projections back. The
/// views are disjoint.
template <class Exec, class Source, class Destination>
void sinograms(const Exec& exec, const Source& source, const Destination& destination) {
  detail::rearrange(exec, "sinograms", image(source).sinograms(), destination);
}

}  // namespace kopix
