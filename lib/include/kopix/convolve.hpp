#pragma once

#include <cstddef>

#include <kopix/fft_plan.hpp>
#include <kopix/image.hpp>

namespace kopix {

/// Convolution with a large two-dimensional kernel, through Fourier space, for sources of one shape or with
/// fewer frames. It owns the kernel's spectrum, an FftPlan and, unless borders wrap, a padded copy of the
/// source.
///
/// The kernel is one frame, with one channel or the source's, and is not needed afterwards. Work is done in
/// the working type of `source_type` and the kernel. Construction allocates and waits. Calls that share a
/// plan share its workspace, so they must not run at the same time.
template <class Exec = Kokkos::DefaultExecutionSpace>
class ConvolutionPlan {
 public:
  template <class Kernel>
  ConvolutionPlan(const Exec& exec, const Shape& source_shape, ElementType source_type, const Kernel& kernel,
                  const ConvolveOptions& options = {})
      : ConvolutionPlan(detail::precompiled(exec), detail::readable<Exec>(kernel), source_shape, source_type,
                        options) {}

  /// The memory that such a plan would own. `type` is working_type(source's, kernel's).
  [[nodiscard]] static std::size_t workspace_bytes(const Shape& source_shape, ElementType type,
                                                   const Shape& kernel_shape,
                                                   const ConvolveOptions& options = {});
  [[nodiscard]] std::size_t workspace_bytes() const {
    return m_fft.workspace_bytes() + m_transfer.bytes() + m_padded.bytes();
  }

 private:
  template <class Space, class Source, class Destination>
  friend void convolve(const Space& exec, const Source& source, const Destination& destination,
                       const ConvolutionPlan<Space>& plan);

  ConvolutionPlan(const Exec& exec, const detail::Region& kernel, const Shape& source_shape,
                  ElementType source_type, const ConvolveOptions& options);
  void run(const Exec& exec, const detail::Region& source, const detail::Region& destination) const;

  Shape m_source_shape;
  Shape m_kernel_shape;
  ConvolveOptions m_options;
  FftPlan<Exec> m_fft;
  Image<void, typename Exec::memory_space> m_transfer;
  Image<void, typename Exec::memory_space> m_padded;
};

/// As SciPy's ndimage.convolve: the kernel is turned round, about its pixel (rows / 2, cols / 2). It may run
/// in place, and neither allocates nor waits.
template <class Exec, class Source, class Destination>
void convolve(const Exec& exec, const Source& source, const Destination& destination,
              const ConvolutionPlan<Exec>& plan) {
  plan.run(detail::precompiled(exec), detail::readable<Exec>(source), detail::writable<Exec>(destination));
}

/// The same in one call, which allocates and waits.
template <class Exec, class Source, class Kernel, class Destination>
void convolve(const Exec& exec, const Source& source, const Kernel& kernel, const Destination& destination,
              const ConvolveOptions& options = {}) {
  const ElementType working = working_type(image(source).type(), image(destination).type());
  convolve(exec, source, destination,
           ConvolutionPlan<Exec>(exec, image(destination).shape(), working, kernel, options));
  exec.fence("kopix::convolve::one_call");
}

}  // namespace kopix
