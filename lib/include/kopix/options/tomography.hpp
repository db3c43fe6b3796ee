#pragma once

#include <cstdint>
#include <optional>

#include <kopix/shape.hpp>

namespace kopix {

/// With fewer frames, sorting them could not tell a stripe from the specimen.
inline constexpr std::int64_t least_destripe_frames = 3;

struct DestripeOptions {
  /// How many neighbouring columns the median takes, up to max_median_size. By default that is 21 above 2000
  /// columns, and else a hundredth of them, but at least 5.
  std::optional<std::int64_t> size = {};
};

/// The furthest that Paganin's filter may spread a pixel: the distance over which its weight falls by e.
inline constexpr double max_paganin_reach = 500;
/// In keV. No phase contrast is made with more, so a greater number is one in eV.
inline constexpr double max_paganin_energy = 2000;

struct PaganinOptions {
  /// In micrometres.
  double pixel_size = 0;
  /// From the specimen to the detector, in metres.
  double distance = 0;
  /// In keV.
  double energy = 0;
  /// The specimen's delta over its beta.
  double ratio = 0;
};

/// The shape in which `paganin` transforms frames of this one.
Shape padded_shape(const Shape& frames, const PaganinOptions& options);

// These throw what a plan would for these options, with no need of an image.
void validate(const DestripeOptions& options);
void validate(const PaganinOptions& options);

namespace detail {

/// In pixels. The filter is 1 / (1 + (2 pi reach f)^2), at f cycles per pixel.
double reach_of(const PaganinOptions& options);

}  // namespace detail
}  // namespace kopix
