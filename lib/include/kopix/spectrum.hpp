#pragma once

#include <string_view>

#include <kopix/bandpass.hpp>
#include <kopix/complex.hpp>
#include <kopix/options/fft.hpp>

// What goes with Fourier transforms: windows, transfer functions, and ways to look at a spectrum.

namespace kopix {
namespace detail {

template <class Exec>
void run_fftshift(const Exec& exec, bool inverse, const Region& source, const Region& destination,
                  FftAxes axes);
template <class Exec>
void run_power_spectrum(const Exec& exec, const Planes& spectrum, const Region& destination,
                        const PowerOptions& options);
template <class Exec>
void run_hann_window(const Exec& exec, const Region& destination, const HannOptions& options);
template <class Exec>
void run_butterworth(const Exec& exec, const Region& transfer, const Shape& signal_shape,
                     const BandpassOptions& options);

/// Throws unless it can be written, and is as large as the signal or as half its spectrum.
void check_transfer_function(std::string_view operation, const Region& transfer, const Shape& signal_shape);

template <class Exec, class Source, class Destination>
void roll_spectrum(const Exec& exec, bool inverse, const Source& source, const Destination& destination,
                   FftAxes axes) {
  static_assert(same_elements<Source, Destination>,
                "kopix: a shift needs the same element type on both sides");
  run_fftshift(precompiled(exec), inverse, any_readable<Exec>(source), any_writable<Exec>(destination), axes);
}

}  // namespace detail

/// Moves frequency 0 from the first pixel to (rows / 2, cols / 2). The views are disjoint.
template <class Exec, class Source, class Destination>
void fftshift(const Exec& exec, const Source& source, const Destination& destination,
              const FftShiftOptions& options = {}) {
  detail::roll_spectrum(exec, false, source, destination, options.axes);
}

/// Undoes fftshift, which differs from doing it again on an odd length.
template <class Exec, class Source, class Destination>
void ifftshift(const Exec& exec, const Source& source, const Destination& destination,
               const FftShiftOptions& options = {}) {
  detail::roll_spectrum(exec, true, source, destination, options.axes);
}

/// re^2 + im^2 of a complex image or a split_complex, in the working type. The views are disjoint.
template <class Exec, class Spectrum, class Destination>
void power_spectrum(const Exec& exec, const Spectrum& spectrum, const Destination& destination,
                    const PowerOptions& options = {}) {
  detail::run_power_spectrum(detail::precompiled(exec), detail::readable_planes<Exec>(spectrum),
                             detail::writable<Exec>(destination), options);
}

/// Fills an f32 or f64 image with a Hann window. Make one frame of it, and multiply a stack by that.
template <class Exec, class Destination>
void hann_window(const Exec& exec, const Destination& destination, const HannOptions& options = {}) {
  detail::run_hann_window(detail::precompiled(exec), detail::writable<Exec>(destination), options);
}

/// Fills an f32 or f64 transfer function for fourier_filter with a band-pass. It has the signal's rows and
/// columns, or those of its half spectrum.
template <class Exec, class Transfer>
void butterworth(const Exec& exec, const Transfer& transfer, const Shape& signal_shape,
                 const BandpassOptions& options) {
  detail::run_butterworth(detail::precompiled(exec), detail::writable<Exec>(transfer), signal_shape, options);
}

}  // namespace kopix
