#pragma once

#include <cstdint>
#include <type_traits>

#include <kopix/detail/kernel/access.hpp>
#include <kopix/detail/plan/integers.hpp>

#include "engine/reduce/reduce.hpp"
#include "engine/selection.hpp"

// A key is an unsigned integer that sorts as its value does. Kernels that rank keys are compiled for each
// width of key, not for each element type. The keys of NaNs lie beyond those of the infinities, at both ends.

namespace kopix::detail {

/// Turns the keys of one element type, widened to Key, back into values. Keys of 64 bits are always those of
/// doubles.
template <class Key>
class KeyCode {
 public:
  explicit KeyCode(ElementType type) : m_is_real(sizeof(Key) == 8 || !is_integer(type)) {
    with_type(sizeof(Key) == 8 ? ElementType::f64 : type, [&](auto zero) {
      using T = decltype(zero);
      m_least_key = static_cast<Key>(key_of(least<T>));
      m_greatest_key = static_cast<Key>(key_of(greatest<T>));
      m_lowest = static_cast<double>(least<T>);
    });
  }

  [[nodiscard]] KOPIX_INLINE double value(Key key) const {
    if constexpr (sizeof(Key) == 8) {
      return value_of<double>(key);
    } else {
      return is_real() ? static_cast<double>(value_of<float>(key)) : add_word(m_lowest, key);
    }
  }

  [[nodiscard]] KOPIX_INLINE bool is_real() const { return sizeof(Key) > 2 && m_is_real; }

  /// The range of the keys that are not NaN, nor infinite if `finite_only`.
  [[nodiscard]] KOPIX_INLINE Key least_key(bool finite_only) const {
    return m_least_key + (finite_only && is_real() ? 1 : 0);
  }
  [[nodiscard]] KOPIX_INLINE Key greatest_key(bool finite_only) const {
    return m_greatest_key - (finite_only && is_real() ? 1 : 0);
  }

 private:
  bool m_is_real;
  Key m_least_key = 0;
  Key m_greatest_key = 0;
  double m_lowest = 0;
};

/// Loads the keys of `count` elements that lie `step` apart, from each of some lines. The places after them
/// get the greatest key that the element type has. The source must hold one of `Stored`.
template <class... Stored, class Key, int Lines, int Count>
KOPIX_INLINE void load_keys(TypeList<Stored...> /*types*/, const Operand& source,
                            const std::int64_t (&starts)[Lines], std::int64_t step, int count,
                            Key (&keys)[Lines][Count]) {
  branch_on_type<Stored...>(source.type, [&](auto zero) KOPIX_INLINE_LAMBDA {
    using T = decltype(zero);
    using Loaded = std::conditional_t<sizeof(T) < 4, int, T>;
    const Loaded filler{value_of<T>(static_cast<KeyOf<T>>(~KeyOf<T>{0}))};
    std::byte* addresses[Lines];
    KOPIX_UNROLL
    for (int line = 0; line < Lines; ++line)
      addresses[line] = reinterpret_cast<std::byte*>(static_cast<T*>(source.data) + starts[line]);
    KOPIX_UNROLL_ON_DEVICE
    for (int i = 0; i < Count; ++i) {
      KOPIX_UNROLL
      for (int line = 0; line < Lines; ++line) {
        const Loaded value = i < count ? *reinterpret_cast<const T*>(addresses[line]) : filler;
        if constexpr (sizeof(Key) == 8) {
          keys[line][i] = key_of(static_cast<double>(value));
        } else if constexpr (sizeof(T) < 4) {
          keys[line][i] = static_cast<Key>(value - lowest_of<T>);
        } else {
          keys[line][i] = key_of(value);
        }
        // A host may not step a pointer out of its array. A GPU saves a selection by doing so.
        if (compiling_for_device || i + 1 < count)
          addresses[line] = stepped(addresses[line], step * std::int64_t{sizeof(T)});
      }
    }
  });
}

}  // namespace kopix::detail
