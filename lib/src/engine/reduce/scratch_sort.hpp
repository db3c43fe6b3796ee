#pragma once

#include <cstdint>
#include <type_traits>

#include <kopix/detail/backend/instructions.hpp>
#include <kopix/detail/kernel/pack.hpp>

#include "engine/selection.hpp"

// Sorts rows of keys in a team's scratch. A row is cut into groups, which one lane sorts in its registers,
// and a bitonic network merges the groups. Every comparison puts the smaller key first, so a row needs no
// padding to a power of two: the groups that it lacks would hold the greatest key, and never move.

namespace kopix::detail {

/// The 16-bit keys of two lines, which a GPU compares in one instruction.
struct KeyPair {
  std::uint32_t bits;
};

KOPIX_INLINE void put_in_order(KeyPair& first, KeyPair& second) {
  order_halves<false>(first.bits, second.bits);
}

/// A Word is anything of up to 16 bytes that put_in_order takes, and is greatest with all its bits set.
template <class Word, bool Padded>
class ScratchRows {
  static constexpr int per_vector = access_bytes / sizeof(Word);
  using Vector = Pack<Word, per_vector>;

 public:
  static constexpr int group_bits = sizeof(Word) == 16 ? 3 : (sizeof(Word) == 8 ? 4 : 5);
  static constexpr int group_length = 1 << group_bits;
  using Group = Word[group_length];

  /// With odd distances between groups and between rows, the lanes of a GPU read different banks.
  static constexpr int bytes_of_row(int groups) { return pitch_of(groups) * access_bytes; }

  /// There are 2^row_bits rows.
  KOPIX_INLINE ScratchRows(std::byte* scratch, int row_bits, int groups)
      : m_vectors(reinterpret_cast<Vector*>(scratch)),
        m_row_bits(row_bits),
        m_groups(groups),
        m_pitch(pitch_of(groups)) {}

  [[nodiscard]] KOPIX_INLINE const Word* row(int number) const { return m_vectors[number * m_pitch].element; }

  /// How many words after the start of its row the word of a rank lies.
  KOPIX_INLINE static int place_of(int rank) {
    return Padded ? rank + static_cast<int>(static_cast<unsigned>(rank) / group_length) * per_vector : rank;
  }

  KOPIX_INLINE void sort_and_store(int row, int group, Group& words) const {
    Network<group_length>::sort(words);
    store(row, group, words);
  }

  /// Merges the sorted groups of each row. The whole team must call it, and may then read the rows.
  template <class Team>
  KOPIX_INLINE void merge(const Team& team) const {
    team.barrier();
    KOPIX_NO_UNROLL
    for (int level = 1; 1 << (level - 1) < m_groups; ++level) {
      // Merging 2^level groups takes `level` stages between groups. A trip through the scratch does three.
      int left = (level - 1) / 3 * 3;
      if (level - left == 1) order_between_groups<1, true>(team, left);
      if (level - left == 2) order_between_groups<2, true>(team, left);
      if (level - left == 3) order_between_groups<3, true>(team, left);
      KOPIX_NO_UNROLL
      for (left -= 3; left >= 0; left -= 3) order_between_groups<3, false>(team, left);
      order_within_groups(team);
    }
  }

 private:
  static constexpr int columns = group_length / per_vector;
  static constexpr int group_pitch = Padded ? columns + 1 : columns;

  KOPIX_INLINE static constexpr int pitch_of(int groups) { return groups * group_pitch | (Padded ? 1 : 0); }

  [[nodiscard]] KOPIX_INLINE Vector* start_of(int row, int group) const {
    return m_vectors + row * m_pitch + group * group_pitch;
  }

  KOPIX_INLINE void store(int row, int group, const Group& words) const {
    Vector* const start = start_of(row, group);
    KOPIX_UNROLL
    for (int column = 0; column < columns; ++column) {
      Vector vector;
      KOPIX_UNROLL
      for (int j = 0; j < per_vector; ++j) vector[j] = words[column * per_vector + j];
      start[column] = vector;
    }
  }

  /// Sorts words that first rise and then fall, or a rotation of such words. Each stage compares the two
  /// halves and interleaves them, which a CPU does in vectors, and which costs a GPU no move.
  KOPIX_INLINE static void sort_bitonic(Group& words) {
    constexpr int half = group_length / 2;
    KOPIX_UNROLL
    for (int stage = 0; stage < group_bits; ++stage) {
      Group next;
      KOPIX_VECTORISE
      for (int i = 0; i < half; ++i) {
        Word lower = words[i];
        Word upper = words[half + i];
        put_in_order(lower, upper);
        next[2 * i] = lower;
        next[2 * i + 1] = upper;
      }
      KOPIX_VECTORISE
      for (int i = 0; i < group_length; ++i) words[i] = next[i];
    }
  }

  template <class Team>
  KOPIX_INLINE void order_within_groups(const Team& team) const {
    KOPIX_NO_UNROLL
    for (int item = team.lane(); item < m_groups << m_row_bits; item += Team::threads) {
      // Eight lanes load together, and reach different banks if they share either a row or a group.
      const bool across = m_row_bits >= 3;
      const int row = across ? item & ((1 << m_row_bits) - 1) : item / m_groups;
      const int group = across ? item >> m_row_bits : item - row * m_groups;
      const Vector* const start = start_of(row, group);
      Group words;
      KOPIX_UNROLL
      for (int column = 0; column < columns; ++column) {
        const Vector vector = start[column];
        KOPIX_UNROLL
        for (int j = 0; j < per_vector; ++j) words[column * per_vector + j] = vector[j];
      }
      sort_bitonic(words);
      store(row, group, words);
    }
    team.barrier();
  }

  /// Does `Stages` stages, of which the last compares groups that lie 2^step_bits apart. A lane takes one
  /// vector from each of 2^Stages groups. The first stage of a merge is `Mirrored`: it compares the words of
  /// the lower half with those of the upper half in reverse.
  template <int Stages, bool Mirrored, class Team>
  KOPIX_INLINE void order_between_groups(const Team& team, int step_bits) const {
    constexpr int count = 1 << Stages;
    const int step = 1 << step_bits;
    const int sets = (((m_groups - 1) >> (step_bits + Stages)) + 1) << step_bits;
    KOPIX_NO_UNROLL
    for (int item = team.lane(); item < (sets * columns) << m_row_bits; item += Team::threads) {
      const int column = item & (columns - 1);
      const auto rest = static_cast<int>(static_cast<unsigned>(item) / columns);
      const int row = rest & ((1 << m_row_bits) - 1);
      const int set = rest >> m_row_bits;
      const int first = (set >> step_bits << (step_bits + Stages)) + (set & (step - 1));
      const auto is_reversed = [](int i) KOPIX_INLINE_LAMBDA { return Mirrored && i >= count / 2; };
      const auto group_of = [&](int i) KOPIX_INLINE_LAMBDA {
        return (is_reversed(i) ? first ^ (step - 1) : first) + i * step;
      };
      const auto place = [&](int i) KOPIX_INLINE_LAMBDA {
        return start_of(row, group_of(i)) + (is_reversed(i) ? columns - 1 - column : column);
      };
      if (group_of(1) >= m_groups) continue;
      Vector vectors[count];
      KOPIX_UNROLL
      for (int i = 0; i < count; ++i) {
        vectors[i] = same_bits<Vector>(Pack<std::uint32_t, 4>{~0U, ~0U, ~0U, ~0U});
        if (i < 2 || group_of(i) < m_groups) vectors[i] = *place(i);
      }
      order_vectors<Mirrored, 0, count>(vectors);
      KOPIX_UNROLL
      for (int i = 0; i < count; ++i) {
        if (i < 2 || group_of(i) < m_groups) *place(i) = vectors[i];
      }
    }
    team.barrier();
  }

  template <bool Mirrored, int First, int Count>
  KOPIX_INLINE static void order_vectors([[maybe_unused]] Vector* vectors) {
    if constexpr (Count > 1) {
      KOPIX_UNROLL
      for (int i = 0; i < Count / 2; ++i) {
        Vector& lower = vectors[First + i];
        Vector& upper = vectors[First + (Mirrored ? Count - 1 - i : Count / 2 + i)];
        KOPIX_VECTORISE
        for (int j = 0; j < per_vector; ++j) put_in_order(lower[j], upper[Mirrored ? per_vector - 1 - j : j]);
      }
      order_vectors<false, First, Count / 2>(vectors);
      order_vectors<false, First + Count / 2, Count / 2>(vectors);
    }
  }

  Vector* m_vectors;
  int m_row_bits;
  int m_groups;
  int m_pitch;
};

}  // namespace kopix::detail
