#pragma once

#include <cstdint>

#include <kopix/detail/planes.hpp>
#include <kopix/options/tomography.hpp>

#include "job.hpp"

namespace bench {

/// Enough about a Fourier job for a peer to repeat it on dense buffers of its own.
struct FourierJob {
  enum class Kind : std::uint8_t { complex, to_half, from_half, split, filter, volume };

  Kind kind;
  kopix::Shape shape;
  bool in_double = false;
};

// Each peer is a build feature.
Peer cufft_peer(const FourierJob& job);
/// For dense f32 frames. It pads them to the size that kopix takes.
Call cufft_paganin_call(const Region& source, const Region& destination,
                        const kopix::PaganinOptions& options);
/// Complex f32 only, with a measured plan.
Peer fftw_peer(const FourierJob& job, int threads);

/// At frequencies in cycles per pixel.
double paganin_gain(const kopix::PaganinOptions& options, double vertical, double horizontal);

// These look at the last frame, and throw if it is wrong.

/// Compares a few frequencies with their direct sums.
void check_spectrum(const kopix::detail::Planes& signal, const kopix::detail::Planes& spectrum);
/// The same for a transform of dense c64 along the frames too.
void check_volume_spectrum(const kopix::detail::Planes& signal, const kopix::detail::Planes& spectrum);
/// For a transform there and back that does not normalise.
void check_round_trip(const Region& signal, const Region& result);
/// As a transfer function, a periodic Hann window is the taps -1/4, 1/2, -1/4 along each axis.
void check_hann_filter(const Region& source, const Region& result, double tolerance);

}  // namespace bench
