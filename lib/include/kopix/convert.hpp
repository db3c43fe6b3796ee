#pragma once

#include <string_view>

#include <kopix/detail/arguments.hpp>
#include <kopix/options/convert.hpp>

namespace kopix {
namespace detail {

template <class Exec>
void run_convert(const Exec& exec, std::string_view operation, const Region& source,
                 const Region& destination, const ConvertOptions& options);

}  // namespace detail

/// destination = source * scale + offset, in the working type. Integers are rounded and saturated, and NaN
/// gives 0. The views are the same or disjoint.
template <class Exec, class Source, class Destination>
void convert(const Exec& exec, const Source& source, const Destination& destination,
             const ConvertOptions& options = {}) {
  detail::run_convert(detail::precompiled(exec), "convert", detail::readable<Exec>(source),
                      detail::writable<Exec>(destination), options);
}

}  // namespace kopix
