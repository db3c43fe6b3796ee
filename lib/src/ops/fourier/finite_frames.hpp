#pragma once

#include <Kokkos_Core.hpp>
#include <cstddef>
#include <string_view>

#include <kopix/detail/region.hpp>

namespace kopix::detail {

/// One value that is not finite would reach every pixel through the spectrum. So a filter runs on a copy in
/// which the mean of each frame and channel stands in for such values, and they are put back afterwards.
///
/// Few frames have any. The copy raises a flag if it meets one, and the other kernels end at once without it.
template <class Exec>
class FiniteFrames {
 public:
  /// For sources of this shape, or with fewer frames.
  FiniteFrames(std::string_view operation, const Shape& shape);

  [[nodiscard]] static std::size_t workspace_bytes(const Shape& shape);

  /// `work` has the source's shape, and holds f32 or f64.
  void load(const Exec& exec, std::string_view operation, const Region& source, const Region& work) const;
  /// Puts those values of the loaded source back into `work`.
  void restore(const Exec& exec, std::string_view operation, const Region& source, const Region& work) const;

 private:
  Kokkos::View<std::byte*, typename Exec::memory_space> m_workspace;
};

}  // namespace kopix::detail
