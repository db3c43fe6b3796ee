#include "io/arrays/chunk_grid.hpp"

#include <algorithm>
#include <cstring>

namespace kopix::io {
namespace {

std::int64_t index_in(const Box& box, const Extents& place) {
  std::int64_t index = 0;
  for (std::size_t axis = 0; axis < place.size(); ++axis)
    index = index * box.counts[axis] + place[axis] - box.starts[axis];
  return index;
}

/// The slowest axis from which on a part is one run of a gapless box.
std::size_t run_axis(const Box& whole, const Box& part) {
  std::size_t axis = part.counts.size() - 1;
  while (axis > 0 && part.counts[axis] == whole.counts[axis]) --axis;
  return axis;
}

}  // namespace

ChunkGrid::ChunkGrid(const Box& box, const Extents& chunk) : m_chunk(chunk), m_touched(box) {
  for (std::size_t axis = 0; axis < chunk.size(); ++axis) {
    m_touched.starts[axis] = box.starts[axis] / chunk[axis];
    m_touched.counts[axis] =
        (box.starts[axis] + box.counts[axis] - 1) / chunk[axis] - m_touched.starts[axis] + 1;
  }
}

Box ChunkGrid::chunk(std::int64_t index) const {
  Box box{m_touched.starts, m_chunk};
  for (std::size_t axis = m_chunk.size(); axis-- > 0; index /= m_touched.counts[axis])
    box.starts[axis] = (box.starts[axis] + index % m_touched.counts[axis]) * m_chunk[axis];
  return box;
}

Extents whole_chunks_within(std::int64_t elements, const Extents& chunk, const Extents& extents) {
  Extents piece = intersection({Extents(chunk.size()), chunk}, {Extents(chunk.size()), extents}).counts;
  for (std::size_t axis = piece.size(); axis-- > 0;)
    piece[axis] =
        std::min(piece[axis] * std::max<std::int64_t>(elements / elements_in(piece), 1), extents[axis]);
  return piece;
}

Box intersection(const Box& one, const Box& other) {
  Box both = one;
  for (std::size_t axis = 0; axis < both.starts.size(); ++axis) {
    both.starts[axis] = std::max(one.starts[axis], other.starts[axis]);
    const std::int64_t end =
        std::min(one.starts[axis] + one.counts[axis], other.starts[axis] + other.counts[axis]);
    both.counts[axis] = std::max<std::int64_t>(end - both.starts[axis], 0);
  }
  return both;
}

std::optional<std::int64_t> run_in(const Box& whole, const Box& part) {
  const bool is_run = intersection(whole, part).counts == part.counts &&
                      elements_in({part.counts.begin(), part.counts.begin() + run_axis(whole, part)}) == 1;
  return is_run ? std::optional(index_in(whole, part.starts)) : std::nullopt;
}

void copy_common(const Box& from_box, const std::byte* from, const Box& to_box, std::byte* to,
                 std::int64_t size) {
  const Box part = intersection(from_box, to_box);
  const std::size_t first_in_run = std::max(run_axis(from_box, part), run_axis(to_box, part));
  const std::int64_t run = elements_in({part.counts.begin() + first_in_run, part.counts.end()});
  Extents place = part.starts;
  for (std::int64_t left = elements_in(part.counts); left > 0; left -= run) {
    std::memcpy(to + index_in(to_box, place) * size, from + index_in(from_box, place) * size, run * size);
    for (std::size_t axis = first_in_run; axis-- > 0;) {
      if (++place[axis] < part.starts[axis] + part.counts[axis]) break;
      place[axis] = part.starts[axis];
    }
  }
}

}  // namespace kopix::io
