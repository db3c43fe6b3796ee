#include <kopix/convolve.hpp>

#include <optional>
#include <vector>

#include <kopix/detail/plan/checks.hpp>
#include <kopix/detail/results.hpp>

#include "ops/kernel/fourier_kernel.hpp"
#include "plan/overlap.hpp"

namespace kopix::detail {
namespace {

std::string_view plan_name(Centre centre) {
  return centre == Centre::plain ? "CorrelationPlan" : "ConvolutionPlan";
}

bool goes_directly(const Shape& kernel) {
  return kernel.elements() / kernel.channels <= max_direct_weights;
}

void check_shapes(std::string_view name, const Shape& source, const Shape& kernel) {
  check_shape(name, source);
  check_shape(name, kernel);
  if (kernel.empty() || (kernel.channels != 1 && kernel.channels != source.channels)) {
    fail(name, "the kernel is ", kernel, ", but must have pixels, and one channel or the ", source.channels,
         " of the source");
  }
  if (kernel.frames > 1 && !goes_directly(kernel))
    fail(name, "the kernel is ", kernel, ", but one of over ", max_direct_weights,
         " weights must be one frame");
}

/// The kernel's values, channel after channel. It waits.
template <class Exec>
std::vector<double> weights_on_host(const Exec& exec, std::string_view name, const Region& kernel) {
  const Shape shape = kernel.shape();
  const Kokkos::View<double*, typename Exec::memory_space> dense("kopix::KernelPlan::kernel",
                                                                 shape.elements());
  const Strides planar{shape.rows * shape.cols, shape.cols, 1, shape.elements() / shape.channels};
  run_convert(exec, name, kernel, make_region(dense.data(), ElementType::f64, shape, planar), {});
  return values_on_host(exec, dense);
}

}  // namespace

/// A kernel with the way in which it is applied.
template <class Exec>
class KernelMethod {
 public:
  KernelMethod(const Exec& exec, Centre centre, const Shape& source_shape, ElementType source_type,
               const Region& kernel, const ConvolveOptions& options)
      : m_centre(centre),
        m_source_shape(source_shape),
        m_kernel_shape(kernel.shape()),
        m_working(working_type(source_type, kernel.type)),
        m_surroundings(surroundings_of(options)) {
    const std::string_view name = plan_name(centre);
    check_shapes(name, source_shape, m_kernel_shape);
    check_border(name, options.border);
    if (options.border == Border::constant)
      check_no_overflow(name, "border_value", options.border_value, m_working);
    const std::vector<double> values = weights_on_host(exec, name, kernel);
    for (const double weight : values) check_finite(name, "a weight", weight, m_working);
    if (!goes_directly(m_kernel_shape)) {
      m_fourier.emplace(exec, name, source_shape, m_working,
                        centre == Centre::plain ? kernel : kernel.flipped(row_axis).flipped(col_axis));
      return;
    }
    m_copy = {"kopix::KernelPlan::copy", m_working, source_shape};
    const Shape one_channel{m_kernel_shape.frames, m_kernel_shape.rows, m_kernel_shape.cols};
    for (std::size_t first = 0; first < values.size(); first += one_channel.elements())
      m_weights.emplace_back(one_channel, std::span(values).subspan(first, one_channel.elements()));
  }

  void run(const Exec& exec, const Region& source, const Region& destination) const {
    const std::string_view operation = kernel_operation(m_centre);
    check_plan_type(operation, "source", source.type, m_working);
    check_plan_type(operation, "destination", destination.type, m_working);
    const PerAxis size{m_kernel_shape.frames, m_kernel_shape.rows, m_kernel_shape.cols, 1};
    WindowSpec spec = make_window_spec(operation, {"source", source}, destination, size, m_surroundings,
                                       m_centre, InPlace::allowed);
    check_fits_plan(operation, "source", spec.source.shape(), m_source_shape);
    if (destination.empty()) return;
    if (m_fourier) return m_fourier->run(exec, spec);
    if (coincide(spec.source, destination)) {
      // In its own type, which is no larger, the copy gives the same sums as the source.
      spec.source = make_region(m_copy.data(), source.type, spec.source.shape(), m_copy.strides());
      run_copy(exec, operation, destination, spec.source);
    }
    const std::int64_t channels = destination.extents[channel_axis] / std::ssize(m_weights);
    for (std::int64_t first = 0; first < std::ssize(m_weights); ++first) {
      const KernelOptions options{m_weights[first], m_surroundings.border, m_surroundings.border_value,
                                  m_surroundings.origin};
      run_kernel(exec, spec.source.sliced(channel_axis, first, channels),
                 destination.sliced(channel_axis, first, channels), options, m_centre, m_working);
    }
  }

 private:
  Centre m_centre;
  Shape m_source_shape;
  Shape m_kernel_shape;
  ElementType m_working;
  Surroundings m_surroundings;
  std::optional<FourierKernel<Exec>> m_fourier;
  /// Otherwise: the weights of each of the kernel's channels, and room for a source that is the destination.
  std::vector<Weights> m_weights;
  Image<void, typename Exec::memory_space> m_copy;
};

template <class Exec>
std::size_t KernelPlan<Exec>::workspace_bytes(const Shape& source_shape, ElementType type,
                                              const Shape& kernel_shape, const ConvolveOptions& /*options*/) {
  check_shapes("ConvolutionPlan", source_shape, kernel_shape);
  return goes_directly(kernel_shape)
             ? image_bytes(working_type(type), source_shape)
             : FourierKernel<Exec>::workspace_bytes(source_shape, working_type(type), kernel_shape);
}

template <class Exec>
KernelPlan<Exec>::KernelPlan(const Exec& exec, Centre centre, const Shape& source_shape,
                             ElementType source_type, const Region& kernel, const ConvolveOptions& options)
    : m_method(std::make_shared<const KernelMethod<Exec>>(exec, centre, source_shape, source_type, kernel,
                                                          options)),
      m_bytes(workspace_bytes(source_shape, working_type(source_type, kernel.type), kernel.shape())) {}

template <class Exec>
void run_kernel_plan(const Exec& exec, const Region& source, const Region& destination,
                     const KernelPlan<Exec>& plan) {
  plan.m_method->run(exec, source, destination);
}

#define KOPIX_INSTANTIATE(Exec)    \
  template class KernelPlan<Exec>; \
  template void run_kernel_plan(const Exec&, const Region&, const Region&, const KernelPlan<Exec>&);
KOPIX_FOR_EACH_SPACE(KOPIX_INSTANTIATE)
#undef KOPIX_INSTANTIATE

}  // namespace kopix::detail
