#pragma once

#include <cstdint>
#include <vector>

#include <kopix/shape.hpp>

namespace demo {

/// Radiographs of a drifting ball with holes, through an uneven beam and a detector with striped gains.
struct Exposures {
  std::vector<std::uint16_t> stack;
  std::vector<std::uint16_t> dark;
  std::vector<std::uint16_t> flat;
};

Exposures expose(const kopix::Shape& stack);

}  // namespace demo
