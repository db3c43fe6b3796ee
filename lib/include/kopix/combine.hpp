#pragma once

#include <string_view>

#include <kopix/detail/arguments.hpp>
#include <kopix/options/reduce.hpp>

// Each of these reduces one axis to length 1, and skips NaN. Source and destination are disjoint, and may
// differ in type and layout. None needs workspace.

namespace kopix {
namespace detail {

template <class Exec>
void run_combine(const Exec& exec, std::string_view operation, int axis, const Region& source,
                 const Region& destination, const CombineOptions& options);

template <class Exec, class Source, class Destination>
void combine_along(const Exec& exec, std::string_view operation, int axis, const Source& source,
                   const Destination& destination, const CombineOptions& options) {
  run_combine(precompiled(exec), operation, axis, readable<Exec>(source), writable<Exec>(destination),
              options);
}

}  // namespace detail

/// Combines the frames of a stack into one, pixel by pixel.
template <class Exec, class Stack, class Destination>
void combine(const Exec& exec, const Stack& stack, const Destination& destination,
             const CombineOptions& options = {}) {
  detail::combine_along(exec, "combine", detail::frame_axis, stack, destination, options);
}

/// One value for each row: the destination has one column.
template <class Exec, class Source, class Destination>
void row_profile(const Exec& exec, const Source& source, const Destination& destination,
                 const CombineOptions& options = {}) {
  detail::combine_along(exec, "row_profile", detail::col_axis, source, destination, options);
}

/// One value for each column: the destination has one row.
template <class Exec, class Source, class Destination>
void column_profile(const Exec& exec, const Source& source, const Destination& destination,
                    const CombineOptions& options = {}) {
  detail::combine_along(exec, "column_profile", detail::row_axis, source, destination, options);
}

}  // namespace kopix
