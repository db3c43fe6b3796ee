#pragma once

#include <cstddef>
#include <memory>

#include <kopix/correlate.hpp>
#include <kopix/fft_plan.hpp>
#include <kopix/image.hpp>

// Kernels of any size that are images. Up to max_direct_weights they are applied directly, and past that
// through Fourier space.

namespace kopix {
namespace detail {

template <class Exec>
class KernelPlan;
template <class Exec>
class KernelMethod;

template <class Exec>
void run_kernel_plan(const Exec& exec, const Region& source, const Region& destination,
                     const KernelPlan<Exec>& plan);

/// What CorrelationPlan and ConvolutionPlan share.
template <class Exec>
class KernelPlan {
 public:
  /// The memory that such a plan would own. `type` is working_type(source's, kernel's).
  [[nodiscard]] static std::size_t workspace_bytes(const Shape& source_shape, ElementType type,
                                                   const Shape& kernel_shape,
                                                   const ConvolveOptions& options = {});
  [[nodiscard]] std::size_t workspace_bytes() const { return m_bytes; }

 protected:
  KernelPlan(const Exec& exec, Centre centre, const Shape& source_shape, ElementType source_type,
             const Region& kernel, const ConvolveOptions& options);

 private:
  friend void run_kernel_plan<Exec>(const Exec& exec, const Region& source, const Region& destination,
                                    const KernelPlan& plan);

  std::shared_ptr<const KernelMethod<Exec>> m_method;
  std::size_t m_bytes;
};

template <class Plan, class Exec, class Source, class Kernel, class Destination>
void with_own_plan(const Exec& exec, const Source& source, const Kernel& kernel,
                   const Destination& destination, const ConvolveOptions& options) {
  const Shape shape{source.frames() > destination.frames() ? source.frames() : destination.frames(),
                    source.rows(), source.cols(), destination.channels()};
  const Plan plan(exec, shape, working_type(source.type(), destination.type()), kernel, options);
  run_kernel_plan(exec, readable<Exec>(source), writable<Exec>(destination), plan);
  exec.fence("kopix::convolve::one_call");
}

}  // namespace detail

/// A kernel, for sources of one shape or with fewer frames. It owns room for a copy of the source and, for a
/// large kernel, its spectrum and an FftPlan.
///
/// The kernel has one channel or the source's, and is not needed afterwards. A large one is one frame. Work
/// is done in the working type of `source_type` and the kernel. Construction allocates and waits. Calls that
/// share a plan share its workspace, so they must not run at the same time.
template <class Exec = Kokkos::DefaultExecutionSpace>
class CorrelationPlan : public detail::KernelPlan<Exec> {
 public:
  template <class Kernel>
  CorrelationPlan(const Exec& exec, const Shape& source_shape, ElementType source_type, const Kernel& kernel,
                  const ConvolveOptions& options = {})
      : detail::KernelPlan<Exec>(detail::precompiled(exec), detail::Centre::plain, source_shape, source_type,
                                 detail::readable<Exec>(kernel), options) {}
};

/// The same for `convolve`.
template <class Exec = Kokkos::DefaultExecutionSpace>
class ConvolutionPlan : public detail::KernelPlan<Exec> {
 public:
  template <class Kernel>
  ConvolutionPlan(const Exec& exec, const Shape& source_shape, ElementType source_type, const Kernel& kernel,
                  const ConvolveOptions& options = {})
      : detail::KernelPlan<Exec>(detail::precompiled(exec), detail::Centre::turned, source_shape, source_type,
                                 detail::readable<Exec>(kernel), options) {}
};

/// As SciPy's ndimage.correlate. It may run in place, and neither allocates nor waits.
template <class Exec, class Source, class Destination>
void correlate(const Exec& exec, const Source& source, const Destination& destination,
               const CorrelationPlan<Exec>& plan) {
  detail::run_kernel_plan(detail::precompiled(exec), detail::readable<Exec>(source),
                          detail::writable<Exec>(destination), plan);
}

/// The same in one call, which allocates and waits.
template <class Exec, class Source, class Kernel, class Destination>
  requires requires(const Destination& to) { image(to); }
void correlate(const Exec& exec, const Source& source, const Kernel& kernel, const Destination& destination,
               const ConvolveOptions& options = {}) {
  detail::with_own_plan<CorrelationPlan<Exec>>(exec, image(source), kernel, image(destination), options);
}

/// As SciPy's ndimage.convolve: the kernel is turned round, about its pixel (rows / 2, cols / 2). It may run
/// in place, and neither allocates nor waits.
template <class Exec, class Source, class Destination>
void convolve(const Exec& exec, const Source& source, const Destination& destination,
              const ConvolutionPlan<Exec>& plan) {
  detail::run_kernel_plan(detail::precompiled(exec), detail::readable<Exec>(source),
                          detail::writable<Exec>(destination), plan);
}

/// The same in one call, which allocates and waits.
template <class Exec, class Source, class Kernel, class Destination>
  requires requires(const Destination& to) { image(to); }
void convolve(const Exec& exec, const Source& source, const Kernel& kernel, const Destination& destination,
              const ConvolveOptions& options = {}) {
  detail::with_own_plan<ConvolutionPlan<Exec>>(exec, image(source), kernel, image(destination), options);
}

}  // namespace kopix
