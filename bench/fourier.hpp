#pragma once

#include <cstdint>

#include "job.hpp"

namespace bench {

/// Enough about a Fourier job for a peer to repeat it on dense buffers of its own.
struct FourierJob {
  enum class Kind : std::uint8_t { complex, to_half, from_half, split, filter };

  Kind kind;
  kopix::Shape shape;
  bool in_double = false;
};

// Each peer is a build feature.
Call cufft_call(const FourierJob& job);
/// Complex f32 only, with a measured plan.
Call fftw_call(const FourierJob& job, int threads);

}  // namespace bench
