#include <kopix/tomography.hpp>

#include <algorithm>
#include <numbers>

#include <kopix/convert.hpp>
#include <kopix/copy.hpp>
#include <kopix/detail/kernel/by_position.hpp>
#include <kopix/detail/plan/checks.hpp>
#include <kopix/image.hpp>
#include <kopix/transfer_function.hpp>

#include "backend/dispatch.hpp"
#include "ops/fourier/finite_frames.hpp"

namespace kopix {
namespace detail {

struct PaganinGain {
  double reach;

  KOPIX_INLINE double operator()(double vertical, double horizontal) const {
    const double scale = 2 * std::numbers::pi * reach;
    return 1 / (1 + scale * scale * (vertical * vertical + horizontal * horizontal));
  }
};

/// Fills the margin after each row with copies of its last pixel, and then of its first. A thread's columns
/// lie `step` apart, so that neighbouring threads store neighbouring pixels.
template <class T>
struct PadRows {
  static constexpr int at_once = 8;

  Indexed<T> padded;
  std::int64_t cols;
  std::int64_t margin;
  std::int64_t step;

  KOPIX_INLINE void operator()(const Indices& at) const {
    T* const row = &padded[{at[frame_axis], at[row_axis], 0, at[channel_axis]}];
    const T first = row[0];
    const T last = row[cols - 1];
    KOPIX_UNROLL
    for (int i = 0; i < at_once; ++i) {
      const std::int64_t place = at[col_axis] + i * step;
      if (place < margin) row[cols + place] = place < margin / 2 ? last : first;
    }
  }
};

/// Each frame lies in the first corner of its padding. The transform takes that as periodic, so the second
/// half of the padding lies before the frame.
template <class Exec>
class Paganin {
  using Memory = typename Exec::memory_space;
  static constexpr std::string_view name = "paganin";

 public:
  static std::size_t workspace_bytes(const Shape& shape, ElementType working, const PaganinOptions& options) {
    const Shape padded = padded_batch(shape, options);
    return FftPlan<Exec>::workspace_bytes(padded, working) + image_bytes(working, gain_shape(padded)) +
           image_bytes(working, padded, Channels::planar) +
           FiniteFrames<Exec>::workspace_bytes(batch_of(shape, padded));
  }

  Paganin(const Exec& exec, const Shape& shape, ElementType working, const PaganinOptions& options)
      : m_fft(exec, padded_batch(shape, options), working),
        m_shape(batch_of(shape, m_fft.signal_shape())),
        m_gain("kopix::PaganinPlan::gain", working, gain_shape(m_fft.signal_shape())),
        m_padded("kopix::PaganinPlan::frames", working, m_fft.signal_shape(), Channels::planar),
        m_finite(name, m_shape) {
    with_working_type(working, [&](auto zero) {
      tabulate<decltype(zero)>(exec, name, region_of(m_gain), m_fft.signal_shape(),
                               PaganinGain{reach_of(options)});
    });
    exec.fence("kopix::PaganinPlan");
  }

  void run(const Exec& exec, const Region& source, const Region& destination) const {
    const Shape shape = destination.shape();
    check_destination(name, destination);
    if (shape != Shape{shape.frames, m_shape.rows, m_shape.cols, m_shape.channels})
      fail(name, "destination is ", shape, ", but the plan is for ", m_shape,
           ", or other frames (frames x rows x columns x channels)");
    check_plan_type(name, "source", source.type, m_gain.type());
    check_plan_type(name, "destination", destination.type, m_gain.type());
    const Region stack = match_shape(name, "source", source, destination);
    check_overlap(name, "source", stack, destination, InPlace::allowed);
    if (shape.empty()) return;
    for (std::int64_t first = 0; first < shape.frames; first += m_shape.frames) {
      const std::int64_t count = std::min(m_shape.frames, shape.frames - first);
      run_batch(exec, stack.sliced(frame_axis, first, count), destination.sliced(frame_axis, first, count));
    }
  }

 private:
  static Shape padded_batch(const Shape& shape, const PaganinOptions& options) {
    // A GPU needs a batch of about this many elements to hide the ends of its launches. A CPU does best while
    // the batch fits its cache.
    constexpr std::int64_t best_elements = is_gpu<Exec> ? 1 << 27 : 1 << 19;
    Shape padded = padded_shape(shape, options);
    const std::int64_t of_frame = std::max<std::int64_t>(padded.rows * padded.cols * padded.channels, 1);
    padded.frames = std::max<std::int64_t>(std::min(best_elements / of_frame, shape.frames), 1);
    return padded;
  }

  static Shape batch_of(const Shape& shape, const Shape& padded) {
    return {padded.frames, shape.rows, shape.cols, shape.channels};
  }
  static Shape gain_shape(const Shape& padded) { return half_spectrum_shape({1, padded.rows, padded.cols}); }

  /// Fills the margins with copies of the nearest edge.
  void pad(const Exec& exec, const Region& padded) const {
    const Region own_rows = padded.sliced(row_axis, 0, m_shape.rows);
    with_working_type(padded.type, [&]<class T>(T /*zero*/) {
      const std::int64_t margin = padded.extents[col_axis] - m_shape.cols;
      const std::int64_t step = divide_up(margin, PadRows<T>::at_once);
      for_each_position(exec, name, own_rows.sliced(col_axis, 0, step), {},
                        PadRows<T>{Indexed<T>(own_rows), m_shape.cols, margin, step});
    });
    const std::int64_t margin = padded.extents[row_axis] - m_shape.rows;
    if (margin == 0) return;
    const auto repeat = [&](std::int64_t edge, std::int64_t first, std::int64_t count) {
      const Region rows = padded.sliced(row_axis, m_shape.rows + first, count);
      run_copy(exec, name, broadcast(padded.sliced(row_axis, edge, 1), rows.shape()), rows);
    };
    repeat(m_shape.rows - 1, 0, margin / 2);
    repeat(0, margin / 2, margin - margin / 2);
  }

  void run_batch(const Exec& exec, const Region& source, const Region& destination) const {
    const Region padded = region_of(m_padded.frame_range(0, source.extents[frame_axis]));
    const Region frames = padded.sliced(row_axis, 0, m_shape.rows).sliced(col_axis, 0, m_shape.cols);
    m_finite.load(exec, name, source, frames);
    pad(exec, padded);
    run_fft(
        exec,
        FftCall{FftAction::filter, name, planes_of(padded), planes_of(padded), planes_of(region_of(m_gain))},
        m_fft);
    m_finite.restore(exec, name, source, frames);
    run_convert(exec, name, frames, destination, {});
  }

  FftPlan<Exec> m_fft;
  /// Of a batch.
  Shape m_shape;
  Image<void, Memory> m_gain;
  Image<void, Memory> m_padded;
  FiniteFrames<Exec> m_finite;
};

}  // namespace detail

template <class Exec>
std::size_t PaganinPlan<Exec>::workspace_bytes(const Shape& shape, ElementType type,
                                               const PaganinOptions& options) {
  return detail::Paganin<Exec>::workspace_bytes(shape, working_type(type), options);
}

template <class Exec>
PaganinPlan<Exec>::PaganinPlan(const Exec& exec, const Shape& shape, ElementType type,
                               const PaganinOptions& options)
    : m_bytes(workspace_bytes(shape, type, options)),
      m_filter(std::make_shared<const detail::Paganin<Exec>>(exec, shape, working_type(type), options)) {}

template <class Exec>
void PaganinPlan<Exec>::run(const Exec& exec, const detail::Region& source,
                            const detail::Region& destination) const {
  m_filter->run(exec, source, destination);
}

#define KOPIX_INSTANTIATE(Exec) template class PaganinPlan<Exec>;
KOPIX_FOR_EACH_SPACE(KOPIX_INSTANTIATE)
#undef KOPIX_INSTANTIATE

}  // namespace kopix
