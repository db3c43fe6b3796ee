#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <array>
#include <cstdint>
#include <optional>

#include "python/core/queue.hpp"

namespace kopix::python {

/// The frames, rows, columns and channels, by number.
using PerAxis = std::array<std::int64_t, 4>;

/// Some of the pixels of a Python array, which it keeps alive. No method can reach outside them.
class ArrayView {
 public:
  /// `axes` gives the array's axis for each of the four, or -1 for none. A bool becomes a u8.
  ArrayView(nanobind::handle capsule, const PerAxis& axes, bool is_writable);

  /// The same memory of a gapless array of bytes, as gapless pixels.
  [[nodiscard]] ArrayView holding(ElementType type, const PerAxis& extents) const;

  [[nodiscard]] ElementType type() const { return m_type; }
  [[nodiscard]] const PerAxis& extents() const { return m_extents; }
  /// Whether its address suits its type.
  [[nodiscard]] bool is_aligned() const;
  /// Whether the memory between the first and the last bytes of the two has any in common.
  [[nodiscard]] bool may_overlap(const ArrayView& other) const;

  [[nodiscard]] ArrayView swapped(int axis, int other) const;
  [[nodiscard]] ArrayView sliced(int axis, std::int64_t first, std::int64_t count) const;
  /// Of complex pixels.
  [[nodiscard]] ArrayView part(bool imaginary) const;

  /// These throw unless it lies on that GPU, or without one on the host.
  [[nodiscard]] Pixels readable(std::optional<int> gpu) const;
  [[nodiscard]] Pixels writable(std::optional<int> gpu) const;

 private:
  /// The lowest address, and that after the highest.
  [[nodiscard]] std::array<std::intptr_t, 2> bounds() const;

  nanobind::ndarray<nanobind::ro> m_array;
  std::byte* m_data;
  ElementType m_type;
  PerAxis m_extents{1, 1, 1, 1};
  PerAxis m_strides{};
  bool m_is_writable;
};

}  // namespace kopix::python
