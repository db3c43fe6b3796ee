#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <type_traits>
#include <utility>

#include <kopix/detail/kernel/access.hpp>
#include <kopix/detail/region.hpp>

namespace kopix::detail {

/// A functor that derives from this gets the element's channel as its first argument.
struct TakesChannel {};

/// A functor that derives from this gets whole Blocks, and returns one.
struct TakesBlocks {};

struct Identity {
  template <class T>
  KOPIX_INLINE T operator()(T value) const {
    return value;
  }
};

/// For readers whose functor takes no channel.
struct NoChannel {
  KOPIX_INLINE int operator()(int /*pack*/, int /*element*/) const { return 0; }
};

template <std::size_t Index, class T>
struct Slot {
  T value;
};

template <class Functor, class Indices, class... Sources>
class ReaderOf;

/// The load side of every engine: reads several sources and combines them with a functor.
/// Each `offset_of` takes the source's number first.
template <class Functor, std::size_t... Index, class... Sources>
class ReaderOf<Functor, std::index_sequence<Index...>, Sources...> {
 public:
  static constexpr int source_count = sizeof...(Sources);
  static constexpr int widest = std::max({1, Sources::widest...});
  static constexpr int branching_sources = (0 + ... + int{Sources::branches});
  static constexpr bool takes_channel = std::is_base_of_v<TakesChannel, Functor>;
  /// Whether it passes one source on as it is.
  static constexpr bool is_plain = std::is_same_v<Functor, Identity>;

  ReaderOf(const Functor& functor, [[maybe_unused]] std::span<const Region> sources)
      : m_functor(functor), m_sources{{sources[Index].data, sources[Index].type}...} {}

  [[nodiscard]] KOPIX_INLINE const Operand& first() const { return m_sources[0]; }

  template <class Visitor>
  KOPIX_INLINE void with_first_pointer(const Visitor& visitor) const {
    static_assert(is_plain);
    (Sources::with_pointer(first(), visitor), ...);
  }

  template <int Length, int Count>
  struct Fetched : Slot<Index, typename Sources::template Fetched<Length, Count>>... {};

  template <int Length, int Count, Aligned Packs, class OffsetOf>
  [[nodiscard]] KOPIX_INLINE Fetched<Length, Count> fetch([[maybe_unused]] const OffsetOf& offset_of) const {
    return {{Sources::template fetch<Length, Count, Packs>(m_sources[Index],
                                                           ForSource<OffsetOf>{offset_of, Index})}...};
  }

  template <int Length, int Count, Aligned Packs, class FirstOf, class StrideOf>
  [[nodiscard]] KOPIX_INLINE Fetched<Length, Count> fetch_rows(const FirstOf& first_of,
                                                               const StrideOf& stride_of) const {
    return {{Sources::template fetch_rows<Length, Count, Packs>(m_sources[Index], first_of(Index),
                                                                stride_of(Index))}...};
  }

  template <int Length, int Count, class ChannelOf = NoChannel>
  [[nodiscard]] KOPIX_INLINE auto evaluate([[maybe_unused]] const Fetched<Length, Count>& fetched,
                                           const ChannelOf& channel_of = {}) const {
    return combine<Length, Count>(channel_of, Sources::decode(m_sources[Index], slot<Index>(fetched))...);
  }

  template <int Length, int Count, class OffsetOf, class ChannelOf = NoChannel>
  [[nodiscard]] KOPIX_INLINE auto gather([[maybe_unused]] const OffsetOf& offset_of,
                                         const ChannelOf& channel_of = {}) const {
    return combine<Length, Count>(
        channel_of,
        Sources::template gather<Length, Count>(m_sources[Index], ForSource<OffsetOf>{offset_of, Index})...);
  }

  template <int Count>
  [[nodiscard]] KOPIX_INLINE auto gather_along(const std::int64_t* firsts, const int* steps,
                                               const int (&indices)[Count]) const {
    return combine<1, Count>(
        NoChannel{}, Sources::gather_along(m_sources[Index], firsts[Index], steps[Index], indices)...);
  }

  template <int Length, int Count>
  struct Picked : Slot<Index, Block<typename Sources::Value, Length, Count>>... {};

  template <int Length, int Count, class PlacesOf>
  [[nodiscard]] KOPIX_INLINE Picked<Length, Count> pick(const std::byte* scratch,
                                                        const PlacesOf& places_of) const {
    return {{Sources::pick(m_sources[Index], scratch, places_of(Index))}...};
  }

  template <int Length, int Count, class ChannelOf>
  [[nodiscard]] KOPIX_INLINE auto apply(const Picked<Length, Count>& picked,
                                        const ChannelOf& channel_of) const {
    return combine<Length, Count>(channel_of, slot<Index>(picked)...);
  }

 private:
  template <class OffsetOf>
  struct ForSource {
    const OffsetOf& offset_of;
    int source;

    template <class... Position>
    KOPIX_INLINE auto operator()(Position... position) const {
      return offset_of(source, position...);
    }
  };

  template <std::size_t Wanted, class T>
  KOPIX_INLINE static const T& slot(const Slot<Wanted, T>& holder) {
    return holder.value;
  }

  template <class... Values>
  [[nodiscard]] KOPIX_INLINE auto call([[maybe_unused]] int channel, Values... values) const {
    if constexpr (takes_channel) {
      return m_functor(channel, values...);
    } else {
      return m_functor(values...);
    }
  }

  template <int Length, int Count, class ChannelOf, class... Blocks>
    requires std::is_base_of_v<TakesBlocks, Functor>
  [[nodiscard]] KOPIX_INLINE auto combine(const ChannelOf& /*channel_of*/, const Blocks&... blocks) const {
    return m_functor(blocks...);
  }

  template <int Length, int Count, class ChannelOf, class... Blocks>
  [[nodiscard]] KOPIX_INLINE auto combine(const ChannelOf& channel_of, const Blocks&... blocks) const {
    using Result = decltype(call(0, blocks[0][0]...));
    static_assert(std::is_arithmetic_v<Result>, "kopix: the functor must return a number");
    Block<Result, Length, Count> results;
    KOPIX_UNROLL
    for (int i = 0; i < Count; ++i) {
      KOPIX_VECTORISE
      for (int j = 0; j < Length; ++j)
        results[i][j] = call(takes_channel ? channel_of(i, j) : 0, blocks[i][j]...);
    }
    return results;
  }

  Functor m_functor;
  Operand m_sources[source_count > 0 ? source_count : 1];
};

template <class Functor, class... Sources>
using Reader = ReaderOf<Functor, std::index_sequence_for<Sources...>, Sources...>;

}  // namespace kopix::detail
