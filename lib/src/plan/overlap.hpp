#pragma once

#include <kopix/detail/region.hpp>

namespace kopix::detail {

/// Whether two regions share a byte. Exact, unless strides are so tangled that a million steps do not settle
/// it; the answer is then yes.
bool overlap(const Region& first, const Region& second);

/// Whether two indices of the region name one element.
bool overlaps_itself(const Region& region);

/// Whether each index names the same bytes in both.
bool coincide(const Region& first, const Region& second);

}  // namespace kopix::detail
