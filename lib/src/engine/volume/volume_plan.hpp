#pragma once

#include <cstdint>

#include <kopix/detail/plan/filter_spec.hpp>

namespace kopix::detail {

/// The same job with its axes permuted. The columns become the destination's fastest axis, and the rows its
/// next, or the source's fastest if that is another. The order does not depend on how many results there are,
/// so a part is summed as the whole is.
FilterSpec in_volume_order(FilterSpec spec);

/// How many planes a team should march through, if `tiles` cover a plane and `resident` teams run at a time.
/// Each segment starts with `halo` planes that give no result.
std::int64_t planes_per_segment(std::int64_t planes, std::int64_t halo, std::int64_t tiles,
                                std::int64_t resident);

}  // namespace kopix::detail
