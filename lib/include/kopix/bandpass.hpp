#pragma once

#include <array>
#include <cstddef>
#include <memory>

#include <kopix/fft_plan.hpp>
#include <kopix/image.hpp>

namespace kopix {
namespace detail {

template <class Exec>
class FiniteFrames;

}  // namespace detail

/// A Butterworth transfer function, and workspace to filter signals of one shape, or with fewer frames. The
/// type is as for an FftPlan. Construction allocates and waits. Calls that share a plan must not run at the
/// same time.
template <class Exec = Kokkos::DefaultExecutionSpace>
class BandpassPlan {
 public:
  BandpassPlan(const Exec& exec, const Shape& signal_shape, ElementType signal_type,
               const BandpassOptions& options);

  [[nodiscard]] static std::size_t workspace_bytes(const Shape& signal_shape, ElementType signal_type);
  [[nodiscard]] std::size_t workspace_bytes() const { return workspace_bytes(m_work.shape(), m_work.type()); }

 private:
  template <class Space, class Source, class Destination>
  friend void bandpass(const Space& exec, const Source& source, const Destination& destination,
                       const BandpassPlan<Space>& plan);

  using Memory = typename Exec::memory_space;

  void run(const Exec& exec, const detail::Planes& source, const detail::Planes& destination) const;

  FftPlan<Exec> m_fft;
  Image<void, Memory> m_transfer;
  Image<void, Memory> m_work;
  /// For the real parts, and any imaginary ones.
  std::array<std::shared_ptr<const detail::FiniteFrames<Exec>>, 2> m_finite;
};

/// fourier_filter with butterworth. A value that is not finite counts as the mean of its frame and channel,
/// and stays as it is in the result. It may run in place.
template <class Exec, class Source, class Destination>
void bandpass(const Exec& exec, const Source& source, const Destination& destination,
              const BandpassPlan<Exec>& plan) {
  plan.run(detail::precompiled(exec), detail::readable_planes<Exec>(source),
           detail::writable_planes<Exec>(destination));
}

/// The same with a plan of its own, so it allocates and waits.
template <class Exec, class Source, class Destination>
void bandpass(const Exec& exec, const Source& source, const Destination& destination,
              const BandpassOptions& options) {
  const detail::Planes result = detail::writable_planes<Exec>(destination);
  const ElementType working =
      working_type(detail::readable_planes<Exec>(source).real().type, result.real().type);
  const BandpassPlan<Exec> plan(exec, result.shape(), result.is_complex() ? complex_type(working) : working,
                                options);
  bandpass(exec, source, destination, plan);
  exec.fence("kopix::bandpass");
}

}  // namespace kopix
