#pragma once

#include <cstdint>
#include <cstring>
#include <utility>

#include "engine/fft/thread_tile.hpp"

// On a host, a cell is a vector of real parts and a vector of imaginary parts, with a lane for each line.
// Shuffles convert between that and the interleaved complex numbers in memory.

namespace kopix::detail {

/// Loads and stores one point of each line of a tile. In memory's order, those are two vectors of alternating
/// real and imaginary parts.
template <class Tile>
class LanesInMemory {
 public:
  using Real = typename Tile::Real;
  using Value = typename Tile::Value;
  using Cell = typename Tile::Cell;

  KOPIX_INLINE explicit LanesInMemory(std::byte* const (&lines)[Tile::width]) {
    for (int lane = 0; lane < width; ++lane) {
      m_lines[lane] = lines[lane];
      m_adjacent &= lines[lane] - lines[0] == lane * 2 * static_cast<int>(sizeof(Real));
    }
  }

  [[nodiscard]] KOPIX_INLINE Cell load(std::int64_t offset) const {
    prefetch_next_tile(offset);
    return separated(load_half<0>(offset, EachWord{}), load_half<1>(offset, EachWord{}), EachLane{});
  }

  KOPIX_INLINE void store(std::int64_t offset, const Cell& cell) const {
    prefetch_next_tile(offset);
    store_half<0>(offset, cell, EachLane{}, EachWord{});
    store_half<1>(offset, cell, EachLane{}, EachWord{});
  }

 private:
  using Word = std::uint64_t;
  static constexpr int width = Tile::width;
  static constexpr int words = sizeof(Value) / sizeof(Word);
  static constexpr int words_per_point = 2 * sizeof(Real) / sizeof(Word);
  using Words = typename LanesOf<Word, words>::Type;
  using EachLane = std::make_integer_sequence<int, width>;
  using EachWord = std::make_integer_sequence<int, words>;

  [[nodiscard]] KOPIX_INLINE std::byte* word_at(int word, std::int64_t offset) const {
    return m_lines[word / words_per_point] + offset + word % words_per_point * sizeof(Word);
  }

  /// A CPU's own prefetcher follows neither columns nor short rows. If the lines are adjacent, one prefetch
  /// covers them all. Otherwise each point prefetches for a different line, in rotation.
  KOPIX_INLINE void prefetch_next_tile(std::int64_t offset) const {
    const auto lane = static_cast<std::uint64_t>(offset) / (2 * sizeof(Real)) % width;
    __builtin_prefetch(m_lines[m_adjacent ? 0 : lane] + offset + width * (m_lines[1] - m_lines[0]), 0, 2);
  }

  template <class T>
  KOPIX_INLINE static T read(const std::byte* address) {
    T value;
    std::memcpy(&value, address, sizeof value);
    return value;
  }

  template <class T>
  KOPIX_INLINE static void write(std::byte* address, T value) {
    std::memcpy(address, &value, sizeof value);
  }

  template <int Half, int... Each>
  [[nodiscard]] KOPIX_INLINE Value load_half(std::int64_t offset,
                                             std::integer_sequence<int, Each...> /*words*/) const {
    if (m_adjacent) return read<Value>(word_at(Half * words, offset));
    return same_bits<Value>(Words{read<Word>(word_at(Half * words + Each, offset))...});
  }

  template <int... Lane>
  KOPIX_INLINE static Cell separated(Value low, Value high, std::integer_sequence<int, Lane...> /*lanes*/) {
    return {Value{(2 * Lane < width ? low[2 * Lane % width] : high[2 * Lane % width])...},
            Value{(2 * Lane < width ? low[(2 * Lane + 1) % width] : high[(2 * Lane + 1) % width])...}};
  }

  template <int Half, int... Lane, int... Each>
  KOPIX_INLINE void store_half(std::int64_t offset, const Cell& cell,
                               std::integer_sequence<int, Lane...> /*lanes*/,
                               std::integer_sequence<int, Each...> /*words*/) const {
    const Value parts{
        (Lane % 2 == 0 ? cell.re[(Half * width + Lane) / 2] : cell.im[(Half * width + Lane) / 2])...};
    if (m_adjacent) return write(word_at(Half * words, offset), parts);
    const auto bits = same_bits<Words>(parts);
    (write<Word>(word_at(Half * words + Each, offset), bits[Each]), ...);
  }

  std::byte* m_lines[width];
  bool m_adjacent = true;
};

}  // namespace kopix::detail
