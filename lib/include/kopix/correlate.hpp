#pragma once

#include <string_view>

#include <kopix/detail/arguments.hpp>
#include <kopix/detail/plan/window_spec.hpp>
#include <kopix/options/weights.hpp>

// Kernels of up to max_direct_weights, which need no workspace. <kopix/convolve.hpp> has the plans for larger
// ones. Source and destination are disjoint, and may differ in type and layout.

namespace kopix {
namespace detail {

/// The sums are at least as precise as `precision`.
template <class Exec>
void run_kernel(const Exec& exec, const Region& source, const Region& destination,
                const KernelOptions& options, Centre centre, ElementType precision = ElementType::f32);

inline std::string_view kernel_operation(Centre centre) {
  return centre == Centre::plain ? "correlate" : "convolve";
}

}  // namespace detail

/// As SciPy's ndimage.correlate: of n weights along an axis, number n / 2 lies on the pixel.
template <class Exec, class Source, class Destination>
void correlate(const Exec& exec, const Source& source, const Destination& destination,
               const KernelOptions& options) {
  detail::run_kernel(detail::precompiled(exec), detail::readable<Exec>(source),
                     detail::writable<Exec>(destination), options, detail::Centre::plain);
}

/// As SciPy's ndimage.convolve: the kernel is turned round about that weight.
template <class Exec, class Source, class Destination>
void convolve(const Exec& exec, const Source& source, const Destination& destination,
              const KernelOptions& options) {
  detail::run_kernel(detail::precompiled(exec), detail::readable<Exec>(source),
                     detail::writable<Exec>(destination), options, detail::Centre::turned);
}

}  // namespace kopix
