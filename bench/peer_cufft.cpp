#include <cufft.h>

#include <memory>
#include <stdexcept>
#include <string>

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
  Plan(const kopix::Shape& shape, cufftType type) {
    int lengths[] = {static_cast<int>(shape.rows), static_cast<int>(shape.cols)};
    const int skipped = shape.rows == 1 ? 1 : 0;
    require(cufftPlanMany(&m_handle, 2 - skipped, lengths + skipped, nullptr, 1, 0, nullptr, 1, 0, type,
                          static_cast<int>(shape.frames)));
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

Call complex_call(const FourierJob& job) {
  const auto plan = std::make_shared<Plan>(job.shape, job.in_double ? CUFFT_Z2Z : CUFFT_C2C);
  if (job.in_double) {
    return [=, in = random_numbers<double>(job.shape, 2), out = random_numbers<double>(job.shape, 2)] {
      require(cufftExecZ2Z(plan->handle(), reinterpret_cast<cufftDoubleComplex*>(in.view.data()),
                           reinterpret_cast<cufftDoubleComplex*>(out.view.data()), CUFFT_FORWARD));
    };
  }
  const Placed<float> in = random_numbers<float>(job.shape, 2);
  const Placed<float> out = random_numbers<float>(job.shape, 2);
  const Call transform = [=] {
    require(cufftExecC2C(plan->handle(), points(in), points(out), CUFFT_FORWARD));
  };
  if (job.kind == Kind::complex) return transform;
  // Plain copies stand for the best that packing and unpacking could do.
  const Placed<float> planes = random_numbers<float>(job.shape, 2);
  const Placed<float> result = random_numbers<float>(job.shape, 2);
  const Call pack = flat_copy(region_of(planes.view), region_of(in.view));
  const Call unpack = flat_copy(region_of(out.view), region_of(result.view));
  return [=, kept = std::pair(planes, result)] {
    pack();
    transform();
    unpack();
  };
}

}  // namespace

Call cufft_call(const FourierJob& job) {
  if (job.kind == Kind::complex || job.kind == Kind::split) return complex_call(job);
  const kopix::Shape half = kopix::half_spectrum_shape(job.shape);
  const Placed<float> signal = random_numbers<float>(job.shape, 1);
  const Placed<float> spectrum = random_numbers<float>(half, 2);
  const Call forward = [=, plan = std::make_shared<Plan>(job.shape, CUFFT_R2C)] {
    require(cufftExecR2C(plan->handle(), signal.view.data(), points(spectrum)));
  };
  const Call inverse = [=, plan = std::make_shared<Plan>(job.shape, CUFFT_C2R)] {
    require(cufftExecC2R(plan->handle(), points(spectrum), signal.view.data()));
  };
  if (job.kind != Kind::filter) return job.kind == Kind::to_half ? forward : inverse;
  // kopix converts and multiplies for the peer, at copy speed.
  return [=, raw = random_numbers<std::uint16_t>(job.shape, 1),
          gain = random_numbers<float>({1, half.rows, half.cols}, 2)] {
    kopix::convert(Exec(), raw.view, signal.view);
    forward();
    kopix::multiply(Exec(), spectrum.view, gain.view, spectrum.view);
    inverse();
  };
}

}  // namespace bench
