#pragma once

#include <cstddef>
#include <span>
#include <stdexcept>

namespace kopix::io {

using Bytes = std::span<const std::byte>;
using Room = std::span<std::byte>;

/// What is wrong with packed bytes. The caller knows their file, and adds its name.
class DamagedBytes : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace kopix::io
