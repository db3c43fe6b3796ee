#pragma once

#include <kopix/detail/backend/instructions.hpp>

// The device instructions of the Fourier engine. Each has a portable version with the same result.

namespace kopix::detail {

/// address + count * bytes, as one instruction.
KOPIX_INLINE std::byte* offset_by(std::byte* address, int count, int bytes) {
#ifdef __CUDA_ARCH__
  asm("mad.wide.s32 %0, %1, %2, %0;" : "+l"(address) : "r"(count), "r"(bytes));
  __builtin_assume(__isGlobal(address));
  return address;
#else
  return address + std::int64_t{count} * bytes;
#endif
}

/// Makes the compiler load again what it has stored, rather than keep it in registers.
KOPIX_INLINE void forget_memory() {
  asm volatile("" ::: "memory");
}

/// Loads through the read-only cache, from a table that no kernel writes.
template <class T>
KOPIX_INLINE T load_table(const T* address) {
#ifdef __CUDA_ARCH__
  using Words =
      std::conditional_t<sizeof(T) == 4, unsigned, std::conditional_t<sizeof(T) == 8, uint2, uint4>>;
  Words words[sizeof(T) / sizeof(Words)];
  KOPIX_UNROLL
  for (unsigned i = 0; i < sizeof(T) / sizeof(Words); ++i)
    words[i] = __ldg(reinterpret_cast<const Words*>(address) + i);
  return same_bits<T>(words);
#else
  return *address;
#endif
}

/// Loads an aligned complex number. Unless `Cached`, it is not kept in L1, where it would evict tables.
template <class Point, bool Cached>
KOPIX_INLINE Point load_point(const void* address) {
  Point point;
#ifdef __CUDA_ARCH__
  const auto global = __cvta_generic_to_global(address);
  if constexpr (Cached && sizeof(Point) == 8) {
    asm volatile("ld.global.v2.f32 {%0, %1}, [%2];" : "=f"(point.re), "=f"(point.im) : "l"(global));
  } else if constexpr (Cached) {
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
#else
  std::memcpy(&point, address, sizeof point);
#endif
  return point;
}

template <class Point>
KOPIX_INLINE Point load_point_if(bool wanted, const void* address) {
  return wanted ? load_point<Point, true>(address) : Point{};
}

template <class Point>
KOPIX_INLINE void store_point_if(bool wanted, void* address, const Point& point) {
#ifdef __CUDA_ARCH__
  const auto global = __cvta_generic_to_global(address);
  if constexpr (sizeof(Point) == 8) {
    asm volatile("{.reg .pred p; setp.ne.b32 p, %2, 0; @p st.global.v2.f32 [%3], {%0, %1};}" ::"f"(point.re),
                 "f"(point.im), "r"(int{wanted}), "l"(global));
  } else {
    asm volatile("{.reg .pred p; setp.ne.b32 p, %2, 0; @p st.global.v2.f64 [%3], {%0, %1};}" ::"d"(point.re),
                 "d"(point.im), "r"(int{wanted}), "l"(global));
  }
#else
  if (wanted) std::memcpy(address, &point, sizeof point);
#endif
}

template <class T>
KOPIX_INLINE T load_element_if(bool wanted, const std::byte* data, std::int64_t offset) {
  return wanted ? *reinterpret_cast<const T*>(data + offset) : T{};
}

template <class T>
KOPIX_INLINE void store_element_if(bool wanted, std::byte* data, std::int64_t offset, T element) {
  if (wanted) *reinterpret_cast<T*>(data + offset) = element;
}

}  // namespace kopix::detail
