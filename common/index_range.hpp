#pragma once

#include <algorithm>
#include <cstdint>

namespace kopix {

/// How many pieces of `length` hold `count` items.
constexpr std::int64_t pieces_for(std::int64_t count, std::int64_t length) {
  return (count + length - 1) / length;
}

/// A run of frames, rows or elements.
struct IndexRange {
  std::int64_t first = 0;
  std::int64_t count = 0;

  [[nodiscard]] std::int64_t end() const { return first + count; }
  /// What it has in common with another.
  [[nodiscard]] IndexRange within(const IndexRange& other) const {
    const std::int64_t start = std::max(first, other.first);
    return {start, std::max<std::int64_t>(std::min(end(), other.end()) - start, 0)};
  }

  /// Calls use(piece) for pieces of `length`, of which the last may be shorter.
  template <class Use>
  void for_each_piece(std::int64_t length, const Use& use) const {
    for (std::int64_t start = first; start < end(); start += length)
      use(IndexRange{start, std::min(length, end() - start)});
  }
};

}  // namespace kopix
