#pragma once

#include <Kokkos_Core.hpp>
#include <cstddef>
#include <cstdint>

#include <kopix/image.hpp>

namespace kopix::detail {

/// A frame's mean, and its roughness: the typical difference between a pixel and the median round it.
struct FrameLevels {
  float mean;
  float roughness;
  /// How many pixels in the sample differ from that median.
  int rough_pixels;
};

/// Converts frames to the f32 images that registration compares, called features. In these, the detector's
/// own artefacts have little or no weight: hot pixels, cosmic rays, bad columns and the gaps between modules.
/// A pixel without a value is NaN, and the others have a mean of about 0.
template <class Exec>
class FeatureExtractor {
 public:
  using Memory = typename Exec::memory_space;
  using Frames = ImageView<float, Memory>;

  /// Learns the reference's gaps and the range of its values. It overwrites the first frame of `features`
  /// and `spare`, whose rows and columns are the reference's.
  FeatureExtractor(const Exec& exec, const Region& reference, const Frames& features, const Frames& spare);

  [[nodiscard]] static std::size_t workspace_bytes(const Shape& stack);

  /// `features` and `spare` have as many frames as `frames`.
  void extract(const Exec& exec, const Region& frames, const Frames& features, const Frames& spare) const;

  /// The levels of the frames in the latest call of `extract`.
  [[nodiscard]] const Kokkos::View<FrameLevels*, Memory>& levels() const { return m_levels; }

  /// If the reference has gaps, a Gaussian blur of this sigma is subtracted from each frame. Otherwise it is
  /// 0.
  [[nodiscard]] double high_pass_sigma() const;

 private:
  void make_grey(const Exec& exec, const Region& frames, const Frames& grey) const;

  Image<std::uint8_t, Memory> m_gaps;
  Kokkos::View<FrameLevels*, Memory> m_levels;
  /// Pixels become (value - m_zero) * m_scale before they are rounded to f32, so that a large offset or an
  /// extreme scale loses no precision.
  double m_zero = 0;
  double m_scale = 1;
  float m_reference_roughness = 1;
  float m_least_roughness = 0;
  /// Both are in units of the roughness. An excess over the background is clipped to `m_highest`. One above
  /// `m_foreign` is far brighter than anything in the reference, and is removed.
  float m_highest = 100;
  float m_foreign = 100;
  bool m_has_gaps = false;
};

}  // namespace kopix::detail
