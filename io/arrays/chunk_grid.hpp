#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "io/arrays/axes.hpp"

namespace kopix::io {

/// The chunks or tiles of an array that a box touches, numbered in the array's order.
class ChunkGrid {
 public:
  ChunkGrid(const Box& box, const Extents& chunk);

  [[nodiscard]] std::int64_t count() const { return elements_in(m_touched.counts); }
  /// Whole, even where it passes the edge of the array.
  [[nodiscard]] Box chunk(std::int64_t index) const;

 private:
  Extents m_chunk;
  /// In chunks.
  Box m_touched;
};

/// The most whole chunks of an array that have no more than `elements`, or else one. It grows along the
/// fastest axis first, and is cut to the array.
Extents whole_chunks_within(std::int64_t elements, const Extents& chunk, const Extents& extents);

Box intersection(const Box& one, const Box& other);

/// The number of a part's first element in a gapless box, if the part lies in it as one run.
std::optional<std::int64_t> run_in(const Box& whole, const Box& part);

/// Copies what two gapless boxes of `size`-byte elements have in common.
void copy_common(const Box& from_box, const std::byte* from, const Box& to_box, std::byte* to,
                 std::int64_t size);

}  // namespace kopix::io
