#pragma once

#include <cstddef>

#include <kopix/histogram.hpp>
#include <kopix/image.hpp>
#include <kopix/options/astronomy.hpp>
#include <kopix/statistics.hpp>

// What brings a CCD's frames to a common level. The construction of a plan allocates and waits, and calls
// that share a plan must not run at the same time.

namespace kopix {

/// Room for the levels of sources of this shape. They may have fewer frames, and fewer rows if the overscan
/// is columns. The levels are held in the working type of `type`.
template <class Exec = Kokkos::DefaultExecutionSpace>
class OverscanPlan {
 public:
  OverscanPlan(const Exec& exec, const Shape& shape, ElementType type, const OverscanOptions& options);

  [[nodiscard]] static std::size_t workspace_bytes(const Shape& shape, ElementType type,
                                                   const OverscanOptions& options);
  [[nodiscard]] std::size_t workspace_bytes() const { return m_levels.bytes(); }

 private:
  template <class Space, class Source, class Destination>
  friend void overscan(const Space& exec, const Source& source, const Destination& destination,
                       const OverscanPlan<Space>& plan);

  void run(const Exec& exec, const detail::Region& source, const detail::Region& destination) const;

  Shape m_shape;
  OverscanOptions m_options;
  Image<void, typename Exec::memory_space> m_levels;
};

/// Workspace for sources of this shape, or with fewer frames.
template <class Exec = Kokkos::DefaultExecutionSpace>
class NormalisePlan {
 public:
  using Levels = Kokkos::View<double*, typename Exec::memory_space>;

  NormalisePlan(const Exec& exec, const Shape& shape, const NormaliseOptions& options = {});

  [[nodiscard]] static std::size_t workspace_bytes(const Shape& shape, const NormaliseOptions& options = {});
  [[nodiscard]] std::size_t workspace_bytes() const { return workspace_bytes(m_shape, m_options); }

  /// It starts with the level that each frame of the latest call had.
  [[nodiscard]] const Levels& levels() const { return m_levels; }

 private:
  template <class Space, class Source, class Destination>
  friend void normalise(const Space& exec, const Source& source, const Destination& destination,
                        const NormalisePlan<Space>& plan);

  void run(const Exec& exec, const detail::Region& source, const detail::Region& destination) const;

  Shape m_shape;
  NormaliseOptions m_options;
  StatisticsPlan<Exec> m_means;
  PercentilePlan<Exec> m_medians;
  Kokkos::View<Statistics*, typename Exec::memory_space> m_statistics;
  Levels m_levels;
  Levels m_factors;
};

/// Subtracts from each row the level of its overscan columns, or the same for columns. The overscan stays a
/// part of the frame. It may run in place.
template <class Exec, class Source, class Destination>
void overscan(const Exec& exec, const Source& source, const Destination& destination,
              const OverscanPlan<Exec>& plan) {
  plan.run(detail::precompiled(exec), detail::readable<Exec>(source), detail::writable<Exec>(destination));
}

/// The same with a plan of its own, so it allocates and waits.
template <class Exec, class Source, class Destination>
void overscan(const Exec& exec, const Source& source, const Destination& destination,
              const OverscanOptions& options) {
  const detail::Region result = detail::writable<Exec>(destination);
  const OverscanPlan<Exec> plan(exec, result.shape(),
                                working_type(detail::readable<Exec>(source).type, result.type), options);
  overscan(exec, source, destination, plan);
  exec.fence("kopix::overscan");
}

/// Scales each frame so that the median or the mean of its finite values, over all channels, is the same. A
/// frame whose own is not above 0 becomes NaN, which `combine` skips. It may run in place.
template <class Exec, class Source, class Destination>
void normalise(const Exec& exec, const Source& source, const Destination& destination,
               const NormalisePlan<Exec>& plan) {
  plan.run(detail::precompiled(exec), detail::readable<Exec>(source), detail::writable<Exec>(destination));
}

/// The same with a plan of its own, so it allocates and waits.
template <class Exec, class Source, class Destination>
void normalise(const Exec& exec, const Source& source, const Destination& destination,
               const NormaliseOptions& options = {}) {
  const NormalisePlan<Exec> plan(exec, detail::writable<Exec>(destination).shape(), options);
  normalise(exec, source, destination, plan);
  exec.fence("kopix::normalise");
}

}  // namespace kopix
