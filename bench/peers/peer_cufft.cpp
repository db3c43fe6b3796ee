// cuFFT runs without callbacks, so whatever comes before or after a transform is a pass of its own.

#include <cufft.h>

#include <array>
#include <cmath>
#include <functional>
#include <memory>
#include <numbers>
#include <stdexcept>
#include <string>
#include <vector>

#include "fourier.hpp"
#include "placed.hpp"

namespace bench {
namespace {

using Exec = Kokkos::DefaultExecutionSpace;
using Kind = FourierJob::Kind;

void require(cufftResult result) {
  if (result != CUFFT_SUCCESS) throw std::runtime_error("cuFFT failed with code " + std::to_string(result));
}

class Plan {
 public:
  Plan(const kopix::Shape& shape, cufftType type, bool is_volume = false) {
    int lengths[] = {static_cast<int>(shape.frames), static_cast<int>(shape.rows),
                     static_cast<int>(shape.cols)};
    const int frame_rank = shape.rows == 1 ? 1 : 2;
    const int rank = is_volume ? 3 : frame_rank;
    require(cufftPlanMany(&m_handle, rank, lengths + 3 - rank, nullptr, 1, 0, nullptr, 1, 0, type,
                          is_volume ? 1 : lengths[0]));
    require(cufftSetStream(m_handle, Exec().cuda_stream()));
  }
  Plan(const Plan&) = delete;
  Plan& operator=(const Plan&) = delete;
  ~Plan() { cufftDestroy(m_handle); }

  [[nodiscard]] cufftHandle handle() const { return m_handle; }

 private:
  cufftHandle m_handle = 0;
};

template <class T>
Placed<T> random_numbers(const kopix::Shape& shape, std::int64_t per_pixel) {
  const Placed<T> numbers = dense<T>({shape.frames, shape.rows, per_pixel * shape.cols});
  randomised(numbers.view, -1, 1);
  return numbers;
}

cufftComplex* points(const Placed<float>& numbers) {
  return reinterpret_cast<cufftComplex*>(numbers.view.data());
}

/// Pairs of numbers as complex points.
template <class T>
kopix::detail::Planes planes_of_pairs(const Placed<T>& numbers) {
  const kopix::Shape shape = numbers.view.shape();
  return kopix::detail::planes_of(
      kopix::detail::make_dense_region(numbers.view.data(), complex_type(kopix::element_type_of<T>),
                                       {shape.frames, shape.rows, shape.cols / 2}));
}

template <class T>
Peer checked_complex(const Call& call, const Placed<T>& in, const Placed<T>& out) {
  return {"cuFFT", call, [=] { check_spectrum(planes_of_pairs(in), planes_of_pairs(out)); }};
}

Peer complex_peer(const FourierJob& job) {
  const auto plan =
      std::make_shared<Plan>(job.shape, job.in_double ? CUFFT_Z2Z : CUFFT_C2C, job.kind == Kind::volume);
  if (job.in_double) {
    const Placed<double> in = random_numbers<double>(job.shape, 2);
    const Placed<double> out = random_numbers<double>(job.shape, 2);
    const Call transform = [=] {
      require(cufftExecZ2Z(plan->handle(), reinterpret_cast<cufftDoubleComplex*>(in.view.data()),
                           reinterpret_cast<cufftDoubleComplex*>(out.view.data()), CUFFT_FORWARD));
    };
    return checked_complex(transform, in, out);
  }
  const Placed<float> in = random_numbers<float>(job.shape, 2);
  const Placed<float> out = random_numbers<float>(job.shape, 2);
  const Call transform = [=] {
    require(cufftExecC2C(plan->handle(), points(in), points(out), CUFFT_FORWARD));
  };
  if (job.kind == Kind::complex) return checked_complex(transform, in, out);
  if (job.kind == Kind::volume)
    return {"cuFFT", transform, [=] { check_volume_spectrum(planes_of_pairs(in), planes_of_pairs(out)); }};
  // Plain copies stand for packing and unpacking, which as passes of their own can be no faster.
  const Placed<float> planes = random_numbers<float>(job.shape, 2);
  const Placed<float> result = random_numbers<float>(job.shape, 2);
  const Call pack = flat_copy(region_of(planes.view), region_of(in.view));
  const Call unpack = flat_copy(region_of(out.view), region_of(result.view));
  const Call all = [=] {
    pack();
    transform();
    unpack();
  };
  return checked_complex(all, planes, result);
}

Call forward_call(const Placed<float>& signal, const Placed<float>& spectrum) {
  return [=, plan = std::make_shared<Plan>(signal.view.shape(), CUFFT_R2C)] {
    require(cufftExecR2C(plan->handle(), signal.view.data(), points(spectrum)));
  };
}

Call inverse_call(const Placed<float>& spectrum, const Placed<float>& signal) {
  return [=, plan = std::make_shared<Plan>(signal.view.shape(), CUFFT_C2R)] {
    require(cufftExecC2R(plan->handle(), points(spectrum), signal.view.data()));
  };
}

/// gain_at(vertical frequency, horizontal frequency) for both parts of each point of a half spectrum. It also
/// normalises the transforms.
template <class GainAt>
Placed<float> gain_table(std::int64_t rows, std::int64_t cols, const GainAt& gain_at) {
  const kopix::Shape shape{1, rows, 2 * (cols / 2 + 1)};
  const auto part = [](std::int64_t index, std::int64_t length) {
    return static_cast<double>(2 * index <= length ? index : index - length) / static_cast<double>(length);
  };
  std::vector<float> values;
  reference::for_each_position(shape, [&](const reference::Position& at) {
    values.push_back(static_cast<float>(gain_at(part(at.row, rows), part(at.col / 2, cols)) /
                                        static_cast<double>(rows * cols)));
  });
  const Placed<float> gain = dense<float>(shape);
  flat_copy(kopix::detail::make_dense_region(values.data(), ElementType::f32, shape), region_of(gain.view))();
  Exec().fence();
  return gain;
}

Placed<float> hann_gain(std::int64_t rows, std::int64_t cols) {
  const auto hann = [](double frequency) { return 0.5 - 0.5 * std::cos(2 * std::numbers::pi * frequency); };
  return gain_table(rows, cols,
                    [&](double vertical, double horizontal) { return hann(vertical) * hann(horizontal); });
}

}  // namespace

// kopix pads, multiplies and crops for the peer, at copy speed.
Call cufft_paganin_call(const Region& source, const Region& destination,
                        const kopix::PaganinOptions& options) {
  const kopix::Shape shape = source.shape();
  const kopix::Shape wide = padded_shape(shape, options);
  const Placed<float> padded = dense<float>(wide);
  const Placed<float> spectrum = random_numbers<float>(kopix::half_spectrum_shape(wide), 2);
  const Placed<float> gain = gain_table(wide.rows, wide.cols, std::bind_front(paganin_gain, options));
  const auto frames = [&](const Region& image) {
    return kopix::ImageView<float>(reinterpret_cast<float*>(image.data), shape);
  };
  const auto pad_rows = [](const kopix::ImageView<float>& image, std::int64_t rows) {
    const std::int64_t half = (image.rows() + rows) / 2;
    for (const auto& [edge, first, end] :
         {std::array{rows - 1, rows, half}, std::array{std::int64_t{0}, half, image.rows()}}) {
      const auto margin = image.roi(first, 0, end - first, image.cols());
      kopix::copy(Exec(), image.roi(edge, 0, 1, image.cols()).broadcast_to(margin.shape()), margin);
    }
  };
  return [=, from = frames(source), to = frames(destination), forward = forward_call(padded, spectrum),
          inverse = inverse_call(spectrum, padded)] {
    kopix::copy(Exec(), from, padded.view.roi(0, 0, shape.rows, shape.cols));
    pad_rows(padded.view.roi(0, 0, shape.rows, wide.cols).transposed(), shape.cols);
    pad_rows(padded.view, shape.rows);
    forward();
    kopix::multiply(Exec(), spectrum.view, gain.view, spectrum.view);
    inverse();
    kopix::copy(Exec(), padded.view.roi(0, 0, shape.rows, shape.cols), to);
  };
}

Peer cufft_peer(const FourierJob& job) {
  if (job.kind == Kind::complex || job.kind == Kind::split || job.kind == Kind::volume)
    return complex_peer(job);
  const Placed<float> signal = random_numbers<float>(job.shape, 1);
  const Placed<float> spectrum = random_numbers<float>(kopix::half_spectrum_shape(job.shape), 2);
  const Call forward = forward_call(signal, spectrum);
  if (job.kind == Kind::to_half) {
    return {"cuFFT", forward, [=] {
              check_spectrum(kopix::detail::planes_of(region_of(signal.view)), planes_of_pairs(spectrum));
            }};
  }
  const Placed<float> result = random_numbers<float>(job.shape, 1);
  const Call inverse = inverse_call(spectrum, result);
  if (job.kind == Kind::from_half) {
    // The inverse overwrites its input, so only the first call, which is the one checked, has this spectrum.
    forward();
    return {"cuFFT", inverse, [=] { check_round_trip(region_of(signal.view), region_of(result.view)); }};
  }
  // kopix converts and multiplies for the peer, at copy speed.
  const Placed<std::uint16_t> raw = random_numbers<std::uint16_t>(job.shape, 1);
  const Call all = [=, gain = hann_gain(job.shape.rows, job.shape.cols)] {
    kopix::convert(Exec(), raw.view, signal.view);
    forward();
    kopix::multiply(Exec(), spectrum.view, gain.view, spectrum.view);
    inverse();
  };
  return {"cuFFT", all, [=] { check_hann_filter(region_of(raw.view), region_of(result.view), 0.5); }};
}

}  // namespace bench
