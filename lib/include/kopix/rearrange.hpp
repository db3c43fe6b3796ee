#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>

#include <kopix/detail/arguments.hpp>
#include <kopix/options/rearrange.hpp>

// These move elements bit for bit, between any two layouts. Source and destination are disjoint.

namespace kopix {
namespace detail {

/// Copies `rearranged`, which is a view of the caller's source.
template <class Exec>
void run_rearrange(const Exec& exec, std::string_view operation, const Region& rearranged,
                   const Region& destination);
template <class Exec>
void run_rotate(const Exec& exec, const Region& source, const Region& destination,
                const RotateOptions& options);
template <class Exec>
void run_reorder(const Exec& exec, const Region& source, const Region& destination,
                 const ReorderOptions& options);

template <class Exec, class Rearranged, class Destination>
void rearrange(const Exec& exec, std::string_view operation, const Rearranged& rearranged,
               const Destination& destination) {
  static_assert(same_elements<Rearranged, Destination>,
                "kopix: both sides need the same element type; pass a transposed, flipped or rotated view to "
                "kopix::convert");
  run_rearrange(precompiled(exec), operation, any_readable<Exec>(rearranged),
                any_writable<Exec, holds_bool<Rearranged>>(destination));
}

}  // namespace detail

/// destination(row, col) = source(col, row).
template <class Exec, class Source, class Destination>
void transpose(const Exec& exec, const Source& source, const Destination& destination) {
  detail::rearrange(exec, "transpose", image(source).transposed(), destination);
}

/// Swaps left and right, top and bottom, or both.
template <class Exec, class Source, class Destination>
void flip(const Exec& exec, const Source& source, const Destination& destination,
          const FlipOptions& options) {
  auto flipped = image(source);
  if (options.horizontal) flipped = flipped.flipped_horizontally();
  if (options.vertical) flipped = flipped.flipped_vertically();
  detail::rearrange(exec, "flip", flipped, destination);
}

/// Turns anticlockwise, with row 0 at the top. A multiple of 90 degrees moves the elements; any other angle
/// is a `warp` by kopix::rotation, whose order 3 allocates and waits.
template <class Exec, class Source, class Destination>
void rotate(const Exec& exec, const Source& source, const Destination& destination,
            const RotateOptions& options = {}) {
  static_assert(detail::holds_bool<Source> || !detail::holds_bool<Destination>,
                "kopix: only a source of bool can be turned into a destination of bool");
  RotateOptions how = options;
  if (detail::holds_bool<Destination>) {
    how.order = std::min<std::int64_t>(how.order, 1);
    how.border_value = how.border_value > 0 ? 1 : 0;
  }
  detail::run_rotate(detail::precompiled(exec), detail::any_readable<Exec>(source),
                     detail::any_writable<Exec, true>(destination), how);
}

/// Channel c of the destination is channel order[c] of the source. Channels may repeat or be left out.
template <class Exec, class Source, class Destination>
void reorder_channels(const Exec& exec, const Source& source, const Destination& destination,
                      const ReorderOptions& options) {
  static_assert(detail::same_elements<Source, Destination>,
                "kopix: reorder_channels needs the same element type on both sides");
  detail::run_reorder(detail::precompiled(exec), detail::readable<Exec>(source),
                      detail::writable<Exec, detail::holds_bool<Source>>(destination), options);
}

}  // namespace kopix
