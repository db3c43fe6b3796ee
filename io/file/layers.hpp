#pragma once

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
/// it keeps the latest layer of them: in memory if that is small, and else in a temporary file.
class Layers {
 public:
  using Fetch = std::function<void(const Box&, std::span<std::byte>)>;

  /// The first one or two of the three or four axes are the frames'.
  Layers(Path path, Extents extents, const Extents& chunk, std::int64_t sample_bytes, Fetch fetch,
         int frame_axes = 1);

  /// The memory that it takes.
  [[nodiscard]] std::int64_t bytes() const { return elements_in(m_piece) * m_sample_bytes; }

  void read(std::int64_t first, std::span<std::byte> frames);

 private:
  [[nodiscard]] std::int64_t frame_bytes() const;
  /// The number of a box's first frame.
  [[nodiscard]] std::int64_t first_frame_of(const Box& box) const;
  [[nodiscard]] Box layer_of(std::int64_t frame) const;
  /// Calls visit(piece, its offset in the temporary file) for the pieces of a layer.
  void for_each_piece(const Box& layer, const std::function<void(const Box&, std::int64_t)>& visit) const;
  void unpack(const Box& layer);
  /// Fills `frames` with those of a box in the layer that the temporary file holds.
  void read_back(const Box& layer, const Box& wanted, std::byte* frames);
  /// Copies a piece from the buffer to its place in `frames`.
  void scatter(const Box& piece, std::byte* frames) const;

  Path m_path;
  Extents m_extents;
  /// Whole chunks, fetched together.
  Extents m_piece;
  /// The pieces that have the same frames, or the fewest whose frames follow one another.
  Extents m_layer;
  int m_frame_axes;
  std::int64_t m_sample_bytes;
  Fetch m_fetch;
  Buffer m_buffer;
  std::optional<WorkFile> m_file;
  /// The first frame of the layer that it holds.
  std::optional<std::int64_t> m_held;
};

}  // namespace kopix::io
