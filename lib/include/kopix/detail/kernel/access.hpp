#pragma once

#include <algorithm>
#include <cstdint>
#include <type_traits>

#include <kopix/detail/kernel/numbers.hpp>
#include <kopix/detail/kernel/pack.hpp>
#include <kopix/element_type.hpp>

namespace kopix::detail {

/// An operand as a kernel holds it. Offsets from `data` count elements.
struct Operand {
  void* data = nullptr;
  ElementType type = ElementType::u8;
};

enum class Aligned : std::uint8_t { all, like_the_first, unknown };

template <class First, class... Rest, class Visitor>
KOPIX_INLINE void branch_on_type([[maybe_unused]] ElementType type, const Visitor& visitor) {
  if constexpr (sizeof...(Rest) > 0) {
    if (type != element_type_of<First>) return branch_on_type<Rest...>(type, visitor);
  }
  visitor(First{});
}

template <class To, class From, int Length>
KOPIX_INLINE Pack<To, Length> narrowed(const Pack<From, Length>& results) {
  Pack<To, Length> stored;
  KOPIX_VECTORISE
  for (int j = 0; j < Length; ++j) stored[j] = narrow<To>(results[j]);
  return stored;
}

/// Loads and stores an operand whose elements are one of `Stored`, as values of type `ValueType`.
///
/// With several stored types the choice is a branch that all threads take alike, once per block of packs.
/// That costs next to nothing beside the memory traffic, and lets one kernel serve every mixture of types.
template <class ValueType, class... Stored>
struct Access {
  using Value = ValueType;
  static constexpr int widest = std::max({sizeof(Stored)...});
  static constexpr bool branches = sizeof...(Stored) > 1;

  template <class Visitor>
  KOPIX_INLINE static void with_pointer(const Operand& operand, const Visitor& visitor) {
    branch_on_type<Stored...>(operand.type, [&](auto zero) KOPIX_INLINE_LAMBDA {
      visitor(static_cast<decltype(zero)*>(operand.data));
    });
  }

  /// The raw words of packs whose loads have been issued. A GPU thread does not wait for them until it
  /// decodes them.
  template <int Length, int Count>
  struct Fetched {
    std::uint32_t words[Count][words_in<Length * widest>];
  };

  /// Pack i starts at `offset_of(i)`.
  template <int Length, int Count, Aligned Packs, class OffsetOf>
  KOPIX_INLINE static Fetched<Length, Count> fetch(const Operand& operand, const OffsetOf& offset_of) {
    Fetched<Length, Count> fetched;
    if constexpr (branches) clear_on_host(fetched);
    with_pointer(operand, [&](const auto* data) KOPIX_INLINE_LAMBDA {
      using T = std::remove_cvref_t<decltype(*data)>;
      constexpr int bytes = Length * sizeof(T);
      if (Packs == Aligned::all ||
          (Packs == Aligned::like_the_first &&
           reinterpret_cast<std::uintptr_t>(data + offset_of(0)) % pack_alignment<bytes> == 0)) {
        KOPIX_UNROLL
        for (int i = 0; i < Count; ++i) load_words<bytes>(data + offset_of(i), fetched.words[i]);
      } else {
        KOPIX_UNROLL
        for (int i = 0; i < Count; ++i) load_misaligned<T, Length>(data + offset_of(i), fetched.words[i]);
      }
    });
    return fetched;
  }

  /// As fetch, for packs that lie `stride` apart. Each address after the first takes one addition.
  template <int Length, int Count, Aligned Packs>
  KOPIX_INLINE static Fetched<Length, Count> fetch_rows(const Operand& operand, std::int64_t first,
                                                        std::int64_t stride) {
    Fetched<Length, Count> fetched;
    if constexpr (branches) clear_on_host(fetched);
    const auto load = [&](auto zero) KOPIX_INLINE_LAMBDA {
      using T = decltype(zero);
      auto* row = reinterpret_cast<std::byte*>(static_cast<T*>(operand.data) + first);
      KOPIX_UNROLL
      for (int i = 0; i < Count; ++i) {
        if (i > 0) row = stepped(row, stride * std::int64_t{sizeof(T)});
        if constexpr (Packs == Aligned::all) {
          load_words<Length * sizeof(T)>(row, fetched.words[i]);
        } else {
          load_misaligned<T, Length>(reinterpret_cast<const T*>(row), fetched.words[i]);
        }
      }
    };
    // The words of all 32-bit types load alike.
    if constexpr (((sizeof(Stored) == 4) && ...)) {
      load(std::uint32_t{});
    } else {
      branch_on_type<Stored...>(operand.type, load);
    }
    return fetched;
  }

  template <int Length, int Count>
  KOPIX_INLINE static Block<Value, Length, Count> decode(const Operand& operand,
                                                         const Fetched<Length, Count>& fetched) {
    Block<Value, Length, Count> values;
    branch_on_type<Stored...>(operand.type, [&](auto zero) KOPIX_INLINE_LAMBDA {
      KOPIX_UNROLL
      for (int i = 0; i < Count; ++i) widen_words<decltype(zero)>(fetched.words[i], values[i].element);
    });
    return values;
  }

  /// Loads single elements; element j of pack i is at `offset_of(i, j)`.
  template <int Length, int Count, class OffsetOf>
  KOPIX_INLINE static Block<Value, Length, Count> gather(const Operand& operand, const OffsetOf& offset_of) {
    Block<Value, Length, Count> values;
    with_pointer(operand, [&](const auto* data) KOPIX_INLINE_LAMBDA {
      KOPIX_UNROLL
      for (int i = 0; i < Count; ++i) {
        KOPIX_UNROLL
        for (int j = 0; j < Length; ++j) values[i][j] = static_cast<Value>(data[offset_of(i, j)]);
      }
    });
    return values;
  }

  /// Loads the elements `first + indices[i] * step`. A step in bytes must fit an int, so that each address
  /// takes one instruction.
  template <int Count>
  KOPIX_INLINE static Block<Value, 1, Count> gather_along(const Operand& operand, std::int64_t first,
                                                          int step, const int (&indices)[Count]) {
    Block<Value, 1, Count> values;
    with_pointer(operand, [&](auto* data) KOPIX_INLINE_LAMBDA {
      using T = std::remove_cvref_t<decltype(*data)>;
      const std::byte* const line =
          stepped(reinterpret_cast<std::byte*>(data), first * std::int64_t{sizeof(T)});
      const int step_bytes = step * int{sizeof(T)};
      KOPIX_UNROLL
      for (int i = 0; i < Count; ++i)
        values[i][0] =
            static_cast<Value>(*reinterpret_cast<const T*>(line + std::int64_t{indices[i]} * step_bytes));
    });
    return values;
  }

  /// Loads single elements from a copy of the operand in scratch; `places` count bytes.
  template <int Length, int Count>
  KOPIX_INLINE static Block<Value, Length, Count> pick(const Operand& operand, const std::byte* scratch,
                                                       const Block<int, Length, Count>& places) {
    Block<Value, Length, Count> values;
    branch_on_type<Stored...>(operand.type, [&](auto zero) KOPIX_INLINE_LAMBDA {
      KOPIX_UNROLL
      for (int i = 0; i < Count; ++i) {
        KOPIX_UNROLL
        for (int j = 0; j < Length; ++j) {
          values[i][j] = static_cast<Value>(*reinterpret_cast<const decltype(zero)*>(scratch + places[i][j]));
        }
      }
    });
    return values;
  }

  /// Stores the first `count` packs, each aligned, at `offset_of(i)`.
  template <class Result, int Length, int Count, class OffsetOf>
  KOPIX_INLINE static void store(const Operand& operand, const Block<Result, Length, Count>& results,
                                 int count, const OffsetOf& offset_of) {
    with_pointer(operand, [&](auto* data) KOPIX_INLINE_LAMBDA {
      using T = std::remove_cvref_t<decltype(*data)>;
      KOPIX_UNROLL
      for (int i = 0; i < Count; ++i) {
        const Pack<T, Length> stored = narrowed<T>(results[i]);
        if (i < count) store_aligned(data + offset_of(i), stored);
      }
    });
  }

  /// Stores aligned packs that lie `row_bytes` apart.
  template <class Result, int Length, int Count>
  KOPIX_INLINE static void store_rows(const Operand& operand, const Block<Result, Length, Count>& results,
                                      std::int64_t first, std::int64_t row_bytes) {
    with_pointer(operand, [&](auto* data) KOPIX_INLINE_LAMBDA {
      using T = std::remove_cvref_t<decltype(*data)>;
      if constexpr (std::is_integral_v<T> || !std::is_same_v<Result, FittingInteger>) {
        auto* row = reinterpret_cast<std::byte*>(data + first);
        KOPIX_UNROLL
        for (int i = 0; i < Count; ++i) {
          if (i > 0) row = stepped(row, row_bytes);
          store_aligned(reinterpret_cast<T*>(row), narrowed<T>(results[i]));
        }
      }
    });
  }

  /// As store_rows, for packs whose elements lie `step_bytes` apart. It stores the first `count` packs, and
  /// of each the elements that are `wanted`.
  template <class Result, int Length, int Count>
  KOPIX_INLINE static void store_columns(const Operand& operand, const Block<Result, Length, Count>& results,
                                         std::int64_t first, std::int64_t row_bytes, std::int64_t step_bytes,
                                         int count, const bool (&wanted)[Length]) {
    with_pointer(operand, [&](auto* data) KOPIX_INLINE_LAMBDA {
      using T = std::remove_cvref_t<decltype(*data)>;
      if constexpr (std::is_integral_v<T> || !std::is_same_v<Result, FittingInteger>) {
        auto* row = reinterpret_cast<std::byte*>(data + first);
        KOPIX_UNROLL
        for (int i = 0; i < Count; ++i) {
          if (i >= count) return;
          if (i > 0) row = stepped(row, row_bytes);
          KOPIX_UNROLL
          for (int j = 0; j < Length; ++j)
            store_element_if(wanted[j], row + j * step_bytes, narrow<T>(results[i][j]));
        }
      }
    });
  }

  /// Stores the single elements that are `wanted(i, j)`.
  template <class Result, int Length, int Count, class Wanted, class OffsetOf>
  KOPIX_INLINE static void scatter(const Operand& operand, const Block<Result, Length, Count>& results,
                                   const Wanted& wanted, const OffsetOf& offset_of) {
    with_pointer(operand, [&](auto* data) KOPIX_INLINE_LAMBDA {
      using T = std::remove_cvref_t<decltype(*data)>;
      KOPIX_UNROLL
      for (int i = 0; i < Count; ++i) {
        KOPIX_UNROLL
        for (int j = 0; j < Length; ++j) {
          if (wanted(i, j)) data[offset_of(i, j)] = narrow<T>(results[i][j]);
        }
      }
    });
  }
};

/// A source with stride 0 along the row: one loaded element serves a whole pack.
template <class Elements>
struct Repeated : Elements {
  using Value = typename Elements::Value;

  template <int Length, int Count>
  struct Fetched {
    Block<Value, 1, Count> values;
  };

  template <int Length, int Count, Aligned, class OffsetOf>
  KOPIX_INLINE static Fetched<Length, Count> fetch(const Operand& operand, const OffsetOf& offset_of) {
    return {Elements::template gather<1, Count>(
        operand, [&](int i, int) KOPIX_INLINE_LAMBDA { return offset_of(i); })};
  }

  template <int Length, int Count>
  KOPIX_INLINE static Block<Value, Length, Count> decode(const Operand& /*operand*/,
                                                         const Fetched<Length, Count>& fetched) {
    Block<Value, Length, Count> values;
    KOPIX_UNROLL
    for (int i = 0; i < Count; ++i) {
      KOPIX_UNROLL
      for (int j = 0; j < Length; ++j) values[i][j] = fetched.values[i][0];
    }
    return values;
  }
};

/// Elements of one type, as they are.
template <class T>
using Exactly = Access<T, T>;

template <class Working, class... Stored>
Access<Working, Stored...> access_to(TypeList<Stored...>);

template <class... Types>
using WorkingType =
    std::conditional_t<working_type(element_type_of<Types>...) == ElementType::f32, float, double>;

/// The types whose working type is f32, the likeliest first.
using SingleTypes = TypeList<float, std::uint16_t, std::uint8_t, std::int16_t>;

/// Access to any element type that can be an operand when the arithmetic is in `Working`.
template <class Working>
using AnyTypeAs =
    decltype(access_to<Working>(std::conditional_t<std::is_same_v<Working, float>, SingleTypes, AllTypes>{}));

}  // namespace kopix::detail
