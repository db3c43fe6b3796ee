#pragma once

#include <complex>
#include <cstdint>
#include <vector>

#include <kopix/options/fft.hpp>
#include <kopix/options/reduce.hpp>

#include "reference.hpp"

// Fourier transforms straight from their definition, in long double.

namespace reference {

using Complex = std::complex<long double>;

/// Complex numbers in (frame, row, column, channel) order.
struct Signal {
  kopix::Shape shape;
  std::vector<Complex> values;

  explicit Signal(const kopix::Shape& extents);

  /// A single frame or channel stands for all.
  [[nodiscard]] std::size_t index(const Position& at) const;
  Complex& operator[](const Position& at) { return values[index(at)]; }
  const Complex& operator[](const Position& at) const { return values[index(at)]; }

  template <class ValueAt>
  static Signal of(const kopix::Shape& shape, const ValueAt& value_at) {
    Signal signal(shape);
    for_each_position(shape, [&](const Position& at) { signal[at] = value_at(at); });
    return signal;
  }

  [[nodiscard]] Signal transposed() const;
  [[nodiscard]] Signal real() const;
  /// The first rows and columns.
  [[nodiscard]] Signal cropped(const kopix::Shape& to) const;
};

Signal fft(const Signal& signal, const kopix::FftOptions& options = {});
Signal ifft(const Signal& spectrum, const kopix::FftOptions& options = {});
Signal rfft(const Signal& signal, const kopix::FftOptions& options = {});
/// As NumPy's: imaginary parts that a real signal cannot have are dropped.
Signal irfft(const Signal& half, const kopix::Shape& shape, const kopix::FftOptions& options = {});

/// The L2 norm of the difference, over that of `expected`.
double relative_error(const Signal& found, const Signal& expected);

}  // namespace reference
