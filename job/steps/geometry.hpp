#pragma once

#include <cstdint>
#include <optional>

#include "common/parse.hpp"
#include "job/step.hpp"

namespace kopix::job {

/// The items that a slice takes from an axis.
struct Picked {
  Stride stride;
  std::int64_t count = 0;
};

/// Nothing if an end lies outside the axis. Python would move that end, and give less than was asked for.
std::optional<Picked> picked_by(const Slice& slice, std::int64_t extent);

/// What `flip --vertical` gives.
NamedStep vertical_flip();

}  // namespace kopix::job
