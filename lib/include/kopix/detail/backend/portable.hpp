#pragma once

#include <Kokkos_Atomic.hpp>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include <kopix/detail/backend/rounding.hpp>

// The instructions that a vendor's file may override, in forms that are right on a host and on any GPU.

namespace kopix::detail {

/// A GPU moves single bytes unless it knows that an address is aligned. The bytes here may belong to any
/// type.
template <int Bytes>
struct __attribute__((may_alias)) AlignedBytes {
  alignas(Bytes % 16 == 0 ? 16 : Bytes & -Bytes) unsigned char bytes[Bytes];
};

template <int Bytes>
KOPIX_INLINE void load_bytes(const void* address, void* value) {
  if constexpr (compiling_for_device) {
    const AlignedBytes<Bytes> loaded = *static_cast<const AlignedBytes<Bytes>*>(address);
    memcpy(value, &loaded, Bytes);
  } else {
    memcpy(value, address, Bytes);
  }
}

template <int Bytes>
KOPIX_INLINE void store_bytes(void* address, const void* value) {
  if constexpr (compiling_for_device) {
    AlignedBytes<Bytes> stored;
    memcpy(&stored, value, Bytes);
    *static_cast<AlignedBytes<Bytes>*>(address) = stored;
  } else {
    memcpy(address, value, Bytes);
  }
}

/// Returns the 32 bits that start at bit `bits` (0 to 31) of `low` and continue into `high`.
KOPIX_INLINE std::uint32_t funnel_shift(std::uint32_t low, std::uint32_t high, unsigned bits) {
  return (low >> bits) | (high << 1U << (31U - bits));
}

/// Each hexadecimal digit of `Picks`, from the lowest, names the next byte: 0 to 3 of `low`, or 4 to 7 of
/// `high`.
template <unsigned Picks>
KOPIX_INLINE std::uint32_t pick_bytes(std::uint32_t low, std::uint32_t high) {
  std::uint32_t picked = 0;
  KOPIX_UNROLL
  for (unsigned i = 0; i < 4; ++i) {
    const unsigned pick = Picks >> 4 * i & 7U;
    picked |= ((pick < 4 ? low : high) >> pick % 4 * 8 & 0xFFU) << 8 * i;
  }
  return picked;
}

/// A word whose lowest `count` bits are set. The count may be negative, or more than 32.
KOPIX_INLINE std::uint32_t low_bits(int count) {
  const int from_zero = count < 0 ? 0 : count;
  return static_cast<std::uint32_t>((std::uint64_t{1} << (from_zero < 32 ? from_zero : 32)) - 1);
}

/// Leaves the smaller of each 16-bit half in `first`, and the larger in `second`.
template <bool Signed>
KOPIX_INLINE void order_halves(std::uint32_t& first, std::uint32_t& second) {
  const std::uint32_t a = first;
  const std::uint32_t b = second;
  using Half = std::conditional_t<Signed, std::int16_t, std::uint16_t>;
  const std::uint32_t low = static_cast<Half>(b) < static_cast<Half>(a) ? 0xFFFFU : 0;
  const std::uint32_t high = static_cast<Half>(b >> 16U) < static_cast<Half>(a >> 16U) ? 0xFFFF'0000U : 0;
  first = a ^ ((a ^ b) & (low | high));
  second = a ^ b ^ first;
}

/// Several divisions whose operands are checked together. The quotients are correctly rounded if
/// were_ordinary(). That is false if a divisor was not positive, and may be if an operand was extreme. A
/// GPU's own division has a branch for such cases, which keeps a thread's divisions from overlapping.
///
/// `FromSingles` promises doubles that are differences of values with at most 32 bits, and no -0. Of those,
/// only infinities and NaN are extreme.
template <bool FromSingles, class T>
class OrdinaryDivisions {
 public:
  KOPIX_INLINE T divide(T value, T divisor) {
    m_were_ordinary &= divisor > 0;
    return value / divisor;
  }

  [[nodiscard]] KOPIX_INLINE bool were_ordinary() const { return m_were_ordinary; }

 private:
  bool m_were_ordinary = true;
};

/// Nearest, ties to even, then saturated; NaN gives 0. Real must hold every Integer.
template <class Integer, class Real>
KOPIX_INLINE Integer round_saturate(Real value) {
  static_assert(sizeof(Real) > sizeof(Integer));
  constexpr auto lowest = static_cast<Real>(lowest_of<Integer>);
  constexpr auto highest = static_cast<Real>(highest_of<Integer>);
  if constexpr (std::is_signed_v<Integer>) value = std::isnan(value) ? Real{0} : value;
  value = value > lowest ? value : lowest;
  value = value < highest ? value : highest;
  return static_cast<Integer>(low_mantissa_bits(value + rounding_bias<Real>));
}

/// The same pointer, which the compiler may then know as team scratch.
KOPIX_INLINE void* as_scratch(void* pointer) {
  return pointer;
}

/// The barrier for a team that is a whole thread block.
template <class Member>
KOPIX_INLINE void whole_block_barrier(const Member& member) {
  member.team_barrier();
}

/// Returns `value`. An override hides where it came from, so that the compiler holds it in a register, and
/// does not compute it again in each iteration of a loop. All threads of a team must call this together, with
/// the same value.
KOPIX_INLINE int pin_in_register(int value) {
  return value;
}

/// As pin_in_register, for a value that differs from thread to thread.
KOPIX_INLINE int pin_in_register_per_thread(int value) {
  return value;
}

/// Returns `value`. An override keeps the compiler from merging its terms with those that are added later.
KOPIX_INLINE std::int64_t opaque(std::int64_t value) {
  return value;
}

/// Returns `value`. An override keeps the compiler from computing anything with it before this point.
KOPIX_INLINE int computed_here(int value) {
#ifdef __HIP_DEVICE_COMPILE__
  asm volatile("" : "+v"(value));
#endif
  return value;
}

/// True if `condition` is, and perhaps because it holds in another thread of the warp. It chooses between a
/// general path and a shortcut with the same result, since a divided warp would run both.
KOPIX_INLINE bool here_or_nearby(bool condition) {
  return condition;
}

/// An address in an image, `bytes` further on.
KOPIX_INLINE std::byte* stepped(std::byte* address, std::int64_t bytes) {
  return address + bytes;
}

/// An address in an image, `count` steps of `bytes` further on.
KOPIX_INLINE std::byte* offset_by(std::byte* address, int count, int bytes) {
  return address + std::int64_t{count} * bytes;
}

/// May ask for the cache line of an image's element ahead of its load.
KOPIX_INLINE void prefetch([[maybe_unused]] const void* address) {
#ifndef KOPIX_ON_DEVICE
  __builtin_prefetch(address);
#endif
}

/// Loads from an image, at an address aligned to the smaller of Bytes and 16.
template <int Bytes>
KOPIX_INLINE void load_words(const void* address, std::uint32_t* words) {
  if constexpr (compiling_for_device && Bytes == 2) {
    std::uint16_t half = 0;
    load_bytes<2>(address, &half);
    words[0] = half;
  } else {
    load_bytes<Bytes>(address, words);
  }
}

/// Stores to an image, at an address aligned to the smaller of Bytes and 16.
template <int Bytes>
KOPIX_INLINE void store_words(void* address, const std::uint32_t* words) {
  store_bytes<Bytes>(address, words);
}

/// Loads the 16 aligned bytes at `offset` in an image, if `wanted`.
KOPIX_INLINE void load_vector_if(bool wanted, const std::byte* data, std::int64_t offset,
                                 std::uint32_t (&words)[4]) {
  if (wanted) load_bytes<sizeof words>(data + offset, words);
}

/// Stores 16 bytes to team scratch, if `wanted`.
template <class Vector>
KOPIX_INLINE void store_scratch_if(bool wanted, Vector& place, const Vector& value) {
  if (wanted) place = value;
}

/// Stores one element of an image, if `wanted`.
template <class T>
KOPIX_INLINE void store_element_if(bool wanted, std::byte* address, T value) {
  if (wanted) *reinterpret_cast<T*>(address) = value;
}

/// Loads from a table that no kernel writes.
template <class T>
KOPIX_INLINE T load_table(const T* address) {
  return *address;
}

/// Loads an aligned complex number. Unless `Cached`, a GPU may keep it out of L1, where it would evict
/// tables.
template <class Point, bool Cached>
KOPIX_INLINE Point load_point(const void* address) {
  Point point;
  load_bytes<sizeof point>(address, &point);
  return point;
}

template <class Point>
KOPIX_INLINE void store_point_if(bool wanted, void* address, const Point& point) {
  if (wanted) store_bytes<sizeof point>(address, &point);
}

/// Reads Count elements from consecutive 32-bit words.
template <class T, int Count>
KOPIX_INLINE void unpack_words(const std::uint32_t* words, T (&elements)[Count]) {
  if constexpr (compiling_for_device && sizeof(T) < 4) {
    // Shifts keep the values in a GPU's registers; a bytewise copy would move them to memory.
    constexpr int per_word = 4 / sizeof(T);
    KOPIX_UNROLL
    for (int i = 0; i < Count; ++i)
      elements[i] = static_cast<T>(words[i / per_word] >> (8 * sizeof(T) * (i % per_word)));
  } else {
    memcpy(elements, words, sizeof elements);
  }
}

/// The reverse of unpack_words.
template <class T, int Count>
KOPIX_INLINE void pack_words(const T (&elements)[Count], std::uint32_t* words) {
  if constexpr (compiling_for_device && sizeof(T) < 4) {
    constexpr int per_word = 4 / sizeof(T);
    KOPIX_UNROLL
    for (int i = 0; i < Count; ++i) {
      const std::uint32_t bits = static_cast<std::make_unsigned_t<T>>(elements[i]);
      words[i / per_word] =
          i % per_word == 0 ? bits : words[i / per_word] | bits << (8 * sizeof(T) * (i % per_word));
    }
  } else {
    memcpy(words, elements, sizeof elements);
  }
}

/// Reads Count stored elements from consecutive words, as the type that arithmetic runs in.
template <class Stored, class Value, int Count>
KOPIX_INLINE void widen_words(const std::uint32_t* words, Value (&values)[Count]) {
  Stored stored[Count];
  unpack_words(words, stored);
  KOPIX_VECTORISE
  for (int i = 0; i < Count; ++i) values[i] = static_cast<Value>(stored[i]);
}

/// Adds 1 to a count in the team's scratch, and returns what it was. On a host a team is one thread, and
/// needs no atomic.
template <class Count>
KOPIX_INLINE Count next_in_scratch(Count* count) {
#ifdef KOPIX_ON_DEVICE
  return Kokkos::atomic_fetch_add(count, Count{1});
#else
  return (*count)++;
#endif
}

/// Raises a number in the team's scratch to at least `value`.
KOPIX_INLINE void raise_in_scratch(int* number, int value) {
#ifdef KOPIX_ON_DEVICE
  Kokkos::atomic_max(number, value);
#else
  if (value > *number) *number = value;
#endif
}

/// Adds 1 to counts[bin * stride] in the team's scratch, if `wanted`. If not, a GPU may add 1 to the spare
/// bin.
template <class Count>
KOPIX_INLINE void count_in_scratch_if(bool wanted, Count* counts, int stride, int bin, int /*spare*/) {
  if (wanted) next_in_scratch(counts + bin * stride);
}

}  // namespace kopix::detail
