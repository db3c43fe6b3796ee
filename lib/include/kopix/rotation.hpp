#pragma once

#include <cstddef>
#include <memory>
#include <span>

#include <kopix/options/warp.hpp>
#include <kopix/registration.hpp>

namespace kopix {

/// A reference frame's detail, and workspace to compare frames that have turned with it. The reference is not
/// needed afterwards. Construction allocates and waits. Calls that share a plan must not run at the same
/// time.
template <class Exec = Kokkos::DefaultExecutionSpace>
class RotationPlan {
 public:
  template <class Reference>
  RotationPlan(const Exec& exec, const Reference& reference, const RegistrationOptions& options = {})
      : RotationPlan(detail::readable<Exec>(reference), options, detail::precompiled(exec)) {}

  [[nodiscard]] static std::size_t workspace_bytes(const Shape& reference_shape);
  [[nodiscard]] std::size_t workspace_bytes() const { return m_bytes; }

 private:
  template <class Space, class Stack, class Maps, class Qualities>
  friend void find_rotations(const Space& exec, const Stack& stack, const Maps& maps,
                             const Qualities& qualities, const RotationPlan<Space>& plan);

  RotationPlan(const detail::Region& reference, const RegistrationOptions& options, const Exec& exec);

  void run(const Exec& exec, const detail::Region& stack, std::span<AffineMap> maps,
           std::span<double> qualities) const;

  std::size_t m_bytes;
  std::shared_ptr<const detail::Rotation<Exec>> m_rotation;
};

/// For each of any number of frames, the turn by any angle and the shift that lay it on the reference. `maps`
/// is a View<AffineMap*>, ready for kopix::warp, and holds NaN for a frame that does not match. `qualities`
/// is a View<double*>, as for find_shifts. It neither allocates nor waits.
template <class Exec, class Stack, class Maps, class Qualities>
void find_rotations(const Exec& exec, const Stack& stack, const Maps& maps, const Qualities& qualities,
                    const RotationPlan<Exec>& plan) {
  plan.run(detail::precompiled(exec), detail::readable<Exec>(stack),
           detail::values_in<Exec, AffineMap>("find_rotations", maps),
           detail::values_in<Exec, double>("find_rotations", qualities));
}

}  // namespace kopix
