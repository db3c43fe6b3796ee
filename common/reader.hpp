#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <stdexcept>

#include "common/contents.hpp"

namespace kopix {

/// Gives frames that are gapless, with channels last, in this machine's byte order.
class Reader {
 public:
  Reader() = default;
  Reader(const Reader&) = delete;
  Reader& operator=(const Reader&) = delete;
  virtual ~Reader() = default;

  [[nodiscard]] virtual Contents contents() const = 0;
  /// Fills `frames` with as many frames as it holds, from number `first`.
  virtual void read(std::int64_t first, std::span<std::byte> frames) = 0;
  /// Fills `rows` from one frame. Only for contents that have rows.
  virtual void read_rows(std::int64_t /*frame*/, std::int64_t /*first_row*/, std::span<std::byte> /*rows*/) {
    throw std::logic_error("this stack is read in whole frames");
  }
};

}  // namespace kopix
