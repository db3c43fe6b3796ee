#pragma once

#include <cmath>
#include <cstdint>
#include <type_traits>

#include <kopix/detail/kernel/access.hpp>

#include "engine/extremes/run_extremes.hpp"

// How a tile holds its elements in registers, which are its cells. Elements become keys, of which the
// greatest is always the one that is wanted, so one kernel serves both extremes. `Lines` is four cells: the
// same place in a pack of lines.

namespace kopix::detail {

/// One floating-point value in each cell. Its key is itself, or its negative.
template <class SourceAccess>
class WholeCells {
 public:
  using Source = SourceAccess;
  using Packed = Source;
  using Value = typename Source::Value;
  using Lines = Pack<Value, 4>;
  using Run = Block<Value, 4, box_run>;
  static constexpr BoxTileShape shape = box_tile_shape(element_type_of<Value>);

  WholeCells(Extreme extreme, ElementType /*type*/) : m_sign(extreme == Extreme::least ? -1 : 1) {}

  [[nodiscard]] Value constant(double border_value) const { return static_cast<Value>(border_value); }
  [[nodiscard]] KOPIX_INLINE Value key_of(Value value) const { return value * m_sign; }
  [[nodiscard]] KOPIX_INLINE Value value_of(Value key) const { return key * m_sign; }
  KOPIX_INLINE static Lines joined(const Pack<Value, 4>& keys) { return keys; }
  KOPIX_INLINE static Pack<Value, 4> split(const Lines& lines) { return lines; }

  /// Of a pack of T, as it lies in memory.
  template <class T>
  [[nodiscard]] KOPIX_INLINE Lines decoded(const std::uint32_t* words) const {
    Lines lines;
    widen_words<T>(words, lines.element);
    KOPIX_VECTORISE
    for (int j = 0; j < 4; ++j) lines[j] = key_of(lines[j]);
    return lines;
  }

  template <class T>
  KOPIX_INLINE void store(T* address, const Lines& lines) const {
    Pack<T, 4> stored;
    KOPIX_VECTORISE
    for (int j = 0; j < 4; ++j) stored[j] = static_cast<T>(value_of(lines[j]));
    store_aligned(address, stored);
  }

  /// Turns rows of packs into columns of packs, or back. Each square of a pack's size stays in its place.
  KOPIX_INLINE static Run turned(const Run& run) {
    Run result;
    KOPIX_UNROLL
    for (int i = 0; i < box_run; ++i) {
      KOPIX_UNROLL
      for (int j = 0; j < 4; ++j) result[i][j] = run[i / 4 * 4 + j][i % 4];
    }
    return result;
  }

 private:
  Value m_sign;
};

/// Two keys of 16 bits in each cell, so that one instruction compares two pairs. The key of a byte repeats
/// it.
class PairedCells {
 public:
  using Source = Access<int, std::uint8_t, std::uint16_t, std::int16_t>;
  /// Packs of both types of 16 bits move alike.
  using Packed = Access<int, std::uint8_t, std::uint16_t>;
  using Value = int;
  using Lines = Pack<HalfKeys, 4>;
  using Run = Block<HalfKeys, 4, box_run>;
  static constexpr BoxTileShape shape = box_tile_shape(ElementType::u16);

  PairedCells(Extreme extreme, ElementType type)
      : m_flips((extreme == Extreme::least ? ~0U : 0U) ^ (type == ElementType::i16 ? 0x8000'8000U : 0U)) {
    const int size = type == ElementType::u8 ? 0x101 : 1;
    const int lowest = type == ElementType::i16 ? -0x8000 : 0;
    m_scale = extreme == Extreme::least ? -size : size;
    m_offset = extreme == Extreme::least ? 0xFFFF + lowest : -lowest;
    m_lowest = lowest;
    m_shift = type == ElementType::u8 ? 8 : 0;
    m_reverses = extreme == Extreme::least ? 0xFFFF : 0;
  }

  /// In place of NaN it gives the value that never wins.
  [[nodiscard]] int constant(double border_value) const {
    return std::isnan(border_value) ? value_of(0) : static_cast<int>(border_value);
  }
  [[nodiscard]] KOPIX_INLINE int key_of(int value) const { return value * m_scale + m_offset; }
  [[nodiscard]] KOPIX_INLINE int value_of(int key) const {
    return ((key ^ m_reverses) >> m_shift) + m_lowest;
  }

  KOPIX_INLINE static Lines joined(const Pack<int, 8>& keys) {
    Lines lines;
    KOPIX_UNROLL
    for (int j = 0; j < 4; ++j) lines[j] = HalfKeys{pick_bytes<0x5410>(keys[2 * j], keys[2 * j + 1])};
    return lines;
  }

  KOPIX_INLINE static Pack<int, 8> split(const Lines& lines) {
    Pack<int, 8> keys;
    KOPIX_UNROLL
    for (int j = 0; j < 8; ++j) keys[j] = static_cast<int>(bits_of(lines[j / 2]) >> j % 2 * 16 & 0xFFFFU);
    return keys;
  }

  template <class T>
  [[nodiscard]] KOPIX_INLINE Lines decoded(const std::uint32_t* words) const {
    Lines lines;
    KOPIX_UNROLL
    for (int j = 0; j < 4; ++j) {
      const std::uint32_t word = words[j * sizeof(T) / 2] ^ m_flips;
      lines[j] = HalfKeys{sizeof(T) == 2 ? word
                          : j % 2 == 0   ? pick_bytes<0x1100>(word, 0)
                                         : pick_bytes<0x3322>(word, 0)};
    }
    return lines;
  }

  template <class T>
  KOPIX_INLINE void store(T* address, const Lines& lines) const {
    std::uint32_t words[2 * sizeof(T)];
    KOPIX_UNROLL
    for (int j = 0; j < 2 * int{sizeof(T)}; ++j) {
      if constexpr (sizeof(T) == 2) {
        words[j] = bits_of(lines[j]) ^ m_flips;
      } else {
        words[j] = pick_bytes<0x6420>(bits_of(lines[2 * j]), bits_of(lines[2 * j + 1])) ^ m_flips;
      }
    }
    store_words<sizeof words>(address, words);
  }

  KOPIX_INLINE static Run turned(const Run& run) {
    Run result;
    KOPIX_UNROLL
    for (int i = 0; i < box_run; i += 2) {
      KOPIX_UNROLL
      for (int j = 0; j < 4; ++j) {
        const std::uint32_t upper = bits_of(run[2 * j][i / 2]);
        const std::uint32_t lower = bits_of(run[2 * j + 1][i / 2]);
        result[i][j] = HalfKeys{pick_bytes<0x5410>(upper, lower)};
        result[i + 1][j] = HalfKeys{pick_bytes<0x7632>(upper, lower)};
      }
    }
    return result;
  }

 private:
  KOPIX_INLINE static std::uint32_t bits_of(HalfKeys pair) { return static_cast<std::uint32_t>(pair); }

  /// The bits in which a word of elements differs from its keys.
  std::uint32_t m_flips;
  int m_scale;
  int m_offset;
  int m_lowest;
  int m_shift;
  int m_reverses;
};

}  // namespace kopix::detail
