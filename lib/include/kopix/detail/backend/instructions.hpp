#pragma once

#include <Kokkos_Macros.hpp>
#include <cfloat>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

// Device instructions appear only in the *instructions.hpp files. Each function also has a plain C++ form
// that gives the same result on the host.

#if defined(__SANITIZE_ADDRESS__) && !defined(__CUDACC__)
// With the sanitizers' checks, a kernel that is inlined whole takes many minutes to compile.
#define KOPIX_INLINE inline
#define KOPIX_INLINE_LAMBDA
#else
#define KOPIX_INLINE KOKKOS_FORCEINLINE_FUNCTION
#define KOPIX_INLINE_LAMBDA __attribute__((always_inline))
#endif

#ifdef __CUDA_ARCH__
#define KOPIX_UNROLL _Pragma("unroll")
#define KOPIX_UNROLL_ON_DEVICE _Pragma("unroll")
#define KOPIX_NO_UNROLL _Pragma("unroll 1")
#define KOPIX_UNROLL_TWICE _Pragma("unroll 2")
#define KOPIX_VECTORISE _Pragma("unroll")
#elif defined(__CUDACC__)
// nvcc's front end rejects GCC's pragma, so the host pass relies on -O3.
#define KOPIX_UNROLL
#define KOPIX_UNROLL_ON_DEVICE
#define KOPIX_NO_UNROLL
#define KOPIX_UNROLL_TWICE
#define KOPIX_VECTORISE _Pragma("omp simd")
#else
#define KOPIX_UNROLL _Pragma("GCC unroll 16")
#define KOPIX_UNROLL_ON_DEVICE
#define KOPIX_NO_UNROLL
#define KOPIX_UNROLL_TWICE
#define KOPIX_VECTORISE _Pragma("omp simd")
#endif

namespace kopix::detail {

#ifdef __CUDA_ARCH__
inline constexpr bool compiling_for_device = true;
#else
inline constexpr bool compiling_for_device = false;
#endif

#ifdef __AVX__
inline constexpr int host_vector_bytes = 32;
#else
inline constexpr int host_vector_bytes = 16;
#endif

template <class To, class From>
KOPIX_INLINE To same_bits(const From& from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
}

/// Returns the 32 bits that start at bit `bits` (0 to 31) of `low` and continue into `high`.
KOPIX_INLINE std::uint32_t funnel_shift(std::uint32_t low, std::uint32_t high, unsigned bits) {
#ifdef __CUDA_ARCH__
  return __funnelshift_r(low, high, bits);
#else
  return (low >> bits) | (high << 1U << (31U - bits));
#endif
}

/// a * b + c, fused where the processor can.
template <class T>
KOPIX_INLINE T multiply_add(T a, T b, T c) {
#if defined(__CUDA_ARCH__) || defined(__FP_FAST_FMA)
  if constexpr (std::is_same_v<T, float>) {
    return fmaf(a, b, c);
  } else if constexpr (std::is_same_v<T, double>) {
    return fma(a, b, c);
  } else
#endif
  {
    return a * b + c;
  }
}

/// value / divisor for a whole divisor, given its rounded reciprocal.
template <bool Finite, class T>
KOPIX_INLINE T quotient(T value, T divisor, [[maybe_unused]] T reciprocal) {
#ifdef __CUDA_ARCH__
  // One Newton step on the exact remainder rounds correctly for divisors under 2^22 (f32) or 2^51 (f64), at a
  // third of a division's cost. An infinite value leaves a NaN remainder, which fmax drops.
  const T estimate = value * reciprocal;
  T remainder = multiply_add(-estimate, divisor, value);
  if constexpr (!Finite) remainder = fmax(remainder, static_cast<T>(sizeof(T) == 4 ? -FLT_MAX : -DBL_MAX));
  return multiply_add(remainder, reciprocal, estimate);
#else
  return value / divisor;
#endif
}

/// Returns value / divisor, or clears `ordinary` to say that the caller must divide again. That may happen if
/// the divisor is not positive, or an operand is extreme. A GPU's own division has a branch for such cases,
/// which keeps a thread's divisions from overlapping.
///
/// `FromSingles` promises doubles that are differences of values with at most 32 bits, and no -0. Of those,
/// only infinities and NaN are extreme.
template <bool FromSingles, class T>
KOPIX_INLINE T ordinary_quotient(T value, T divisor, bool& ordinary) {
#ifdef __CUDA_ARCH__
  constexpr float low = 0x1p-40F;
  constexpr float high = 0x1p40F;
  [[maybe_unused]] const auto are_ordinary = [](float top, bool is_zero, float bottom) {
    return (bottom >= low) & (bottom <= high) & (fabsf(top) <= high) & ((fabsf(top) >= low) | is_zero);
  };
  // These are the steps of nvcc's own division, without its slow path.
  T reciprocal;
  if constexpr (std::is_same_v<T, float>) {
    ordinary &= are_ordinary(value, __float_as_uint(value) == 0, divisor);
    asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(reciprocal) : "f"(divisor));
  } else {
    if constexpr (!FromSingles) {
      // Read as a float, the high word of a double has an eighth of its exponent, and compares faster.
      ordinary &= are_ordinary(__int_as_float(__double2hiint(value)), __double_as_longlong(value) == 0,
                               __int_as_float(__double2hiint(divisor)));
    }
    asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(reciprocal) : "d"(divisor));
    reciprocal = __hiloint2double(__double2hiint(reciprocal), 1);
    const double error = fma(-divisor, reciprocal, 1.0);
    reciprocal = fma(reciprocal, fma(error, error, error), reciprocal);
  }
  reciprocal = multiply_add(reciprocal, multiply_add(-divisor, reciprocal, T{1}), reciprocal);
  const T result = quotient<true>(value, divisor, reciprocal);
  if constexpr (FromSingles) {
    // An operand that is not finite has made the result NaN, and then its high word is NaN as a float too.
    const float top = __int_as_float(__double2hiint(result));
    ordinary &= (__double2hiint(divisor) > 0) & (top == top);
  }
  return result;
#else
  ordinary &= divisor > 0;
  return value / divisor;
#endif
}

/// whole + word, exactly, where `whole` lies between -2^52 and 0.
KOPIX_INLINE double add_word(double whole, std::uint32_t word) {
  // The word is written into the mantissa of 2^52, because a GPU converts integers much more slowly than it
  // adds.
  return same_bits<double>(0x4330'0000'0000'0000U | word) + (whole - 0x1p52);
}

template <class Integer>
inline constexpr std::int64_t highest_of =
    (std::int64_t{1} << (8 * sizeof(Integer) - std::is_signed_v<Integer>)) - 1;
template <class Integer>
inline constexpr std::int64_t lowest_of = std::is_signed_v<Integer> ? -highest_of<Integer> - 1 : 0;

/// The constant of the "magic add". A sum with it has no bits left for a fraction, so the low bits of its
/// mantissa are the other term, rounded to an integer. Unlike a conversion, the addition runs at full rate on
/// a GPU and vectorises on every x86-64.
template <class Real>
inline constexpr Real rounding_bias = sizeof(Real) == 4 ? 0x1.8p23 : 0x1.8p52;

template <class Real>
KOPIX_INLINE std::uint32_t low_mantissa_bits(Real biased) {
  return static_cast<std::uint32_t>(
      same_bits<std::conditional_t<sizeof(Real) == 4, std::uint32_t, std::uint64_t>>(biased));
}

/// Nearest, ties to even, then saturated; NaN gives 0. Real must hold every Integer.
template <class Integer, class Real>
KOPIX_INLINE Integer round_saturate(Real value) {
  static_assert(sizeof(Real) > sizeof(Integer));
#ifdef __CUDA_ARCH__
  if constexpr (std::is_same_v<Real, float>) {
    // PTX defines these conversions to saturate, and to give 0 for NaN.
    std::uint32_t bits;
    if constexpr (std::is_same_v<Integer, std::uint8_t>) {
      asm("cvt.rni.u8.f32 %0, %1;" : "=r"(bits) : "f"(value));
    } else if constexpr (std::is_same_v<Integer, std::uint16_t>) {
      asm("cvt.rni.u16.f32 %0, %1;" : "=r"(bits) : "f"(value));
    } else {
      asm("cvt.rni.s16.f32 %0, %1;" : "=r"(bits) : "f"(value));
    }
    // Knowing the range, nvcc does not mask the value before it packs it into a word.
    if constexpr (std::is_unsigned_v<Integer>) __builtin_assume(bits <= highest_of<Integer>);
    return static_cast<Integer>(bits);
  } else if constexpr (std::is_same_v<Integer, std::uint32_t>) {
    return value == value ? __double2uint_rn(value) : 0U;
  } else {
    // NaN converts to the least int, which saturates to 0 in an unsigned type.
    const int rounded = std::is_unsigned_v<Integer> || value == value ? __double2int_rn(value) : 0;
    return static_cast<Integer>(::min(::max(rounded, int{lowest_of<Integer>}), int{highest_of<Integer>}));
  }
#else
  constexpr auto lowest = static_cast<Real>(lowest_of<Integer>);
  constexpr auto highest = static_cast<Real>(highest_of<Integer>);
  if constexpr (std::is_signed_v<Integer>) value = std::isnan(value) ? Real{0} : value;
  value = value > lowest ? value : lowest;
  value = value < highest ? value : highest;
  return static_cast<Integer>(low_mantissa_bits(value + rounding_bias<Real>));
#endif
}

/// The same pointer, known to the compiler as team scratch, so that it uses shared-memory instructions.
KOPIX_INLINE void* as_scratch(void* pointer) {
#ifdef __CUDA_ARCH__
  return __cvta_shared_to_generic(__cvta_generic_to_shared(pointer));
#else
  return pointer;
#endif
}

/// The barrier for a team that is a whole thread block. Kokkos's barrier would first test whether it is.
template <class Member>
KOPIX_INLINE void whole_block_barrier([[maybe_unused]] const Member& member) {
#ifdef __CUDA_ARCH__
  __syncthreads();
#else
  member.team_barrier();
#endif
}

/// Returns `value`, but hides where it came from, so that the compiler holds it in a register. It would
/// otherwise compute it again in each iteration of a loop. All threads of a team must call this together,
/// with the same value.
KOPIX_INLINE int pin_in_register(int value) {
#ifdef __CUDA_ARCH__
  return __shfl_sync(~0U, value, 0);
#else
  return value;
#endif
}

/// As pin_in_register, for a value that differs from thread to thread.
KOPIX_INLINE int pin_in_register_per_thread(int value) {
#ifdef __CUDA_ARCH__
  return __shfl_xor_sync(~0U, value, 0);
#else
  return value;
#endif
}

/// Returns `value`, but keeps the compiler from merging its terms with those that are added to it later.
KOPIX_INLINE std::int64_t opaque(std::int64_t value) {
#ifdef __CUDA_ARCH__
  asm("" : "+l"(value));
#endif
  return value;
}

/// Returns address + bytes, as one addition. nvcc 13 would otherwise compute each row's address with a
/// multiplication.
KOPIX_INLINE std::byte* stepped(std::byte* address, std::int64_t bytes) {
#ifdef __CUDA_ARCH__
  asm("add.s64 %0, %0, %1;" : "+l"(address) : "l"(bytes));
  __builtin_assume(__isGlobal(address));
  return address;
#else
  return address + bytes;
#endif
}

/// Asks for the cache line of an image's element ahead of its load.
KOPIX_INLINE void prefetch(const void* address) {
#ifdef __CUDA_ARCH__
  asm volatile("prefetch.global.L2 [%0];" ::"l"(__cvta_generic_to_global(address)));
#else
  __builtin_prefetch(address);
#endif
}

/// Zeroes a variable that may be filled only in part, because g++ warns when the rest is copied. Device code
/// needs no such stores.
template <class T>
KOPIX_INLINE void clear_on_host([[maybe_unused]] T& registers) {
#ifndef __CUDA_ARCH__
  registers = {};
#endif
}

/// Loads from an image, at an address aligned to the smaller of Bytes and 16.
template <int Bytes>
KOPIX_INLINE void load_words(const void* address, std::uint32_t* words) {
#ifdef __CUDA_ARCH__
  // Left to itself, nvcc 13 delays a load until its use, so that fewer are in flight.
  [[maybe_unused]] const auto global = __cvta_generic_to_global(address);
  if constexpr (Bytes == 2) {
    asm volatile("ld.global.u16 %0, [%1];" : "=r"(words[0]) : "l"(global));
  } else if constexpr (Bytes == 4) {
    asm volatile("ld.global.u32 %0, [%1];" : "=r"(words[0]) : "l"(global));
  } else if constexpr (Bytes == 8) {
    asm volatile("ld.global.v2.u32 {%0, %1}, [%2];" : "=r"(words[0]), "=r"(words[1]) : "l"(global));
  } else if constexpr (Bytes == 32) {
    load_words<16>(address, words);
    load_words<16>(static_cast<const std::byte*>(address) + 16, words + 4);
  } else if constexpr (Bytes != 16) {
    // Only the host's kernels have other sizes, but nvcc compiles them for the device too.
    memcpy(words, address, Bytes);
  } else {
    asm volatile("ld.global.v4.u32 {%0, %1, %2, %3}, [%4];"
                 : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])
                 : "l"(global));
  }
#else
  std::memcpy(words, address, Bytes);
#endif
}

/// Loads the 16 aligned bytes at `offset` in an image, if `wanted`. The load is predicated, because a branch
/// would make the next load wait for this one.
KOPIX_INLINE void load_vector_if(bool wanted, const std::byte* data, std::int64_t offset,
                                 std::uint32_t (&words)[4]) {
#ifdef __CUDA_ARCH__
  asm volatile("{.reg .pred p; setp.ne.b32 p, %4, 0; @p ld.global.v4.u32 {%0, %1, %2, %3}, [%5];}"
               : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])
               : "r"(int{wanted}), "l"(__cvta_generic_to_global(data) + offset));
#else
  if (wanted) std::memcpy(words, data + offset, sizeof words);
#endif
}

/// Stores 16 bytes to team scratch, if `wanted`. Behind a branch, nvcc 13 would delay the loads that feed it.
template <class Vector>
KOPIX_INLINE void store_scratch_if(bool wanted, Vector& place, const Vector& value) {
#ifdef __CUDA_ARCH__
  const auto words = same_bits<uint4>(value);
  asm volatile(
      "{.reg .pred p; setp.ne.b32 p, %0, 0; @p st.shared.v4.u32 [%1], {%2, %3, %4, %5};}" ::"r"(int{wanted}),
      "r"(static_cast<unsigned>(__cvta_generic_to_shared(&place))), "r"(words.x), "r"(words.y), "r"(words.z),
      "r"(words.w)
      : "memory");
#else
  if (wanted) place = value;
#endif
}

/// Stores one element of an image, if `wanted`. For a plain `if`, nvcc 13 emits a branch and ten
/// instructions.
template <class T>
KOPIX_INLINE void store_element_if(bool wanted, std::byte* address, T value) {
#ifdef __CUDA_ARCH__
  const auto global = __cvta_generic_to_global(address);
#define KOPIX_STORE_IF(type, constraint, bits)                                                             \
  asm volatile("{.reg .pred p; setp.ne.b32 p, %0, 0; @p st.global." type " [%1], %2;}" ::"r"(int{wanted}), \
               "l"(global), constraint(bits)                                                               \
               : "memory")
  if constexpr (sizeof(T) == 1) {
    KOPIX_STORE_IF("u8", "r", int{value});
  } else if constexpr (sizeof(T) == 2) {
    KOPIX_STORE_IF("u16", "r", int{value});
  } else if constexpr (sizeof(T) == 4) {
    KOPIX_STORE_IF("b32", "r", same_bits<std::uint32_t>(value));
  } else {
    KOPIX_STORE_IF("f64", "d", value);
  }
#undef KOPIX_STORE_IF
#else
  if (wanted) *reinterpret_cast<T*>(address) = value;
#endif
}

/// Stores to an image, at an address aligned to the smaller of Bytes and 16.
template <int Bytes>
KOPIX_INLINE void store_words(void* address, const std::uint32_t* words) {
#ifdef __CUDA_ARCH__
  // Left to itself, nvcc 13 merges the stores of neighbouring branches word by word, and so splits them.
  [[maybe_unused]] const auto global = __cvta_generic_to_global(address);
  if constexpr (Bytes == 2) {
    *static_cast<std::uint16_t*>(address) = static_cast<std::uint16_t>(words[0]);
  } else if constexpr (Bytes == 4) {
    *static_cast<std::uint32_t*>(address) = words[0];
  } else if constexpr (Bytes == 8) {
    asm volatile("st.global.v2.u32 [%0], {%1, %2};" ::"l"(global), "r"(words[0]), "r"(words[1]) : "memory");
  } else if constexpr (Bytes == 32) {
    store_words<16>(address, words);
    store_words<16>(static_cast<std::byte*>(address) + 16, words + 4);
  } else if constexpr (Bytes != 16) {
    memcpy(address, words, Bytes);
  } else {
    asm volatile("st.global.v4.u32 [%0], {%1, %2, %3, %4};" ::"l"(global), "r"(words[0]), "r"(words[1]),
                 "r"(words[2]), "r"(words[3])
                 : "memory");
  }
#else
  std::memcpy(address, words, Bytes);
#endif
}

/// Reads Count elements from consecutive 32-bit words.
template <class T, int Count>
KOPIX_INLINE void unpack_words(const std::uint32_t* words, T (&elements)[Count]) {
#ifdef __CUDA_ARCH__
  // Shifts keep the values in registers; a bytewise copy would move them to local memory.
  KOPIX_UNROLL
  for (int i = 0; i < Count; ++i) {
    if constexpr (sizeof(T) == 8) {
      elements[i] = __hiloint2double(words[2 * i + 1], words[2 * i]);
    } else if constexpr (sizeof(T) == 4) {
      elements[i] = same_bits<T>(words[i]);
    } else if constexpr (sizeof(T) == 2) {
      elements[i] = static_cast<T>(words[i / 2] >> (16 * (i % 2)));
    } else {
      elements[i] = static_cast<T>(words[i / 4] >> (8 * (i % 4)));
    }
  }
#else
  std::memcpy(elements, words, sizeof elements);
#endif
}

/// Reads Count stored elements from consecutive words, as the type that arithmetic runs in.
template <class Stored, class Value, int Count>
KOPIX_INLINE void widen_words(const std::uint32_t* words, Value (&values)[Count]) {
#ifdef __CUDA_ARCH__
  if constexpr (std::is_same_v<Value, float> && sizeof(Stored) < 4) {
    // A GPU converts integers at an eighth of the rate at which it adds. So this writes the bits into the
    // mantissa of 2^23, and subtracts 2^23.
    constexpr int per_word = 4 / sizeof(Stored);
    constexpr std::uint32_t bias = std::is_signed_v<Stored> ? 0x8000 : 0;
    KOPIX_UNROLL
    for (int i = 0; i < Count; ++i) {
      const unsigned selector = per_word == 4 ? 0x7650 + i % 4 : 0x7610 + 0x22 * (i % 2);
      const std::uint32_t biased = words[i / per_word] ^ (bias * 0x1'0001U);
      values[i] = __uint_as_float(__byte_perm(biased, 0x4B00'0000U, selector)) - (0x1p23F + bias);
    }
  } else
#endif
  {
    Stored stored[Count];
    unpack_words(words, stored);
    KOPIX_VECTORISE
    for (int i = 0; i < Count; ++i) values[i] = static_cast<Value>(stored[i]);
  }
}

/// The reverse of unpack_words.
template <class T, int Count>
KOPIX_INLINE void pack_words(const T (&elements)[Count], std::uint32_t* words) {
#ifdef __CUDA_ARCH__
  KOPIX_UNROLL
  for (int i = 0; i < Count; i += sizeof(T) < 4 ? 4 / sizeof(T) : 1) {
    if constexpr (sizeof(T) == 8) {
      words[2 * i] = __double2loint(elements[i]);
      words[2 * i + 1] = __double2hiint(elements[i]);
    } else if constexpr (sizeof(T) == 4) {
      words[i] = same_bits<std::uint32_t>(elements[i]);
    } else if constexpr (sizeof(T) == 2) {
      words[i / 2] = __byte_perm(elements[i], elements[i + 1], 0x5410);
    } else {
      const std::uint32_t low = __byte_perm(elements[i], elements[i + 1], 0x40);
      words[i / 4] =
          Count < 4
              ? low
              : __byte_perm(low, __byte_perm(elements[(i + 2) % Count], elements[(i + 3) % Count], 0x40),
                            0x5410);
    }
  }
#else
  std::memcpy(words, elements, sizeof elements);
#endif
}

}  // namespace kopix::detail
