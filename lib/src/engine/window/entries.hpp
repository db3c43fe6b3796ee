#pragma once

#include <cstdint>

#include "engine/selection.hpp"

// An entry is a pixel of a tile: a key, which orders it by its value, and a place of 16 bits, which tells the
// windows that hold it. A team sorts its entries in scratch.

namespace kopix::detail {

/// An entry whose key of 16 or 32 bits shares one integer with its place.
template <class Key>
struct TileEntry {
  using Bits = std::conditional_t<sizeof(Key) == 2, std::uint32_t, std::uint64_t>;
  Bits bits;

  KOPIX_INLINE static TileEntry of(Key key, unsigned place) { return {Bits{key} << 8 * sizeof(Key) | place}; }
  [[nodiscard]] KOPIX_INLINE Key key() const { return static_cast<Key>(bits >> 8 * sizeof(Key)); }
  [[nodiscard]] KOPIX_INLINE unsigned place() const { return bits & 0xFFFFU; }

  friend KOPIX_INLINE void put_in_order(TileEntry& first, TileEntry& second) {
    put_in_order(first.bits, second.bits);
  }
};

template <>
struct TileEntry<std::uint64_t> {
  /// The key's low and high half, and the place.
  std::uint32_t words[3];

  KOPIX_INLINE static TileEntry of(std::uint64_t key, unsigned place) {
    return {{static_cast<std::uint32_t>(key), static_cast<std::uint32_t>(key >> 32U), place}};
  }
  [[nodiscard]] KOPIX_INLINE std::uint64_t key() const { return std::uint64_t{words[1]} << 32U | words[0]; }
  [[nodiscard]] KOPIX_INLINE unsigned place() const { return words[2]; }

  /// With a mask in place of a condition, a CPU has no branch to mispredict.
  friend KOPIX_INLINE void put_in_order(TileEntry& first, TileEntry& second) {
    const std::uint32_t swapped = 0U - static_cast<std::uint32_t>(second.key() < first.key());
    KOPIX_UNROLL
    for (int i = 0; i < 3; ++i) {
      const std::uint32_t change = (first.words[i] ^ second.words[i]) & swapped;
      first.words[i] ^= change;
      second.words[i] ^= change;
    }
  }
};

template <class Key>
inline constexpr Key highest_key = static_cast<Key>(~Key{0});

/// The first index below `count` for which `holds` is true, as it is for all later ones, or else `count`.
template <class Holds>
KOPIX_INLINE int first_that(int count, const Holds& holds) {
  int first = 0;
  KOPIX_NO_UNROLL
  while (first < count) {
    const int middle = (first + count) / 2;
    if (holds(middle)) {
      count = middle;
    } else {
      first = middle + 1;
    }
  }
  return first;
}

/// A team's entries.
template <class Key>
class TileEntries {
 public:
  KOPIX_INLINE explicit TileEntries(std::byte* scratch)
      : m_data(reinterpret_cast<TileEntry<Key>*>(scratch)) {}

  KOPIX_INLINE TileEntry<Key>& operator[](int index) const { return m_data[swizzled(index)]; }

  /// A bitonic sort of the first `count` entries. It pads them to `size`, a power of two from 16, with
  /// entries that come last and that no window holds. It starts and ends with a barrier.
  template <class Team>
  KOPIX_INLINE void sort(const Team& team, int count, int size) const {
    KOPIX_NO_UNROLL
    for (int i = count + team.lane(); i < size; i += Team::threads)
      (*this)[i] = TileEntry<Key>::of(highest_key<Key>, 0xFFFF);
    team.barrier();
    for_each_group(team, size, 0, false,
                   [](Group& group) KOPIX_INLINE_LAMBDA { Network<held>::sort(group); });
    KOPIX_NO_UNROLL
    for (int level = held_bits + 1; 1 << level <= size; ++level) {
      // Merging runs into 2^level entries takes one stage for each bit of an index, from the highest down.
      KOPIX_NO_UNROLL
      for (int bits = level; bits > 0; bits -= held_bits) {
        for_each_group(team, size, larger(bits - held_bits, 0), bits == level,
                       [&](Group& group) KOPIX_INLINE_LAMBDA { merge(group, bits, bits == level); });
      }
    }
  }

  /// How many of the first `count` entries, which are sorted, have a key below `key`.
  [[nodiscard]] KOPIX_INLINE int count_below(Key key, int count) const {
    if ((*this)[0].key() >= key) return 0;
    return first_that(count, [&](int i) KOPIX_INLINE_LAMBDA { return (*this)[i].key() >= key; });
  }

 private:
  /// A thread holds 16 entries at a time, and so does four stages for one trip to the scratch.
  static constexpr int held_bits = 4;
  static constexpr int held = 1 << held_bits;
  using Group = TileEntry<Key>[held];

  /// Spreads the entries of a warp's groups over all banks of shared memory, whatever their stride. It
  /// distributes over exclusive or, so that each address in a group costs one instruction.
  KOPIX_INLINE static int swizzled(int index) { return index ^ (index >> held_bits & 31); }

  /// Lets `change` reorder each group of entries that lie 2^shift apart. If `mirrored`, the upper half of a
  /// group comes from the mirror image of the lower half's places.
  template <class Team, class Change>
  KOPIX_INLINE void for_each_group(const Team& team, int size, int shift, bool mirrored,
                                   const Change& change) const {
    const int within = (1 << shift) - 1;
    KOPIX_NO_UNROLL
    for (int number = team.lane(); number < size / held; number += Team::threads) {
      const int first = (number & ~within) << held_bits | (number & within);
      const int halves[2] = {swizzled(first), swizzled(mirrored ? first ^ within : first)};
      Group group;
      KOPIX_UNROLL
      for (int i = 0; i < held; ++i) group[i] = m_data[halves[2 * i / held] ^ swizzled(i << shift)];
      change(group);
      KOPIX_UNROLL
      for (int i = 0; i < held; ++i) m_data[halves[2 * i / held] ^ swizzled(i << shift)] = group[i];
    }
    team.barrier();
  }

  /// Up to four of the `stages` that a merge has left. Its first stage compares mirror images, so that all
  /// runs can rise.
  KOPIX_INLINE static void merge(Group& group, int stages, bool starts) {
    if (starts) {
      stage<held / 2, held - 1>(group);
    } else if (stages > 3) {
      stage<8>(group);
    }
    if (stages > 2) stage<4>(group);
    if (stages > 1) stage<2>(group);
    stage<1>(group);
  }

  template <int Bit, int Partner = Bit>
  KOPIX_INLINE static void stage(Group& group) {
    KOPIX_UNROLL
    for (int i = 0; i < held; ++i) {
      if ((i & Bit) == 0) put_in_order(group[i], group[i ^ Partner]);
    }
  }

  TileEntry<Key>* m_data;
};

}  // namespace kopix::detail
