#include <fftw3.h>

#include <algorithm>
#include <array>
#include <memory>
#include <random>
#include <stdexcept>

#include "fourier.hpp"

namespace bench {

Peer fftw_peer(const FourierJob& job, int threads) {
  if (fftwf_init_threads() == 0) throw std::runtime_error("FFTW could not start its threads");
  fftwf_plan_with_nthreads(threads);
  const auto points = static_cast<std::size_t>(job.shape.elements());
  const std::shared_ptr<float> in(fftwf_alloc_real(2 * points), fftwf_free);
  const std::shared_ptr<float> out(fftwf_alloc_real(2 * points), fftwf_free);
  const std::array lengths{static_cast<int>(job.shape.rows), static_cast<int>(job.shape.cols)};
  const int frame = lengths[0] * lengths[1];
  // Interleaved points are FFTW's faster form, so it gets them for split planes too.
  const std::shared_ptr<fftwf_plan_s> plan(
      fftwf_plan_many_dft(2, lengths.data(), static_cast<int>(job.shape.frames),
                          reinterpret_cast<fftwf_complex*>(in.get()), nullptr, 1, frame,
                          reinterpret_cast<fftwf_complex*>(out.get()), nullptr, 1, frame, FFTW_FORWARD,
                          FFTW_MEASURE),
      fftwf_destroy_plan);
  std::minstd_rand engine;
  std::generate_n(in.get(), 2 * points, [&] { return std::uniform_real_distribution<float>(-1, 1)(engine); });
  const auto planes = [shape = job.shape](const std::shared_ptr<float>& numbers) {
    return kopix::detail::planes_of(kopix::detail::make_dense_region(numbers.get(), ElementType::c64, shape));
  };
  return {"FFTW", [plan, in, out] { fftwf_execute(plan.get()); },
          [=] { check_spectrum(planes(in), planes(out)); }};
}

}  // namespace bench
