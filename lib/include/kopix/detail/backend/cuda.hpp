#pragma once

#include <climits>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <kopix/detail/backend/rounding.hpp>

// Faster forms of portable.hpp's instructions, for NVIDIA's GPUs. That file says what each one does.

namespace kopix::detail {

KOPIX_INLINE std::uint32_t funnel_shift(std::uint32_t low, std::uint32_t high, unsigned bits) {
  return __funnelshift_r(low, high, bits);
}

template <unsigned Picks>
KOPIX_INLINE std::uint32_t pick_bytes(std::uint32_t low, std::uint32_t high) {
  return __byte_perm(low, high, Picks);
}

/// It takes the steps of nvcc's own division, without its slow path.
template <bool FromSingles, class T>
class OrdinaryDivisions {
 public:
  KOPIX_INLINE T divide(T value, T divisor) {
    T reciprocal;
    if constexpr (std::is_same_v<T, float>) {
      // Extremes cost less than comparisons, since Hopper takes those of three integers at once. Without its
      // sign and less 1, a zero is the greatest of them.
      m_least_divisor = ::min(m_least_divisor, __float_as_int(divisor));
      m_greatest_divisor = ::max(m_greatest_divisor, __float_as_int(divisor));
      m_least_value = ::min(m_least_value, 2 * __float_as_uint(value) - 1);
      m_sum_of_values += fabsf(value);
      asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(reciprocal) : "f"(divisor));
    } else {
      if constexpr (!FromSingles) {
        // Read as a float, the high word of a double has an eighth of its exponent, and compares faster.
        const float top = fabsf(__int_as_float(__double2hiint(value)));
        const float bottom = __int_as_float(__double2hiint(divisor));
        m_were_ordinary &= (bottom >= low) & (bottom <= high) & (top <= high) &
                           ((top >= low) | (__double_as_longlong(value) == 0));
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
      m_were_ordinary &= (__double2hiint(divisor) > 0) & (top == top);
    }
    return result;
  }

  [[nodiscard]] KOPIX_INLINE bool were_ordinary() const {
    if constexpr (std::is_same_v<T, float>) {
      return (m_least_divisor >= __float_as_int(low)) & (m_greatest_divisor <= __float_as_int(high)) &
             (m_least_value >= 2 * __float_as_uint(low)) & (m_sum_of_values <= high);
    } else {
      return m_were_ordinary;
    }
  }

 private:
  static constexpr float low = 0x1p-40F;
  static constexpr float high = 0x1p40F;

  bool m_were_ordinary = true;
  int m_least_divisor = INT_MAX;
  int m_greatest_divisor = INT_MIN;
  unsigned m_least_value = UINT_MAX;
  float m_sum_of_values = -0.0F;
};

template <class Integer, class Real>
KOPIX_INLINE Integer round_saturate(Real value) {
  static_assert(sizeof(Real) > sizeof(Integer));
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
}

KOPIX_INLINE void* as_scratch(void* pointer) {
  return __cvta_shared_to_generic(__cvta_generic_to_shared(pointer));
}

/// Kokkos's barrier would first test whether the team is a whole block.
template <class Member>
KOPIX_INLINE void whole_block_barrier(const Member& /*member*/) {
  __syncthreads();
}

KOPIX_INLINE int pin_in_register(int value) {
  return __shfl_sync(~0U, value, 0);
}

KOPIX_INLINE int pin_in_register_per_thread(int value) {
  return __shfl_xor_sync(~0U, value, 0);
}

KOPIX_INLINE std::int64_t opaque(std::int64_t value) {
  asm("" : "+l"(value));
  return value;
}

KOPIX_INLINE int computed_here(int value) {
  asm volatile("" : "+r"(value));
  return value;
}

/// nvcc 13 would otherwise compute each row's address with a multiplication.
KOPIX_INLINE std::byte* stepped(std::byte* address, std::int64_t bytes) {
  asm("add.s64 %0, %0, %1;" : "+l"(address) : "l"(bytes));
  __builtin_assume(__isGlobal(address));
  return address;
}

KOPIX_INLINE void prefetch(const void* address) {
  asm volatile("prefetch.global.L2 [%0];" ::"l"(__cvta_generic_to_global(address)));
}

template <int Bytes>
KOPIX_INLINE void load_words(const void* address, std::uint32_t* words) {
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
}

/// The load is predicated, because a branch would make the next load wait for this one.
KOPIX_INLINE void load_vector_if(bool wanted, const std::byte* data, std::int64_t offset,
                                 std::uint32_t (&words)[4]) {
  asm volatile("{.reg .pred p; setp.ne.b32 p, %4, 0; @p ld.global.v4.u32 {%0, %1, %2, %3}, [%5];}"
               : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])
               : "r"(int{wanted}), "l"(__cvta_generic_to_global(data) + offset));
}

/// Behind a branch, nvcc 13 would delay the loads that feed the store.
template <class Vector>
KOPIX_INLINE void store_scratch_if(bool wanted, Vector& place, const Vector& value) {
  const auto words = same_bits<uint4>(value);
  asm volatile(
      "{.reg .pred p; setp.ne.b32 p, %0, 0; @p st.shared.v4.u32 [%1], {%2, %3, %4, %5};}" ::"r"(int{wanted}),
      "r"(static_cast<unsigned>(__cvta_generic_to_shared(&place))), "r"(words.x), "r"(words.y), "r"(words.z),
      "r"(words.w)
      : "memory");
}

/// For a plain `if`, nvcc 13 emits a branch and ten instructions.
template <class T>
KOPIX_INLINE void store_element_if(bool wanted, std::byte* address, T value) {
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
}

template <int Bytes>
KOPIX_INLINE void store_words(void* address, const std::uint32_t* words) {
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
}

template <class T, int Count>
KOPIX_INLINE void unpack_words(const std::uint32_t* words, T (&elements)[Count]) {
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
}

template <class Stored, class Value, int Count>
KOPIX_INLINE void widen_words(const std::uint32_t* words, Value (&values)[Count]) {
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
  } else {
    Stored stored[Count];
    unpack_words(words, stored);
    KOPIX_VECTORISE
    for (int i = 0; i < Count; ++i) values[i] = static_cast<Value>(stored[i]);
  }
}

template <class T, int Count>
KOPIX_INLINE void pack_words(const T (&elements)[Count], std::uint32_t* words) {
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
}

KOPIX_INLINE std::byte* offset_by(std::byte* address, int count, int bytes) {
  asm("mad.wide.s32 %0, %1, %2, %0;" : "+l"(address) : "r"(count), "r"(bytes));
  __builtin_assume(__isGlobal(address));
  return address;
}

template <class T>
KOPIX_INLINE T load_table(const T* address) {
  using Words =
      std::conditional_t<sizeof(T) == 4, unsigned, std::conditional_t<sizeof(T) == 8, uint2, uint4>>;
  Words words[sizeof(T) / sizeof(Words)];
  KOPIX_UNROLL
  for (unsigned i = 0; i < sizeof(T) / sizeof(Words); ++i)
    words[i] = __ldg(reinterpret_cast<const Words*>(address) + i);
  return same_bits<T>(words);
}

template <class Point, bool Cached>
KOPIX_INLINE Point load_point(const void* address) {
  Point point;
  const auto global = __cvta_generic_to_global(address);
  // GPUs before Volta have no L1::no_allocate.
  constexpr bool plain = Cached || __CUDA_ARCH__ < 700;
  if constexpr (plain && sizeof(Point) == 8) {
    asm volatile("ld.global.v2.f32 {%0, %1}, [%2];" : "=f"(point.re), "=f"(point.im) : "l"(global));
  } else if constexpr (plain) {
    asm volatile("ld.global.v2.f64 {%0, %1}, [%2];" : "=d"(point.re), "=d"(point.im) : "l"(global));
  } else if constexpr (sizeof(Point) == 8) {
    asm volatile("ld.global.L1::no_allocate.v2.f32 {%0, %1}, [%2];"
                 : "=f"(point.re), "=f"(point.im)
                 : "l"(global));
  } else {
    asm volatile("ld.global.L1::no_allocate.v2.f64 {%0, %1}, [%2];"
                 : "=d"(point.re), "=d"(point.im)
                 : "l"(global));
  }
  return point;
}

template <class Point>
KOPIX_INLINE void store_point_if(bool wanted, void* address, const Point& point) {
  const auto global = __cvta_generic_to_global(address);
  if constexpr (sizeof(Point) == 8) {
    asm volatile("{.reg .pred p; setp.ne.b32 p, %2, 0; @p st.global.v2.f32 [%3], {%0, %1};}" ::"f"(point.re),
                 "f"(point.im), "r"(int{wanted}), "l"(global));
  } else {
    asm volatile("{.reg .pred p; setp.ne.b32 p, %2, 0; @p st.global.v2.f64 [%3], {%0, %1};}" ::"d"(point.re),
                 "d"(point.im), "r"(int{wanted}), "l"(global));
  }
}

KOPIX_INLINE std::uint32_t low_bits(int count) {
  return __funnelshift_lc(~0U, 0U, ::max(count, 0));
}

KOPIX_INLINE int next_in_scratch(int* count) {
  return atomicAdd(count, 1);
}

KOPIX_INLINE void raise_in_scratch(int* number, int value) {
  atomicMax(number, value);
}

KOPIX_INLINE bool here_or_nearby(bool condition) {
  return __any_sync(__activemask(), condition);
}

template <class Count>
KOPIX_INLINE void count_in_scratch_if(bool wanted, Count* counts, int stride, int bin, int spare) {
  if constexpr (sizeof(Count) == 4) {
    // Counting into the spare bin costs less than a branch.
    atomicAdd(counts + (wanted ? bin : spare) * stride, 1U);
  } else if (wanted) {
    // The scratch has no atomic addition of 64 bits, so this carries from the low word to the high.
    auto* const words = reinterpret_cast<std::uint32_t*>(counts + bin * stride);
    if (atomicAdd(words, 1U) == ~0U) atomicAdd(words + 1, 1U);
  }
}

template <bool Signed>
KOPIX_INLINE void order_halves(std::uint32_t& first, std::uint32_t& second) {
  const std::uint32_t a = first;
  const std::uint32_t b = second;
  first = Signed ? __vmins2(a, b) : __vminu2(a, b);
  second = Signed ? __vmaxs2(a, b) : __vmaxu2(a, b);
}

}  // namespace kopix::detail
