#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <kopix/detail/backend/instructions.hpp>

namespace kopix::detail {

/// The widest access that a GPU thread has.
inline constexpr int access_bytes = 16;

/// The greatest power of two that divides the size, up to a full access.
template <int Bytes>
inline constexpr int pack_alignment = (Bytes | access_bytes) & -(Bytes | access_bytes);

/// Neighbouring elements that move together.
template <class T, int Length>
struct alignas(pack_alignment<Length * sizeof(T)>) Pack {
  T element[Length];

  KOPIX_INLINE T& operator[](int i) { return element[i]; }
  KOPIX_INLINE const T& operator[](int i) const { return element[i]; }
};

/// The packs that one thread holds in registers at a time.
template <class T, int Length, int Count>
struct Block {
  Pack<T, Length> pack[Count];

  KOPIX_INLINE Pack<T, Length>& operator[](int i) { return pack[i]; }
  KOPIX_INLINE const Pack<T, Length>& operator[](int i) const { return pack[i]; }
};

template <class Packed, int Count>
using BlockOf =
    Block<std::remove_extent_t<decltype(Packed::element)>, std::extent_v<decltype(Packed::element)>, Count>;

template <int Bytes>
inline constexpr int words_in = (Bytes + 3) / 4;

template <class Word, int Count, int Alignment>
struct __attribute__((may_alias)) MemoryWords {
  alignas(Alignment) Word word[Count];
};

/// Loads a pack that is aligned only to its elements. For 1- and 2-byte elements it reads up to
/// word_overreach bytes on either side.
template <class T, int Length>
KOPIX_INLINE void load_misaligned(const T* address, std::uint32_t* words) {
  constexpr int count = words_in<Length * sizeof(T)>;
  if constexpr (Length * sizeof(T) < 4) {
    words[0] = address[0] | address[1] << 8U;
  } else if constexpr (sizeof(T) >= 4) {
    const auto loaded = *reinterpret_cast<const MemoryWords<std::uint32_t, count, sizeof(T)>*>(address);
    KOPIX_UNROLL
    for (int i = 0; i < count; ++i) words[i] = loaded.word[i];
  } else {
    const auto excess = static_cast<unsigned>(reinterpret_cast<std::uintptr_t>(address) % 4);
    const auto loaded = *reinterpret_cast<const MemoryWords<std::uint32_t, count + 1, 4>*>(
        reinterpret_cast<const std::byte*>(address) - excess);
    KOPIX_UNROLL
    for (int i = 0; i < count; ++i) words[i] = funnel_shift(loaded.word[i], loaded.word[i + 1], 8 * excess);
  }
}

template <class T, int Length>
KOPIX_INLINE void store_aligned(T* address, const Pack<T, Length>& pack) {
  constexpr int bytes = Length * sizeof(T);
  std::uint32_t words[words_in<bytes>] = {};
  pack_words(pack.element, words);
  store_words<bytes>(address, words);
}

}  // namespace kopix::detail
