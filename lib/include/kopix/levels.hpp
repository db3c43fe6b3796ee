#pragma once

#include <kopix/detail/arguments.hpp>
#include <kopix/options/levels.hpp>

// Functions of one pixel. The destination is exactly the source, or disjoint from it.

namespace kopix {
namespace detail {

template <class Exec>
void run_clip(const Exec& exec, const Region& source, const Region& destination, const ClipOptions& options);
template <class Exec>
void run_threshold(const Exec& exec, const Region& source, const Region& destination, double above);
template <class Exec>
void run_logarithm(const Exec& exec, const Region& source, const Region& destination, double floor,
                   bool negates);
template <class Exec>
void run_stretch(const Exec& exec, const Region& source, const Region& destination,
                 const StretchOptions& options);

}  // namespace detail

/// The source, but no less than `low` and no more than `high`. NaN stays.
template <class Exec, class Source, class Destination>
void clip(const Exec& exec, const Source& source, const Destination& destination,
          const ClipOptions& options) {
  detail::run_clip(detail::precompiled(exec), detail::readable<Exec>(source),
                   detail::writable<Exec>(destination), options);
}

/// 1 where the source is greater than `above`, and 0 elsewhere and for NaN. The destination may hold bool.
/// For a source of f32, `above` is rounded to f32 first, as in NumPy.
template <class Exec, class Source, class Destination>
void threshold(const Exec& exec, const Source& source, const Destination& destination,
               const ThresholdOptions& options) {
  detail::run_threshold(detail::precompiled(exec), detail::readable<Exec>(source),
                        detail::writable<Exec, true>(destination), options.above);
}

/// ln(max(source, floor)). NaN stays.
template <class Exec, class Source, class Destination>
void logarithm(const Exec& exec, const Source& source, const Destination& destination,
               const LogarithmOptions& options = {}) {
  detail::run_logarithm(detail::precompiled(exec), detail::readable<Exec>(source),
                        detail::writable<Exec>(destination), options.floor, false);
}

/// -ln(max(source, floor)), which makes an attenuation of a transmission.
template <class Exec, class Source, class Destination>
void minus_log(const Exec& exec, const Source& source, const Destination& destination,
               const MinusLogOptions& options = {}) {
  detail::run_logarithm(detail::precompiled(exec), detail::readable<Exec>(source),
                        detail::writable<Exec>(destination), options.floor, true);
}

/// Spreads the values from `black` to `white` over the destination's range, for display. It works in f64, so
/// that a narrow range far from 0 keeps its grey levels.
template <class Exec, class Source, class Destination>
void stretch(const Exec& exec, const Source& source, const Destination& destination,
             const StretchOptions& options) {
  detail::run_stretch(detail::precompiled(exec), detail::readable<Exec>(source),
                      detail::writable<Exec>(destination), options);
}

}  // namespace kopix
