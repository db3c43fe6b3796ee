#pragma once

#include "common/source.hpp"
#include "job/memory/allocator.hpp"
#include "job/resources.hpp"

namespace kopix::job {

/// Visits a range of the input's frames in blocks, for a job that goes by bands afterwards.
void look_at(const Source& input, const Resources& resources, const IndexRange& frames,
             const FirstLook::Visit& visit);

}  // namespace kopix::job
