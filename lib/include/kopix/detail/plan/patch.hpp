#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>

#include <kopix/detail/region.hpp>

namespace kopix::detail {

/// The box of positions that neighbouring threads take. Its sides are powers of two. It keeps the pixels that
/// those threads share in one multiprocessor's cache.
class Patch {
 public:
  /// A patch of one position in a grid of `extents`. Patches follow each other as the elements of `followed`
  /// do in memory.
  Patch(const PerAxis& extents, const Region& followed);

  /// Widens the patch along some axes, in the order of memory, until it has 2^`total_bits` positions or
  /// covers them. Each axis may be named once.
  Patch& widen(std::initializer_list<int> axes, int total_bits);
  /// For slivers whose windows reach into other frames: a block of threads then spans frames and columns.
  Patch& widen_for_volume(int fast_bits);

  [[nodiscard]] const PerAxis& extents() const { return m_extents; }
  [[nodiscard]] int bits() const { return m_total_bits; }
  /// How many bits of a thread's number count along an axis, and the lowest of them.
  [[nodiscard]] int bits(int axis) const { return m_bits.at(axis); }
  [[nodiscard]] int first_bit(int axis) const { return m_first_bits.at(axis); }
  /// A region without data that has an element for each patch.
  [[nodiscard]] Region grid() const;

 private:
  PerAxis m_extents;
  std::array<int, axis_count> m_order;
  std::array<int, axis_count> m_bits{};
  std::array<int, axis_count> m_first_bits{};
  int m_total_bits = 0;
};

/// The grid of slivers that have `length` rows each.
PerAxis sliver_grid(const Region& destination, int length);

}  // namespace kopix::detail
