#pragma once

#include "job/passes.hpp"
#include "job/workspace.hpp"

namespace kopix::job {

/// Prepares a pass for parts of its result of up to `shape`: takes its workspace, and reads its darks, flats
/// and masks. Without a device it only adds that memory to `footprint`, and the result must not be run.
Operation make_operation(const Pass& pass, const Shape& shape, const Device* device, Footprint& footprint,
                         std::optional<std::int64_t> band_rows = {});

}  // namespace kopix::job
