#pragma once

#include <cstdint>
#include <type_traits>

#include <kopix/detail/kernel/border.hpp>

#include "engine/window/strips.hpp"

namespace kopix::detail {

/// A place between two pixels of a line. Where the weight of the second is 0, it is the first again.
template <class Working>
struct Between {
  std::int64_t first;
  std::int64_t second;
  Working weight;
};

/// Linear interpolation along both axes, for Group neighbouring channels at once.
///
/// `Mapping::rows_from(at)` and `cols_from(at)` give a cursor, whose `next()` is the place in the source of
/// one row or column after another. With `Mapping::has_border`, a pixel may be BorderMap::outside.
template <class Working, int Group, int InFlight, class Mapping>
struct Interpolation {
  static constexpr int rows = 16;
  static constexpr int blocks = sizeof(Working) == 4 ? 4 : 2;

  DeviceImage source;
  DeviceImage destination;
  Mapping mapping;
  Working border_value;

  KOPIX_INLINE void operator()(const Indices& group, int count) const {
    const Indices at{group[frame_axis], group[row_axis], group[col_axis], group[channel_axis] * Group};
    const Between<Working> col = mapping.cols_from(at).next();
    auto cursor = mapping.rows_from(at);
    const std::int64_t plane = source.plane(at);
    const std::int64_t first = destination.offset(at);
    KOPIX_NO_UNROLL
    for (int done = 0; done < count; done += InFlight) {
      Between<Working> between[InFlight];
      KOPIX_UNROLL
      for (int i = 0; i < InFlight; ++i) between[i] = cursor.next();
      Block<Working, Group, InFlight> results;
      AnyTypeAs<Working>::with_pointer(source.operand, [&](const auto* data) KOPIX_INLINE_LAMBDA {
        KOPIX_UNROLL
        for (int i = 0; i < InFlight; ++i) results[i] = sample(data + plane, between[i], col);
      });
      store_strip<AnyTypeAs<Working>>(destination, first + done * destination.row, count - done, results);
    }
  }

  template <class T>
  KOPIX_INLINE Pack<Working, Group> sample(const T* plane, const Between<Working>& row,
                                           const Between<Working>& col) const {
    const auto pixel = [&](std::int64_t down, std::int64_t along, int j) KOPIX_INLINE_LAMBDA {
      // A load that is always made needs no branch, and so does not keep the next one waiting.
      const bool outside = Mapping::has_border && (down < 0 || along < 0);
      const T* const place = outside ? plane : plane + along * source.col + down * source.row;
      const auto value = widened<Working>(place[j]);
      return outside ? border_value : value;
    };
    constexpr bool finite = std::is_integral_v<T> && !Mapping::has_border;
    Pack<Working, Group> results;
    KOPIX_UNROLL
    for (int j = 0; j < Group; ++j) {
      const Working upper =
          blend<finite>(pixel(row.first, col.first, j), pixel(row.first, col.second, j), col.weight);
      const Working lower =
          blend<finite>(pixel(row.second, col.first, j), pixel(row.second, col.second, j), col.weight);
      results[j] = blend<finite>(upper, lower, row.weight);
    }
    return results;
  }

  template <bool Finite>
  KOPIX_INLINE static Working blend(Working first, Working second, Working weight) {
    if constexpr (Finite) return multiply_add(weight, second - first, first);
    // A weight of NaN gives NaN.
    return first == second && weight >= 0 ? first : multiply_add(weight, second, (1 - weight) * first);
  }
};

}  // namespace kopix::detail
