#pragma once

#include <optional>

#include <kopix/detail/region.hpp>

namespace kopix::detail {

/// The pixels of a source, but for those whose mask is not 0.
struct Sample {
  Region source;
  std::optional<Region> mask;
};

}  // namespace kopix::detail
