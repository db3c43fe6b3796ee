#include <cmath>
#include <complex>
#include <numbers>
#include <random>
#include <vector>

#include "device.hpp"
#include "fourier.hpp"
#include "reference.hpp"

namespace bench {
namespace {

using Complex = std::complex<double>;
using kopix::Shape;
using kopix::detail::Planes;
using kopix::detail::planes_of;
using reference::Position;

/// The last frame of real or complex data, on the host.
class LastFrame {
 public:
  explicit LastFrame(const Planes& planes) {
    for (const Region& part : planes.present()) {
      m_parts.push_back(host_copy(part.sliced(kopix::detail::frame_axis, part.extents[0] - 1, 1)));
    }
  }

  [[nodiscard]] Complex operator()(std::int64_t row, std::int64_t col) const {
    const auto part = [&](const HostCopy& copy) { return reference::get(copy.region, {0, row, col, 0}); };
    return {part(m_parts[0]), m_parts.size() > 1 ? part(m_parts[1]) : 0};
  }

 private:
  std::vector<HostCopy> m_parts;
};

std::vector<Complex> wave(std::int64_t frequency, std::int64_t length) {
  std::vector<Complex> values;
  values.reserve(length);
  for (std::int64_t point = 0; point < length; ++point) {
    values.push_back(std::polar(1.0, -2 * std::numbers::pi * static_cast<double>(point * frequency % length) /
                                         static_cast<double>(length)));
  }
  return values;
}

/// One frequency, and its direct sum.
struct Probe {
  std::int64_t row;
  std::int64_t col;
  std::vector<Complex> down;
  std::vector<Complex> along;
  Complex sum = {};
};

}  // namespace

void check_spectrum(const Planes& signal, const Planes& spectrum) {
  const LastFrame points(signal);
  const LastFrame found(spectrum);
  const Shape shape = signal.shape();
  std::mt19937_64 engine(shape.rows);
  std::vector<Probe> probes;
  while (probes.size() < 3) {
    const auto row = static_cast<std::int64_t>(engine() % shape.rows);
    const auto col = static_cast<std::int64_t>(engine() % spectrum.shape().cols);
    probes.push_back({row, col, wave(row, shape.rows), wave(col, shape.cols)});
  }
  double energy = 0;
  reference::for_each_position({1, shape.rows, shape.cols}, [&](const Position& at) {
    const Complex point = points(at.row, at.col);
    for (Probe& probe : probes) probe.sum += point * probe.down[at.row] * probe.along[at.col];
    energy += std::norm(point);
  });
  for (const Probe& probe : probes)
    require(std::abs(probe.sum - found(probe.row, probe.col)) < 5e-6 * std::sqrt(energy), "spectrum");
}

void check_round_trip(const Region& signal, const Region& result) {
  const LastFrame points(planes_of(signal));
  const LastFrame found(planes_of(result));
  const Shape frame{1, signal.extents[1], signal.extents[2]};
  const auto scale = static_cast<double>(frame.elements());
  reference::for_each_position(frame, [&](const Position& at) {
    require(std::abs(found(at.row, at.col) / scale - points(at.row, at.col)) < 1e-5, "point");
  });
}

void check_hann_filter(const Region& source, const Region& result, double tolerance) {
  const LastFrame pixels(planes_of(source));
  const LastFrame found(planes_of(result));
  const Shape shape = source.shape();
  reference::for_each_position({1, shape.rows, shape.cols}, [&](const Position& at) {
    const auto along = [&](std::int64_t row) {
      return 2.0 * pixels(row, at.col) - pixels(row, (at.col + 1) % shape.cols) -
             pixels(row, (at.col + shape.cols - 1) % shape.cols);
    };
    const Complex sum = 2.0 * along(at.row) - along((at.row + 1) % shape.rows) -
                        along((at.row + shape.rows - 1) % shape.rows);
    require(std::abs(sum / 16.0 - found(at.row, at.col)) < tolerance, "pixel");
  });
}

}  // namespace bench
