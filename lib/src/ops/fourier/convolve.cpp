#include <kopix/convolve.hpp>

#include <kopix/convert.hpp>
#include <kopix/copy.hpp>
#include <kopix/detail/kernel/border.hpp>
#include <kopix/detail/kernel/by_position.hpp>

#include "backend/dispatch.hpp"
#include "engine/window/border_load.hpp"
#include "ops/fourier/roll.hpp"

namespace kopix {
namespace detail {

/// Fills the padding of an image from its pixels. The transform is periodic, so a padded row or column holds
/// the source, then the border after its end, and last the border before its start.
template <class T>
struct FillBorder {
  struct Axis {
    BorderMap map;
    std::int64_t end_of_after;
    std::int64_t padded;

    /// The index relative to the source's start, which is negative for the border before it.
    [[nodiscard]] KOPIX_INLINE std::int64_t unwrapped(std::int64_t index) const {
      return index < end_of_after ? index : index - padded;
    }
  };

  Indexed<T> image;
  Axis rows;
  Axis cols;
  T constant;

  KOPIX_INLINE void operator()(const Indices& at) const {
    image[at] = load_through_border(
        rows.map, cols.map, rows.unwrapped(at[row_axis]), cols.unwrapped(at[col_axis]), constant,
        [&](std::int64_t row, std::int64_t col)
            KOPIX_INLINE_LAMBDA { return image[{at[frame_axis], row, col, at[channel_axis]}]; });
  }
};

namespace {

constexpr std::string_view convolve_name = "convolve";

/// A Fourier transform is periodic, so a wrapping border needs no padding if the kernel fits the source.
bool needs_padding(const Shape& source, const Shape& kernel, Border border) {
  return !source.empty() &&
         (border != Border::wrap || kernel.rows > source.rows || kernel.cols > source.cols);
}

Shape transformed_shape(const Shape& source, const Shape& kernel, Border border) {
  check_shape("ConvolutionPlan", source);
  check_shape("ConvolutionPlan", kernel);
  if (kernel.empty() || kernel.frames != 1 || (kernel.channels != 1 && kernel.channels != source.channels)) {
    fail("ConvolutionPlan", "the kernel is ", kernel,
         ", but must be one frame with one channel, or with the ", source.channels, " of the source");
  }
  if (!needs_padding(source, kernel, border)) return source;
  // The width is made even, because a real row of even length needs a complex transform of only half that
  // length.
  return {source.frames, next_fast_size(source.rows + kernel.rows - 1),
          2 * next_fast_size((source.cols + kernel.cols) / 2), source.channels};
}

Shape one_frame(Shape shape) {
  shape.frames = 1;
  return shape;
}

template <class T, class Exec>
void fill_border(const Exec& exec, const Region& padded, const Shape& source, const Shape& kernel,
                 const ConvolveOptions& options) {
  const Shape whole = padded.shape();
  const FillBorder<T> body{
      Indexed<T>(padded),
      {BorderMap(options.border, source.rows), source.rows + kernel.rows / 2, whole.rows},
      {BorderMap(options.border, source.cols), source.cols + kernel.cols / 2, whole.cols},
      static_cast<T>(options.border_value)};
  for_each_position(
      exec, convolve_name,
      padded.sliced(row_axis, 0, source.rows).sliced(col_axis, source.cols, whole.cols - source.cols),
      {0, 0, source.cols, 0}, body);
  for_each_position(exec, convolve_name, padded.sliced(row_axis, source.rows, whole.rows - source.rows),
                    {0, source.rows, 0, 0}, body);
}

}  // namespace
}  // namespace detail

template <class Exec>
std::size_t ConvolutionPlan<Exec>::workspace_bytes(const Shape& source_shape, ElementType type,
                                                   const Shape& kernel_shape,
                                                   const ConvolveOptions& options) {
  const Shape shape = detail::transformed_shape(source_shape, kernel_shape, options.border);
  const bool pads = detail::needs_padding(source_shape, kernel_shape, options.border);
  return FftPlan<Exec>::workspace_bytes(shape, working_type(type)) +
         image_bytes(complex_type(type), half_spectrum_shape(detail::one_frame(shape)), Channels::planar) +
         (pads ? image_bytes(working_type(type), shape, Channels::planar) : 0);
}

template <class Exec>
ConvolutionPlan<Exec>::ConvolutionPlan(const Exec& exec, const detail::Region& kernel,
                                       const Shape& source_shape, ElementType source_type,
                                       const ConvolveOptions& options)
    : m_source_shape(source_shape),
      m_kernel_shape(kernel.shape()),
      m_options(options),
      m_fft(exec, detail::transformed_shape(source_shape, kernel.shape(), options.border),
            working_type(source_type, kernel.type)) {
  const ElementType working = working_type(source_type, kernel.type);
  if (options.border == Border::constant)
    detail::check_finite("ConvolutionPlan", "border_value", options.border_value, working);
  const Shape shape = m_fft.signal_shape();
  m_transfer = {"kopix::ConvolutionPlan::transfer", complex_type(working),
                half_spectrum_shape(detail::one_frame(shape)), Channels::planar};
  if (source_shape.empty()) return;
  if (detail::needs_padding(source_shape, m_kernel_shape, options.border)) {
    m_padded = {"kopix::ConvolutionPlan::padded", working, shape, Channels::planar};
  }

  const Image<void, typename Exec::memory_space> centred("kopix::ConvolutionPlan::kernel", working,
                                                         detail::one_frame(shape), Channels::planar);
  detail::run_fill(exec, region_of(centred), 0);
  detail::for_each_rolled_block(m_kernel_shape, region_of(centred),
                                {m_kernel_shape.rows / 2, m_kernel_shape.cols / 2},
                                [&](const auto& block_of, const detail::Region& to) {
                                  detail::run_convert(exec, "ConvolutionPlan", block_of(kernel), to, {});
                                });
  detail::run_fft(exec,
                  {detail::FftAction::rfft, "ConvolutionPlan", detail::planes_of(region_of(centred)),
                   detail::planes_of(region_of(m_transfer))},
                  m_fft);
  exec.fence("kopix::ConvolutionPlan::kernel");
}

template <class Exec>
void ConvolutionPlan<Exec>::run(const Exec& exec, const detail::Region& source,
                                const detail::Region& destination) const {
  using namespace detail;
  const Shape shape = destination.shape();
  check_fits_plan(convolve_name, "destination", shape, m_source_shape);
  const ElementType working = real_type(m_transfer.type());
  if (working_type(working, source.type, destination.type) != working) {
    fail(convolve_name, "the plan works in f32, but ", source.type, " to ", destination.type, " needs f64");
  }
  const auto filter = [&](const Region& from, const Region& to) {
    run_fft(
        exec,
        {FftAction::filter, convolve_name, planes_of(from), planes_of(to), planes_of(region_of(m_transfer))},
        m_fft);
  };
  if (m_padded.empty()) return filter(source, destination);

  check_destination(convolve_name, destination);
  check_overlap(convolve_name, "source", match_shape(convolve_name, "source", source, destination),
                destination, InPlace::allowed);
  const Region padded = region_of(m_padded).sliced(frame_axis, 0, shape.frames);
  const Region inside = padded.sliced(row_axis, 0, shape.rows).sliced(col_axis, 0, shape.cols);
  run_convert(exec, convolve_name, source, inside, {});
  with_working_type(working, [&](auto zero) {
    fill_border<decltype(zero)>(exec, padded, shape, m_kernel_shape, m_options);
  });
  filter(padded, padded);
  run_convert(exec, convolve_name, inside, destination, {});
}

#define KOPIX_INSTANTIATE(Exec) template class ConvolutionPlan<Exec>;
KOPIX_FOR_EACH_SPACE(KOPIX_INSTANTIATE)
#undef KOPIX_INSTANTIATE

}  // namespace kopix
