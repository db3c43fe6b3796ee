#include "reference_fourier.hpp"

#include <cmath>
#include <numbers>

namespace reference {
namespace {

using kopix::FftAxes;
using kopix::FftNorm;

Signal along_rows(const Signal& signal, bool inverse, FftNorm norm) {
  const std::int64_t length = signal.shape.cols;
  const auto points = static_cast<long double>(length);
  std::vector<Complex> roots;
  roots.reserve(length);
  for (std::int64_t part = 0; part < length; ++part) {
    roots.push_back(std::polar(1.0L, (inverse ? 2 : -2) * std::numbers::pi_v<long double> * part / points));
  }
  long double divisor = (norm == FftNorm::backward) == inverse ? points : 1;
  if (norm == FftNorm::ortho) divisor = std::sqrt(points);
  return Signal::of(signal.shape, [&](const Position& at) {
    const Complex* point = &signal[{at.frame, at.row, 0, at.channel}];
    long double re = 0;
    long double im = 0;
    for (std::int64_t col = 0, part = 0; col < length; ++col, point += signal.shape.channels) {
      const Complex& root = roots[part];
      re += point->real() * root.real() - point->imag() * root.imag();
      im += point->real() * root.imag() + point->imag() * root.real();
      part += at.col - (part + at.col < length ? 0 : length);
    }
    return Complex(re, im) / divisor;
  });
}

Signal with_frames_as_columns(const Signal& signal) {
  const auto [frames, rows, cols, channels] = signal.shape;
  return Signal::of({cols, rows, frames, channels},
                    [&](const Position& at) { return signal[{at.col, at.row, at.frame, at.channel}]; });
}

Signal across_frames(const Signal& signal, bool inverse, FftNorm norm) {
  return with_frames_as_columns(along_rows(with_frames_as_columns(signal), inverse, norm));
}

Signal transformed(Signal signal, bool inverse, const kopix::FftOptions& options) {
  if (options.axes == FftAxes::volume) signal = across_frames(signal, inverse, options.norm);
  if (options.axes != FftAxes::vertical) signal = along_rows(signal, inverse, options.norm);
  if (options.axes == FftAxes::horizontal) return signal;
  return along_rows(signal.transposed(), inverse, options.norm).transposed();
}

}  // namespace

Signal::Signal(const kopix::Shape& extents)
    : shape(extents), values(static_cast<std::size_t>(extents.elements())) {}

std::size_t Signal::index(const Position& at) const {
  const std::int64_t frame = shape.frames == 1 ? 0 : at.frame;
  const std::int64_t channel = shape.channels == 1 ? 0 : at.channel;
  return static_cast<std::size_t>(((frame * shape.rows + at.row) * shape.cols + at.col) * shape.channels +
                                  channel);
}

Signal Signal::transposed() const {
  return of({shape.frames, shape.cols, shape.rows, shape.channels},
            [&](const Position& at) { return (*this)[{at.frame, at.col, at.row, at.channel}]; });
}

Signal Signal::real() const {
  return of(shape, [&](const Position& at) { return (*this)[at].real(); });
}

Signal Signal::cropped(const kopix::Shape& to) const {
  return of(to, [&](const Position& at) { return (*this)[at]; });
}

Signal fft(const Signal& signal, const kopix::FftOptions& options) {
  return transformed(signal, false, options);
}

Signal ifft(const Signal& spectrum, const kopix::FftOptions& options) {
  return transformed(spectrum, true, options);
}

Signal rfft(const Signal& signal, const kopix::FftOptions& options) {
  kopix::Shape half = signal.shape;
  std::int64_t& length = options.axes == FftAxes::vertical ? half.rows : half.cols;
  length = length / 2 + 1;
  return fft(signal, options).cropped(half);
}

Signal irfft(const Signal& half, const kopix::Shape& shape, const kopix::FftOptions& options) {
  if (options.axes == FftAxes::volume)
    return irfft(across_frames(half, true, options.norm), shape, {FftAxes::both, options.norm});
  if (options.axes == FftAxes::vertical) {
    return irfft(half.transposed(), {shape.frames, shape.cols, shape.rows, shape.channels},
                 {FftAxes::horizontal, options.norm})
        .transposed();
  }
  const Signal rows = options.axes == FftAxes::both ? ifft(half, {FftAxes::vertical, options.norm}) : half;
  const Signal whole = Signal::of(shape, [&](const Position& at) {
    if (at.col < half.shape.cols) return rows[at];
    return std::conj(rows[{at.frame, at.row, shape.cols - at.col, at.channel}]);
  });
  return ifft(whole, {FftAxes::horizontal, options.norm}).real();
}

double relative_error(const Signal& found, const Signal& expected) {
  long double error = 0;
  long double size = 0;
  for_each_position(found.shape, [&](const Position& at) {
    error += std::norm(found[at] - expected[at]);
    size += std::norm(expected[at]);
  });
  return error == 0 ? 0 : static_cast<double>(std::sqrt(error / size));
}

}  // namespace reference
