#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>

#include "job/passes.hpp"
#include "job/resources.hpp"

namespace kopix::job {

/// How a job on frames is cut into parts.
struct Cut {
  Blocks blocks = {};
  /// How many of the first passes get only the rows that are needed. The others get whole frames.
  std::size_t local_passes = 0;
  /// The rows of a band of what the local passes give. Without bands, those passes are all views.
  std::optional<std::int64_t> band_rows = {};
};

/// Frames stay whole, unless one is too much. `moved_bytes` is what a frame takes in and out, and
/// `bytes_for` gives the memory of a cut. Throws if none is near the cap.
Cut choose_cut(const Job& job, const Resources& resources, std::int64_t moved_bytes,
               const std::function<std::int64_t(const Cut&)>& bytes_for);

}  // namespace kopix::job
