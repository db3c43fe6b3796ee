#include "python/core/array_view.hpp"

#include <algorithm>
#include <utility>

#include <kopix/version.hpp>

#include "common/failure.hpp"

namespace kopix::python {
namespace {

namespace nb = nanobind;

ElementType type_of(nb::dlpack::dtype given) {
  using Code = nb::dlpack::dtype_code;
  if (given == nb::dtype<bool>()) return ElementType::u8;
  if (given.code == static_cast<std::uint8_t>(Code::Complex) && given.lanes == 1 && given.bits >= 64)
    return given.bits == 64 ? ElementType::c64 : ElementType::c128;
  for (const ElementType type : element_types) {
    if (with_type(type, [&](auto zero) { return given == nb::dtype<decltype(zero)>(); })) return type;
  }
  throw nb::type_error("kopix has no such element type");
}

std::optional<int> gpu_of(const nb::ndarray<nb::ro>& array) {
  const int kind = array.device_type();
  if (kind == nb::device::cpu::value || kind == nb::device::cuda_host::value ||
      kind == nb::device::rocm_host::value)
    return std::nullopt;
  const bool is_ours = gpu_back_end == "HIP"
                           ? kind == nb::device::rocm::value
                           : kind == nb::device::cuda::value || kind == nb::device::cuda_managed::value;
  if (!is_ours) throw nb::type_error("this kopix was not built for the array's device; move it to the host");
  return array.device_id();
}

std::int64_t count_of(const PerAxis& extents) {
  std::int64_t count = 1;
  for (const std::int64_t extent : extents) {
    if (extent < 0 || __builtin_mul_overflow(count, extent, &count))
      throw UsageError("the shape is impossible");
  }
  return count;
}

}  // namespace

ArrayView::ArrayView(nb::handle capsule, const PerAxis& axes, bool is_writable)
    : m_array(nb::cast<nb::ndarray<nb::ro>>(capsule, false)),
      m_data(static_cast<std::byte*>(const_cast<void*>(m_array.data()))),
      m_type(type_of(m_array.dtype())),
      m_is_writable(is_writable) {
  const auto size = static_cast<std::uint64_t>(size_of(m_type));
  for (std::size_t axis = 0; axis < m_array.ndim(); ++axis) {
    const auto place =
        static_cast<std::size_t>(std::ranges::find(axes, static_cast<std::int64_t>(axis)) - axes.begin());
    m_extents.at(place) = static_cast<std::int64_t>(m_array.shape(axis));
    // CuPy has divided a negative stride in bytes as if it had no sign. Multiplying it back restores that.
    m_strides.at(place) =
        static_cast<std::int64_t>(static_cast<std::uint64_t>(m_array.stride(axis)) * size) / size_of(m_type);
  }
}

ArrayView ArrayView::holding(ElementType type, const PerAxis& extents) const {
  if (count_of(extents) > count_of(m_extents) / size_of(type) || m_type != ElementType::u8 ||
      bounds()[1] - bounds()[0] != count_of(m_extents))
    throw UsageError("the bytes are too few, or have gaps");
  ArrayView view = *this;
  view.m_type = type;
  view.m_extents = extents;
  view.m_strides = {extents[1] * extents[2] * extents[3], extents[2] * extents[3], extents[3], 1};
  return view;
}

bool ArrayView::is_aligned() const {
  return reinterpret_cast<std::uintptr_t>(m_data) % size_of(m_type) == 0;
}

std::array<std::intptr_t, 2> ArrayView::bounds() const {
  const auto first = reinterpret_cast<std::intptr_t>(m_data);
  if (count_of(m_extents) == 0) return {first, first};
  std::array ends{first, first + size_of(m_type)};
  for (std::size_t axis = 0; axis < m_extents.size(); ++axis)
    ends.at(m_strides[axis] < 0 ? 0 : 1) += (m_extents[axis] - 1) * m_strides[axis] * size_of(m_type);
  return ends;
}

bool ArrayView::may_overlap(const ArrayView& other) const {
  const auto [own, others] = std::pair(bounds(), other.bounds());
  return own[0] < others[1] && others[0] < own[1];
}

ArrayView ArrayView::swapped(int axis, int other) const {
  ArrayView view = *this;
  std::swap(view.m_extents.at(axis), view.m_extents.at(other));
  std::swap(view.m_strides.at(axis), view.m_strides.at(other));
  return view;
}

ArrayView ArrayView::sliced(int axis, std::int64_t first, std::int64_t count) const {
  if (first < 0 || count < 0 || first > m_extents.at(axis) - count)
    throw UsageError("the slice leaves the array");
  ArrayView view = *this;
  view.m_extents.at(axis) = count;
  if (count > 0) view.m_data += first * m_strides.at(axis) * size_of(m_type);
  return view;
}

ArrayView ArrayView::part(bool imaginary) const {
  if (!is_complex(m_type)) throw UsageError("the array is not complex");
  ArrayView view = *this;
  view.m_type = working_type(m_type);
  view.m_data += imaginary ? size_of(view.m_type) : 0;
  for (std::int64_t& stride : view.m_strides) stride *= 2;
  return view;
}

Pixels ArrayView::readable(std::optional<int> gpu) const {
  if (gpu_of(m_array) != gpu) throw UsageError("the arrays of a call must lie on one device");
  return {m_data,
          m_type,
          {m_extents[0], m_extents[1], m_extents[2], m_extents[3]},
          {m_strides[0], m_strides[1], m_strides[2], m_strides[3]}};
}

Pixels ArrayView::writable(std::optional<int> gpu) const {
  if (!m_is_writable) throw UsageError("the output is read-only");
  return readable(gpu);
}

}  // namespace kopix::python
