#pragma once

#include <optional>
#include <span>

#include <kopix/detail/arguments.hpp>
#include <kopix/detail/results.hpp>
#include <kopix/options/resample.hpp>

// Source and destination are disjoint, and may differ in type and layout. None of these needs workspace.

namespace kopix {
namespace detail {

template <class Exec>
void run_bin(const Exec& exec, const Region& source, const Region& destination, const BinOptions& options);

template <class Exec>
void run_resize(const Exec& exec, const Region& source, const Region& destination,
                const ResizeOptions& options);

/// `common` serves all frames, unless there is one for each.
template <class Exec>
void run_shift(const Exec& exec, const Region& source, const Region& destination, const Shift& common,
               std::optional<std::span<const Shift>> of_each_frame, const ShiftOptions& options);

}  // namespace detail

/// The mean or sum of each block of pixels. The destination has binned_shape.
template <class Exec, class Source, class Destination>
void bin(const Exec& exec, const Source& source, const Destination& destination,
         const BinOptions& options = {}) {
  detail::run_bin(detail::precompiled(exec), detail::readable<Exec>(source),
                  detail::writable<Exec>(destination), options);
}

/// Stretches the source to the destination's rows and columns, with pixel centres at halves.
template <class Exec, class Source, class Destination>
void resize(const Exec& exec, const Source& source, const Destination& destination,
            const ResizeOptions& options = {}) {
  detail::run_resize(detail::precompiled(exec), detail::readable<Exec>(source),
                     detail::writable<Exec>(destination), options);
}

/// destination(row, col) = source(row - by.row, col - by.col), interpolated linearly.
template <class Exec, class Source, class Destination>
void shift(const Exec& exec, const Source& source, const Shift& by, const Destination& destination,
           const ShiftOptions& options = {}) {
  detail::run_shift(detail::precompiled(exec), detail::readable<Exec>(source),
                    detail::writable<Exec>(destination), by, std::nullopt, options);
}

/// The same with a View<Shift*> that has an element for each frame. A shift that is NaN or past max_shift
/// gives a frame of NaN. This form aligns stacks, so by default the pixels that a frame never saw are NaN
/// too.
template <class Exec, class Source, class Shifts, class Destination>
  requires Kokkos::is_view_v<Shifts>
void shift(const Exec& exec, const Source& source, const Shifts& by, const Destination& destination,
           const ShiftOptions& options = nan_border) {
  detail::run_shift(detail::precompiled(exec), detail::readable<Exec>(source),
                    detail::writable<Exec>(destination), {},
                    detail::values_in<Exec, const Shift>("shift", by), options);
}

}  // namespace kopix
