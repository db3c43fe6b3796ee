#pragma once

#include <kopix/options/warp.hpp>

#include "job/params.hpp"
#include "job/step.hpp"

namespace kopix::job {

/// The params that all warps have. Unless a border is given, what the input does not cover is NaN.
struct WarpParams {
  WarpOptions options;

  void declare(Params& params);
  [[nodiscard]] WarpOptions checked(const Given& given) const;
};

/// A turn that interpolates.
Steps turn_by(double degrees, bool keeps_size, const WarpOptions& options);

}  // namespace kopix::job
