#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>

#include "common/buffer.hpp"
#include "common/work_file.hpp"
#include "io/axes.hpp"

namespace kopix::io {

/// Reads frames from an array that is packed in chunks which span several. So as to unpack each chunk once,
/// it keeps the latest layer of them: in memory if the workers can spare that, and else in a temporary file.
class Layers {
 public:
  using Fetch = std::function<void(const Box&, std::span<std::byte>)>;

  /// The first one or two of the three or four axes are the frames'. A fetch keeps all workers busy if it has
  /// `task_bytes` for each.
  Layers(Path path, Extents extents, const Extents& chunk, std::int64_t sample_bytes, Fetch fetch,
         Workers& workers, std::int64_t task_bytes, int frame_axes = 1);

  /// The least memory that it takes.
  [[nodiscard]] std::int64_t bytes() const {
    return std::max(bytes_of(m_chunk), std::min(least_piece_bytes, bytes_of(m_extents)));
  }

  void read(std::int64_t first, std::span<std::byte> frames);

 private:
  static constexpr std::int64_t least_piece_bytes = 4 << 20;

  [[nodiscard]] std::int64_t bytes_of(const Extents& extents) const {
    return elements_in(extents) * m_sample_bytes;
  }
  /// Makes a piece as large as it may be within `most_bytes`, and a layer to match.
  void plan(std::int64_t most_bytes);
  [[nodiscard]] std::int64_t frame_bytes() const;
  /// The number of a box's first frame.
  [[nodiscard]] std::int64_t first_frame_of(const Box& box) const;
  [[nodiscard]] Box layer_of(std::int64_t frame) const;
  /// Calls visit(piece, its offset in the temporary file) for the pieces of a layer.
  void for_each_piece(const Box& layer, const std::function<void(const Box&, std::int64_t)>& visit) const;
  void unpack(const Box& layer);
  /// Fills `frames` with those of a box in the layer that the temporary file holds.
  void read_back(const Box& layer, const Box& wanted, std::byte* frames);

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
  Buffer m_buffer;
  std::optional<WorkFile> m_file;
  /// The first frame of the layer that it holds.
  std::optional<std::int64_t> m_held;
};

}  // namespace kopix::io
