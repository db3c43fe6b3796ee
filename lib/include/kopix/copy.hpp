#pragma once

#include <string_view>

#include <kopix/detail/arguments.hpp>

namespace kopix {
namespace detail {

template <class Exec>
void run_copy(const Exec& exec, std::string_view operation, const Region& source, const Region& destination);
template <class Exec>
void run_fill(const Exec& exec, const Region& destination, double value, std::string_view operation = "fill");

}  // namespace detail

/// Copies elements bit for bit between any two layouts. The views are the same or disjoint.
template <class Exec, class Source, class Destination>
void copy(const Exec& exec, const Source& source, const Destination& destination) {
  static_assert(detail::same_elements<Source, Destination>,
                "kopix: copy needs the same element type on both sides; use kopix::convert");
  detail::run_copy(detail::precompiled(exec), "copy", detail::any_readable<Exec>(source),
                   detail::any_writable<Exec, detail::holds_bool<Source>>(destination));
}

/// Sets every element to `value`, rounded and saturated to the destination's type.
template <class Exec, class Destination>
void fill(const Exec& exec, const Destination& destination, double value) {
  if (detail::holds_bool<Destination>) value = value != 0 ? 1 : 0;
  detail::run_fill(detail::precompiled(exec), detail::writable<Exec, true>(destination), value);
}

}  // namespace kopix
