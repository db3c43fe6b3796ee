#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>

#include "common/buffer.hpp"
#include "common/work_file.hpp"
#include "io/arrays/axes.hpp"

namespace kopix::io {

/// Reads frames or rows from an array whose packed chunks hold more than that. So as not to unpack a chunk
/// again, it keeps what it has seen of the latest layer of them: one piece in memory, and any others in a
/// temporary file.
class Layers {
 public:
  using Fetch = std::function<void(const Box&, std::span<std::byte>)>;

  /// The first `frame_axes` axes are the frames'. A fetch keeps all workers busy if it has `task_bytes` for
  /// each.
  Layers(Path path, Extents extents, const Extents& chunk, std::int64_t sample_bytes, Fetch fetch,
         Workers& workers, std::int64_t task_bytes, int frame_axes = 1);

  [[nodiscard]] bool spans_frames() const {
    return elements_in({m_chunk.begin(), m_chunk.begin() + m_frame_axes}) > 1;
  }
  /// The least memory that it takes. Chunks within a frame are kept only if the workers can spare the memory.
  [[nodiscard]] std::int64_t bytes() const {
    return spans_frames() ? std::max(bytes_of(m_chunk), std::min(least_piece_bytes, bytes_of(m_extents))) : 0;
  }

  void read(std::int64_t first, std::span<std::byte> frames);
  /// For a box of whole rows of one frame.
  void read_rows(const Box& box, std::size_t row_axis, std::span<std::byte> rows);

 private:
  static constexpr std::int64_t least_piece_bytes = 4 << 20;

  [[nodiscard]] std::int64_t bytes_of(const Extents& extents) const {
    return elements_in(extents) * m_sample_bytes;
  }
  /// Makes the pieces as large as is useful, and as the workers can spare. A job knows that only once it
  /// runs.
  void plan(bool for_whole_frames);
  /// The extents of a layer of such pieces.
  [[nodiscard]] Extents layer_for(const Extents& piece) const;
  void read_box(const Box& wanted, std::span<std::byte> samples);
  /// Brings a part of a piece into the buffer, and gives what the buffer then holds.
  Box load(const Box& piece, const Box& wanted);

  Path m_path;
  Extents m_extents;
  /// Cut to the array.
  Extents m_chunk;
  /// Whole chunks, fetched together.
  Extents m_piece;
  /// The pieces that have the same frames, or the fewest whose frames follow one another.
  Extents m_layer;
  int m_frame_axes;
  std::int64_t m_sample_bytes;
  Fetch m_fetch;
  Workers& m_workers;
  std::int64_t m_task_bytes;
  /// The start of the latest layer, and of the frame from which rows were last read.
  Extents m_layer_start;
  Extents m_frame_start;
  Buffer m_buffer;
  /// The piece that the buffer holds.
  std::optional<Box> m_held;
  std::optional<WorkFile> m_file;
  /// The offsets in that file of pieces, by their starts.
  std::map<Extents, std::int64_t> m_stored;
};

}  // namespace kopix::io
