#pragma once

#include <Kokkos_Core.hpp>
#include <span>
#include <string_view>
#include <type_traits>
#include <vector>

#include <kopix/error.hpp>

// Values other than pixels travel in Views of rank 0 or 1.

namespace kopix::detail {

template <class Exec, class T, class View>
std::span<T> values_in(std::string_view operation, const View& view) {
  static_assert(Kokkos::is_view_v<View> && View::rank() <= 1,
                "kopix: values other than pixels need a Kokkos View of rank 0 or 1");
  static_assert(std::is_convertible_v<typename View::value_type*, T*>,
                "kopix: this View's elements have the wrong type, or are const");
  static_assert(Kokkos::SpaceAccessibility<Exec, typename View::memory_space>::accessible,
                "kopix: this execution space cannot reach the View's memory");
  if (!view.span_is_contiguous()) fail(operation, "a View of ", view.size(), " values has gaps between them");
  if (view.size() > 0 && view.data() == nullptr) fail(operation, "a View of values has not been allocated");
  return {view.data(), view.size()};
}

}  // namespace kopix::detail

namespace kopix {

/// The values of a contiguous View of rank 1, such as shifts or percentiles. Waits for `exec`.
template <class Exec, class View>
auto values_on_host(const Exec& exec, const View& view) {
  using T = typename View::non_const_value_type;
  std::vector<T> values(view.size());
  Kokkos::deep_copy(exec, Kokkos::View<T*, Kokkos::HostSpace>(values.data(), values.size()), view);
  exec.fence("kopix::results");
  return values;
}

}  // namespace kopix
