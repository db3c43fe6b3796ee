#pragma once

#include <Kokkos_Core.hpp>
#include <cstdint>

#include <kopix/detail/plan/integers.hpp>
#include <kopix/detail/special_values.hpp>
#include <kopix/detail/window/device_image.hpp>

namespace kopix::detail {

/// Where a padded image held NaN or an infinity. A transform would spread those over the frame, so it gets 0
/// in their place, and they are added afterwards to the results whose windows hold them.
///
/// Each plane has a word that says whether it has any. Each block of 32 x 32 pixels then has a word with a
/// bit for each row that has any, and two words for each row. One marks +infinity, the other -infinity, and
/// both together NaN.
class NonFinite {
 public:
  static std::int64_t words_for(const Shape& padded) {
    return padded.frames * padded.channels * NonFinite(padded, nullptr).m_plane_words;
  }

  /// `words` must start as 0. They are null if all pixels are known to be finite.
  NonFinite(const Shape& padded, std::uint32_t* words)
      : m_words(words),
        m_channels(padded.channels),
        m_blocks_across(divide_up(padded.cols, side)),
        m_plane_words(1 + divide_up(padded.rows, side) * m_blocks_across * block_words) {}

  template <class T>
  KOPIX_INLINE void mark(const Indices& at, T value) const {
    std::uint32_t* const block = block_at(at, at[row_axis] / side, at[col_axis] / side);
    const auto row = static_cast<unsigned>(at[row_axis] % side);
    const std::uint32_t bit = 1U << static_cast<unsigned>(at[col_axis] % side);
    if (!(value < 0)) Kokkos::atomic_or(block + 1 + 2 * row, bit);
    if (!(value > 0)) Kokkos::atomic_or(block + 2 + 2 * row, bit);
    Kokkos::atomic_or(block, 1U << row);
    // Many threads would otherwise queue for this one word.
    if (Kokkos::atomic_load(plane_at(at)) == 0) Kokkos::atomic_store(plane_at(at), 1U);
  }

  [[nodiscard]] KOPIX_INLINE bool any_in_plane(const Indices& at) const {
    return m_words != nullptr && *plane_at(at) != 0;
  }

  /// What they add to the window that starts at `at`: 0, an infinity or NaN. A weight of 0 is skipped.
  [[nodiscard]] KOPIX_INLINE double sum(const Indices& at, const DeviceImage& weights, int rows,
                                        int cols) const {
    const auto top = static_cast<int>(at[row_axis]);
    const auto left = static_cast<int>(at[col_axis]);
    double total = 0;
    for (int down = top / side; down <= (top + rows - 1) / side; ++down) {
      for (int along = left / side; along <= (left + cols - 1) / side; ++along) {
        const std::uint32_t* const block = block_at(at, down, along);
        const std::uint32_t in_window = bits_between(left - along * side, cols);
        for (std::uint32_t lines = block[0] & bits_between(top - down * side, rows); lines != 0;
             lines &= lines - 1) {
          const int row = Kokkos::countr_zero(lines);
          const std::uint32_t rising = block[1 + 2 * row];
          const std::uint32_t falling = block[2 + 2 * row];
          for (std::uint32_t pixels = (rising | falling) & in_window; pixels != 0; pixels &= pixels - 1) {
            const int col = Kokkos::countr_zero(pixels);
            const Indices place{0, down * side + row - top, along * side + col - left, at[channel_axis]};
            const double weight = weights.load(place);
            if (weight == 0) continue;
            if ((rising >> col & 1U) != 0) total += weight * infinity;
            if ((falling >> col & 1U) != 0) total -= weight * infinity;
            if (Kokkos::isnan(total)) return total;
          }
        }
      }
    }
    return total;
  }

 private:
  static constexpr int side = 32;
  static constexpr int block_words = 1 + 2 * side;

  KOPIX_INLINE static std::uint32_t bits_between(int first, int count) {
    return low_bits(first + count) & ~low_bits(first);
  }

  [[nodiscard]] KOPIX_INLINE std::uint32_t* plane_at(const Indices& at) const {
    return m_words + (at[frame_axis] * m_channels + at[channel_axis]) * m_plane_words;
  }

  [[nodiscard]] KOPIX_INLINE std::uint32_t* block_at(const Indices& at, std::int64_t down,
                                                     std::int64_t along) const {
    return plane_at(at) + 1 + (down * m_blocks_across + along) * block_words;
  }

  std::uint32_t* m_words;
  std::int64_t m_channels;
  std::int64_t m_blocks_across;
  std::int64_t m_plane_words;
};

}  // namespace kopix::detail
