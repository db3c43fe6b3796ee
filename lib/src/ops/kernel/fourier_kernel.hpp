#pragma once

#include <cmath>
#include <cstdint>

#include <kopix/convert.hpp>
#include <kopix/copy.hpp>
#include <kopix/detail/window/patches.hpp>
#include <kopix/fft_plan.hpp>
#include <kopix/image.hpp>

#include "backend/dispatch.hpp"
#include "engine/window/column_loader.hpp"
#include "ops/fourier/roll.hpp"
#include "ops/kernel/non_finite.hpp"

namespace kopix::detail {

/// Makes the padded image, whose first pixel is the first of the first window. Past the last window it is 0.
template <class Working>
struct PadSource {
  static constexpr SliverTuning tuning{.length = 8, .blocks = 4};

  ColumnLoader<AnyTypeAs<Working>> source;
  NonFinite non_finite;
  std::int64_t rows;
  std::int64_t cols;

  KOPIX_INLINE void operator()(const Sliver& sliver) const {
    const Indices& at = sliver.at;
    const WindowPlaces& places = source.places();
    auto values = source.template load<tuning.length>(
        source.column(places.start(at, frame_axis), places.start(at, col_axis), at[channel_axis]),
        places.start(at, row_axis));
    KOPIX_UNROLL_ON_DEVICE
    for (int i = 0; i < tuning.length; ++i) {
      const Indices pixel{at[frame_axis], at[row_axis] + i, at[col_axis], at[channel_axis]};
      if (pixel[row_axis] >= rows || pixel[col_axis] >= cols) values[i][0] = 0;
      if (Kokkos::isfinite(values[i][0])) continue;
      non_finite.mark(pixel, values[i][0]);
      values[i][0] = 0;
    }
    sliver.writer().store_all<Exactly<Working>, false>(values);
  }
};

/// Takes the results from the padded image, with what the pixels that were left out add to them.
template <class Working>
struct CropResult {
  static constexpr SliverTuning tuning{.length = 8, .blocks = 4};

  DeviceImage padded;
  NonFinite non_finite;
  DeviceImage weights;
  int kernel_rows;
  int kernel_cols;

  KOPIX_INLINE void operator()(const Sliver& sliver) const {
    const Indices& at = sliver.at;
    const Working* const first = static_cast<const Working*>(padded.operand.data) + padded.offset(at);
    if (non_finite.any_in_plane(at)) {
      KOPIX_NO_UNROLL
      for (int i = 0; i < sliver.length; ++i) {
        const Indices pixel{at[frame_axis], at[row_axis] + i, at[col_axis], at[channel_axis]};
        sliver.store_one(i, first[i * padded.row] + non_finite.sum(pixel, weights, kernel_rows, kernel_cols));
      }
      return;
    }
    Block<Working, 1, tuning.length> results;
    KOPIX_UNROLL
    for (int i = 0; i < tuning.length; ++i) results[i][0] = first[smaller(i, sliver.length - 1) * padded.row];
    sliver.writer().store_all<AnyTypeAs<Working>>(results);
  }
};

/// Correlates through Fourier space.
template <class Exec>
class FourierKernel {
  using Memory = typename Exec::memory_space;

 public:
  static std::size_t workspace_bytes(const Shape& source, ElementType working, const Shape& kernel) {
    const Shape shape = padded_shape(source, kernel);
    return FftPlan<Exec>::workspace_bytes(shape, working) +
           image_bytes(complex_type(working), half_spectrum_shape(one_frame(shape)), Channels::planar) +
           image_bytes(working, shape, Channels::planar) + image_bytes(working, kernel) +
           image_bytes(ElementType::u32, {1, 1, NonFinite::words_for(shape)});
  }

  /// `weights` are those of a correlation. It waits.
  FourierKernel(const Exec& exec, std::string_view operation, const Shape& source, ElementType working,
                const Region& weights)
      : m_fft(exec, padded_shape(source, weights.shape()), working),
        m_transfer("kopix::KernelPlan::transfer", complex_type(working),
                   half_spectrum_shape(one_frame(m_fft.signal_shape())), Channels::planar),
        m_padded("kopix::KernelPlan::padded", working, m_fft.signal_shape(), Channels::planar),
        m_weights("kopix::KernelPlan::weights", working, weights.shape()),
        m_marks("kopix::KernelPlan::marks", Shape{1, 1, NonFinite::words_for(m_fft.signal_shape())}) {
    if (source.empty()) return;
    run_convert(exec, operation, weights, region_of(m_weights), {});
    // Result 0 takes weight k from pixel k, so for a convolution that weight lies k before the start.
    const Region rolled = region_of(m_padded.frame(0));
    const Region reversed = weights.flipped(row_axis).flipped(col_axis);
    run_fill(exec, rolled, 0);
    for_each_rolled_block(weights.shape(), rolled,
                          Roll{weights.extents[row_axis] - 1, weights.extents[col_axis] - 1},
                          [&](const auto& block_of, const Region& to) {
                            run_convert(exec, operation, block_of(reversed), to, {});
                          });
    run_fft(exec, FftCall{FftAction::rfft, operation, planes_of(rolled), planes_of(region_of(m_transfer))},
            m_fft);
    exec.fence("kopix::KernelPlan::transfer");
  }

  /// The source has been read when the first result is written, so the two may be the same.
  void run(const Exec& exec, const WindowSpec& spec) const {
    const Shape result = spec.destination.shape();
    const Region padded = region_of(m_padded).sliced(frame_axis, 0, result.frames);
    const bool is_finite = is_integer(spec.source.type) && std::isfinite(spec.border_value);
    const NonFinite non_finite(padded.shape(), is_finite ? nullptr : m_marks.data());
    if (!is_finite)
      run_fill(exec, region_of(m_marks).sliced(col_axis, 0, NonFinite::words_for(padded.shape())), 0,
               spec.operation);
    with_working_type(padded.type, [&](auto zero) {
      using Working = decltype(zero);
      const PadSource<Working> pad{
          ColumnLoader<AnyTypeAs<Working>>(spec, static_cast<Working>(spec.border_value)), non_finite,
          result.rows + spec.size[row_axis] - 1, result.cols + spec.size[col_axis] - 1};
      run_patches(exec, spec.operation, padded, Patch(sliver_grid(padded, pad.tuning.length), padded), pad);
      run_fft(exec,
              FftCall{FftAction::filter, spec.operation, planes_of(padded), planes_of(padded),
                      planes_of(region_of(m_transfer))},
              m_fft);
      const CropResult<Working> crop{
          DeviceImage(padded), non_finite,
          DeviceImage(
              broadcast(region_of(m_weights), Shape{1, m_weights.rows(), m_weights.cols(), result.channels})),
          static_cast<int>(m_weights.rows()), static_cast<int>(m_weights.cols())};
      run_patches(exec, spec.operation, spec.destination,
                  Patch(sliver_grid(spec.destination, crop.tuning.length), padded), crop);
    });
  }

 private:
  static Shape one_frame(Shape shape) {
    shape.frames = 1;
    return shape;
  }

  /// The width is even, because a real row of even length needs a complex transform of only half that length.
  static Shape padded_shape(const Shape& source, const Shape& kernel) {
    if (source.empty()) return source;
    return {source.frames, next_fast_size(source.rows + kernel.rows - 1),
            2 * next_fast_size((source.cols + kernel.cols) / 2), source.channels};
  }

  FftPlan<Exec> m_fft;
  Image<void, Memory> m_transfer;
  Image<void, Memory> m_padded;
  Image<void, Memory> m_weights;
  Image<std::uint32_t, Memory> m_marks;
};

}  // namespace kopix::detail
