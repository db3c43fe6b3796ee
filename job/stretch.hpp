#pragma once

#include "job/operations.hpp"

// convert --auto.

namespace kopix::cli {

/// For blocks of `shape`. Unless each frame has its own scale, it looks at the whole stack now.
Operation make_stretch(const Exec& exec, const StretchStep& step, const Contents& input, const Shape& shape,
                       const FirstLook& look);

std::int64_t stretch_bytes(const StretchStep& step, const Shape& shape);

}  // namespace kopix::cli
