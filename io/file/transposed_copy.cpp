#include "io/file/transposed_copy.hpp"

#include <algorithm>
#include <cstring>

#include "common/buffer.hpp"

namespace kopix::io {
namespace {

/// The lines of a tile in a matrix, in bytes.
struct Lines {
  std::int64_t count;
  std::int64_t length;
  std::int64_t pitch;

  /// Calls move(offset in the matrix, part of the tile) as few times as it can.
  template <class Move>
  void for_each(const Buffer& tile, const Move& move) const {
    if (length == pitch) return move(0, tile.first(count * length));
    for (std::int64_t line = 0; line < count; ++line)
      move(line * pitch, tile.all().subspan(line * length, length));
  }
};

}  // namespace

std::unique_ptr<WorkFile> transposed_copy(const InputFile& file, std::int64_t offset, std::int64_t rows,
                                          std::int64_t cols, std::int64_t size) {
  auto copy = std::make_unique<WorkFile>(file.path(), rows * cols * size);
  // As nearly square as the matrix allows, so that neither the reads nor the writes are short.
  constexpr std::int64_t side = 1024;
  const std::int64_t tile_rows = items_per_piece(std::min(cols, side) * size, rows);
  const std::int64_t tile_cols = items_per_piece(tile_rows * size, cols);
  const Buffer tile(file.path(), tile_rows * tile_cols * size);
  const Buffer transposed(file.path(), tile_rows * tile_cols * size);
  for (std::int64_t top = 0; top < rows; top += tile_rows) {
    for (std::int64_t left = 0; left < cols; left += tile_cols) {
      const std::int64_t height = std::min(tile_rows, rows - top);
      const std::int64_t width = std::min(tile_cols, cols - left);
      Lines{height, width * size, cols * size}.for_each(
          tile, [&](std::int64_t at, std::span<std::byte> part) {
            file.read(offset + (top * cols + left) * size + at, part);
          });
      for (std::int64_t col = 0; col < width; ++col) {
        for (std::int64_t row = 0; row < height; ++row)
          std::memcpy(transposed.data() + (col * height + row) * size,
                      tile.data() + (row * width + col) * size, size);
      }
      Lines{width, height * size, rows * size}.for_each(transposed,
                                                        [&](std::int64_t at, std::span<std::byte> part) {
                                                          copy->write((left * rows + top) * size + at, part);
                                                        });
    }
  }
  return copy;
}

}  // namespace kopix::io
