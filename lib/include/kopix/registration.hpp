#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>

#include <kopix/detail/arguments.hpp>
#include <kopix/detail/results.hpp>
#include <kopix/options/registration.hpp>
#include <kopix/options/resample.hpp>

namespace kopix {

template <class Exec>
class RegistrationPlan;

namespace detail {

template <class Exec>
class Registration;

template <class Exec>
void run_find_shifts(const Exec& exec, const Region& stack, std::span<Shift> shifts,
                     std::optional<std::span<double>> qualities, const RegistrationPlan<Exec>& plan);

template <class Exec>
class Rotation;

}  // namespace detail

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
  [[nodiscard]] std::size_t workspace_bytes() const;

 private:
  friend class detail::Rotation<Exec>;
  friend void detail::run_find_shifts<Exec>(const Exec& exec, const detail::Region& stack,
                                            std::span<Shift> shifts,
                                            std::optional<std::span<double>> qualities,
                                            const RegistrationPlan& plan);

  RegistrationPlan(const Exec& exec, std::int64_t frames_at_once, const detail::Region& reference,
                   const RegistrationOptions& options);

  std::shared_ptr<const detail::Registration<Exec>> m_registration;
};

/// For each of any number of frames, the shift that lays it on the reference, or NaN if it does not match.
/// `shifts` is a View<Shift*> with an element for each frame, ready for kopix::shift. It neither allocates
/// nor waits.
template <class Exec, class Stack, class Shifts>
void find_shifts(const Exec& exec, const Stack& stack, const Shifts& shifts,
                 const RegistrationPlan<Exec>& plan) {
  detail::run_find_shifts(detail::precompiled(exec), detail::readable<Exec>(stack),
                          detail::values_in<Exec, Shift>("find_shifts", shifts), std::nullopt, plan);
}

/// The same, and how well each frame matched, from 0 to 1, in a View<double*>.
template <class Exec, class Stack, class Shifts, class Qualities>
void find_shifts(const Exec& exec, const Stack& stack, const Shifts& shifts, const Qualities& qualities,
                 const RegistrationPlan<Exec>& plan) {
  detail::run_find_shifts(detail::precompiled(exec), detail::readable<Exec>(stack),
                          detail::values_in<Exec, Shift>("find_shifts", shifts),
                          detail::values_in<Exec, double>("find_shifts", qualities), plan);
}

}  // namespace kopix
