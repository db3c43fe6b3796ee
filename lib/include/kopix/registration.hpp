#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include <kopix/fft_plan.hpp>
#include <kopix/image.hpp>
#include <kopix/statistics.hpp>
#include <kopix/window_options.hpp>

namespace kopix {

/// A reference frame's spectrum, and workspace to compare `frames_at_once` frames with it. The reference is
/// not needed afterwards. Construction allocates and waits. Calls that share a plan must not run at the same
/// time.
template <class Exec = Kokkos::DefaultExecutionSpace>
class RegistrationPlan {
 public:
  template <class Reference>
  RegistrationPlan(const Exec& exec, const Reference& reference, std::int64_t frames_at_once,
                   const RegistrationOptions& options = {})
      : RegistrationPlan(detail::precompiled(exec), frames_at_once, detail::readable<Exec>(reference),
                         options) {}

  [[nodiscard]] static std::size_t workspace_bytes(const Shape& reference_shape, std::int64_t frames_at_once);
  [[nodiscard]] std::size_t workspace_bytes() const { return workspace_bytes(m_shape, m_shape.frames); }

 private:
  template <class Space, class Stack, class Shifts>
  friend void find_shifts(const Space& exec, const Stack& stack, const Shifts& shifts,
                          const RegistrationPlan<Space>& plan);

  using Memory = typename Exec::memory_space;

  RegistrationPlan(const Exec& exec, std::int64_t frames_at_once, const detail::Region& reference,
                   const RegistrationOptions& options);
  void run(const Exec& exec, const detail::Region& stack, std::span<Shift> shifts) const;
  /// The statistics of the frames, and then of their correlations.
  [[nodiscard]] std::span<Statistics> statistics_of(int stage, std::int64_t frames) const;
  /// Frames with mean 0 and variance 1, times a window that follows `shifts`, if there are any.
  detail::Region windowed(const Exec& exec, const detail::Region& frames, const Shift* shifts) const;

  std::int64_t m_rounds;
  Shape m_shape;
  Image<float, Memory> m_work;
  Image<Kokkos::complex<float>, Memory> m_transfer;
  FftPlan<Exec> m_fft;
  StatisticsPlan<Exec> m_levels;
  StatisticsPlan<Exec> m_peaks;
  Kokkos::View<std::byte*, Memory> m_statistics;
};

/// For each of any number of frames, the shift that lays it on the reference, by phase correlation. `shifts`
/// is a View<Shift*> with an element for each frame, ready for kopix::shift. It neither allocates nor waits.
template <class Exec, class Stack, class Shifts>
void find_shifts(const Exec& exec, const Stack& stack, const Shifts& shifts,
                 const RegistrationPlan<Exec>& plan) {
  plan.run(detail::precompiled(exec), detail::readable<Exec>(stack),
           detail::values_in<Exec, Shift>("find_shifts", shifts));
}

}  // namespace kopix
