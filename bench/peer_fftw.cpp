#include <fftw3.h>

#include <algorithm>
#include <array>
#include <memory>
#include <stdexcept>

#include "fourier.hpp"

namespace bench {

Call fftw_call(const FourierJob& job, int threads) {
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
  std::fill_n(in.get(), 2 * points, 1.0F);
  return [plan, in, out] { fftwf_execute(plan.get()); };
}

}  // namespace bench
