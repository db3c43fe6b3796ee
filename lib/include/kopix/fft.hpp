#pragma once

#include <kopix/fft_plan.hpp>

// Fourier transforms, with NumPy's signs, order and norms. A complex operand is an image of Kokkos::complex
// or a split_complex; a source is converted as it is loaded, and is never written unless it is the
// destination.
//
// With an FftPlan a call neither allocates nor waits. With FftOptions it makes a plan, and so does both.

namespace kopix {
namespace detail {

template <class Exec, class Source, class Destination, class How>
void transform(const Exec& exec, FftAction action, std::string_view operation, const Source& source,
               const Destination& destination, const How& how) {
  run_fft(precompiled(exec),
          {action, operation, readable_planes<Exec>(source), writable_planes<Exec>(destination)}, how);
}

template <class Exec, class Source, class Transfer, class Destination, class How>
void filter_spectrum(const Exec& exec, const Source& source, const Transfer& transfer,
                     const Destination& destination, const How& how) {
  run_fft(precompiled(exec),
          {FftAction::filter, "fourier_filter", readable_planes<Exec>(source),
           writable_planes<Exec>(destination), readable_planes<Exec>(transfer)},
          how);
}

}  // namespace detail

/// The whole spectrum of a complex or real source. It may run in place.
template <class Exec, class Source, class Destination>
void fft(const Exec& exec, const Source& source, const Destination& destination, const FftPlan<Exec>& plan) {
  detail::transform(exec, detail::FftAction::fft, "fft", source, destination, plan);
}

template <class Exec, class Source, class Destination>
void fft(const Exec& exec, const Source& source, const Destination& destination,
         const FftOptions& options = {}) {
  detail::transform(exec, detail::FftAction::fft, "fft", source, destination, options);
}

/// The inverse of fft. It may run in place.
template <class Exec, class Source, class Destination>
void ifft(const Exec& exec, const Source& source, const Destination& destination, const FftPlan<Exec>& plan) {
  detail::transform(exec, detail::FftAction::ifft, "ifft", source, destination, plan);
}

template <class Exec, class Source, class Destination>
void ifft(const Exec& exec, const Source& source, const Destination& destination,
          const FftOptions& options = {}) {
  detail::transform(exec, detail::FftAction::ifft, "ifft", source, destination, options);
}

/// Half the spectrum of a real source; see half_spectrum_shape.
template <class Exec, class Source, class Destination>
void rfft(const Exec& exec, const Source& source, const Destination& destination, const FftPlan<Exec>& plan) {
  detail::transform(exec, detail::FftAction::rfft, "rfft", source, destination, plan);
}

template <class Exec, class Source, class Destination>
void rfft(const Exec& exec, const Source& source, const Destination& destination,
          const FftOptions& options = {}) {
  detail::transform(exec, detail::FftAction::rfft, "rfft", source, destination, options);
}

/// The inverse of rfft. The destination's shape says whether the signal's length is odd.
template <class Exec, class Source, class Destination>
void irfft(const Exec& exec, const Source& source, const Destination& destination,
           const FftPlan<Exec>& plan) {
  detail::transform(exec, detail::FftAction::irfft, "irfft", source, destination, plan);
}

template <class Exec, class Source, class Destination>
void irfft(const Exec& exec, const Source& source, const Destination& destination,
           const FftOptions& options = {}) {
  detail::transform(exec, detail::FftAction::irfft, "irfft", source, destination, options);
}

/// ifft(fft(source) * transfer) for a complex destination, or irfft(rfft(source) * transfer) for a real one,
/// without storing the spectrum. The transfer function is real or complex, in the spectrum's shape and order.
/// It may run in place.
template <class Exec, class Source, class Transfer, class Destination>
void fourier_filter(const Exec& exec, const Source& source, const Transfer& transfer,
                    const Destination& destination, const FftPlan<Exec>& plan) {
  detail::filter_spectrum(exec, source, transfer, destination, plan);
}

template <class Exec, class Source, class Transfer, class Destination>
void fourier_filter(const Exec& exec, const Source& source, const Transfer& transfer,
                    const Destination& destination, const FftOptions& options = {}) {
  detail::filter_spectrum(exec, source, transfer, destination, options);
}

}  // namespace kopix
