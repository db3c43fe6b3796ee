// NPP's nearest form of each job. Its filters offer only the replicated border.

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <vector>

#include <kopix/kopix.hpp>

#include "npp.hpp"
#include "reference_windows.hpp"

namespace bench {
namespace {

using kopix::detail::col_axis;
using kopix::detail::frame_axis;
using kopix::detail::row_axis;

Call convert(const Job& job, const NppStreamContext& context) {
  const auto scale = static_cast<float>(job.convert.scale);
  const auto offset = static_cast<float>(job.convert.offset);
  if (job.destination.type == ElementType::f32) {
    return [=, from = Pitched<Npp8u>(job.sources[0]), to = Pitched<Npp32f>(job.destination)] {
      require(nppiScale_8u32f_C1R_Ctx(from.data, from.step, to.data, to.step, to.size, offset,
                                      255 * scale + offset, context));
    };
  }
  return [=, from = Pitched<Npp32f>(job.sources[0]), to = Pitched<Npp8u>(job.destination)] {
    require(nppiScale_32f8u_C1R_Ctx(from.data, from.step, to.data, to.step, to.size, -offset / scale,
                                    (255 - offset) / scale, context));
  };
}

Call subtract(const Job& job, const NppStreamContext& context) {
  const kopix::Image<float> widened("widened", job.destination.shape());
  return [widened, context, dark = Pitched<Npp16u>(job.sources[1]),
          wide = Pitched<Npp32f>(region_of(widened.view())), image = Pitched<Npp32f>(job.destination)] {
    require(nppiConvert_16u32f_C1R_Ctx(dark.data, dark.step, wide.data, wide.step, wide.size, context));
    require(nppiSub_32f_C1IR_Ctx(wide.data, wide.step, image.data, image.step, image.size, context));
  };
}

Call blur_rgb16(const Job& job, const NppStreamContext& context) {
  // NPP's sums are signed 32-bit integers, and its results are wrong where they overflow.
  if (job.filter.divisor * 65535 > std::numeric_limits<Npp32s>::max()) return {};
  const bool horizontal = job.filter.vertical.values().empty();
  const bool planar = job.destination.strides[3] != 1;
  const auto along_rows = planar ? nppiFilterRowBorder_16u_C1R_Ctx : nppiFilterRowBorder_16u_C3R_Ctx;
  const auto along_columns = planar ? nppiFilterColumnBorder_16u_C1R_Ctx : nppiFilterColumnBorder_16u_C3R_Ctx;
  const auto taps = device_taps<Npp32s>((horizontal ? job.filter.horizontal : job.filter.vertical).values());
  return [=, filter = horizontal ? along_rows : along_columns] {
    for (int plane = 0; plane < (planar ? 3 : 1); ++plane) {
      const Pitched<Npp16u> from(job.sources[0], plane);
      const Pitched<Npp16u> to(job.destination, plane);
      require(filter(from.data, from.step, from.size, {0, 0}, to.data, to.step, to.size, taps.data(),
                     taps.extent_int(0), taps.extent_int(0) / 2, static_cast<int>(job.filter.divisor),
                     NPP_BORDER_REPLICATE, context));
    }
  };
}

/// NPP's separable form: a pass for each axis.
Call gaussian_f32(const Job& job, const NppStreamContext& context) {
  const kopix::Image<float> between("between", job.destination.shape());
  return [between, context, taps = device_taps<Npp32f>(job.filter.horizontal.values()),
          from = Pitched<Npp32f>(job.sources[0]), rows = Pitched<Npp32f>(region_of(between.view())),
          to = Pitched<Npp32f>(job.destination)] {
    const int count = taps.extent_int(0);
    require(nppiFilterRowBorder_32f_C1R_Ctx(from.data, from.step, from.size, {0, 0}, rows.data, rows.step,
                                            rows.size, taps.data(), count, count / 2, NPP_BORDER_REPLICATE,
                                            context));
    require(nppiFilterColumnBorder_32f_C1R_Ctx(rows.data, rows.step, rows.size, {0, 0}, to.data, to.step,
                                               to.size, taps.data(), count, count / 2, NPP_BORDER_REPLICATE,
                                               context));
  };
}

Call gaussian5_u8(const Job& job, const NppStreamContext& context) {
  return [context, from = Pitched<Npp8u>(job.sources[0]), to = Pitched<Npp8u>(job.destination)] {
    require(nppiFilterGaussBorder_8u_C1R_Ctx(from.data, from.step, from.size, {0, 0}, to.data, to.step,
                                             to.size, NPP_MASK_SIZE_5_X_5, NPP_BORDER_REPLICATE, context));
  };
}

template <class T, class Move>
Call moved(const Job& job, const NppStreamContext& context, const Move& move) {
  return [=, from = Pitched<T>(job.sources[0]), to = Pitched<T>(job.destination)] {
    require(move(from.data, from.step, to.data, to.step, from.size, context));
  };
}

Call copy(const Job& job, const NppStreamContext& context) {
  const Region& source = job.sources[0];
  const Region& destination = job.destination;
  if (std::ranges::min(source.strides) < 0 || !job.order.empty()) return {};
  if (source.extents[3] == 3 && source.strides[3] == 1) {
    return [=, from = Pitched<Npp8u>(source), to = Pitched<Npp8u>(destination)] {
      Npp8u* const planes[] = {to.data, to.data + destination.strides[3],
                               to.data + 2 * destination.strides[3]};
      require(nppiCopy_8u_C3P3R_Ctx(from.data, from.step, planes, to.step, to.size, context));
    };
  }
  if (source.extents[3] != 1) return {};
  if (source.strides[2] == destination.strides[2]) return moved<Npp8u>(job, context, nppiCopy_8u_C1R_Ctx);
  if (source.type == ElementType::u8) return moved<Npp8u>(job, context, nppiTranspose_8u_C1R_Ctx);
  if (source.type == ElementType::u16) return moved<Npp16u>(job, context, nppiTranspose_16u_C1R_Ctx);
  return moved<Npp32f>(job, context, nppiTranspose_32f_C1R_Ctx);
}

/// NPP's batched form, which is one launch.
Call resize_rgb8(const Job& job, const NppStreamContext& context) {
  const Pitched<Npp8u> from(job.sources[0]);
  const Pitched<Npp8u> to(job.destination);
  const Kokkos::View<NppiResizeBatchCXR*> frames("frames", job.destination.extents[0]);
  const auto host = Kokkos::create_mirror_view(frames);
  for (std::size_t frame = 0; frame < frames.size(); ++frame) {
    host(frame) = {from.data + frame * job.sources[0].strides[0], from.step,
                   to.data + frame * job.destination.strides[0], to.step};
  }
  Kokkos::deep_copy(frames, host);
  return [=] {
    require(nppiResizeBatch_8u_C3R_Ctx(from.size, {0, 0, from.size.width, from.size.height}, to.size,
                                       {0, 0, to.size.width, to.size.height}, NPPI_INTER_LINEAR,
                                       frames.data(), static_cast<unsigned>(frames.size()), context));
  };
}

/// NPP has no batched median, so each frame is a call.
template <class T, class Filter>
Call for_each_frame(const Region& source, const Region& destination, const Filter& filter) {
  return [=] {
    for (std::int64_t frame = 0; frame < source.extents[frame_axis]; ++frame) {
      require(filter(Pitched<T>(source.sliced(frame_axis, frame, 1)),
                     Pitched<T>(destination.sliced(frame_axis, frame, 1))));
    }
  };
}

template <class T, class BufferSize, class Filter>
Call bordered_median(const Job& job, int side, const NppStreamContext& context, BufferSize buffer_size,
                     Filter filter) {
  Npp32u bytes = 0;
  require(buffer_size(Pitched<T>(job.destination).size, {side, side}, &bytes, NPP_BORDER_REPLICATE, context));
  const Kokkos::View<Npp8u*> buffer("buffer", bytes);
  return for_each_frame<T>(
      job.sources[0], job.destination, [=](const Pitched<T>& from, const Pitched<T>& to) {
        return filter(from.data, from.step, from.size, {0, 0}, to.data, to.step, to.size, {side, side},
                      {side / 2, side / 2}, buffer.data(), NPP_BORDER_REPLICATE, context);
      });
}

/// It leaves out the pixels whose windows reach past an edge.
Call inner_median_u16(const Job& job, int side, const NppStreamContext& context) {
  const auto inner = [=](const Region& image) {
    return image.sliced(row_axis, side / 2, image.extents[row_axis] - side + 1)
        .sliced(col_axis, side / 2, image.extents[col_axis] - side + 1);
  };
  Npp32u bytes = 0;
  require(nppiFilterMedianGetBufferSize_16u_C1R_Ctx(Pitched<Npp16u>(inner(job.destination)).size,
                                                    {side, side}, &bytes, context));
  const Kokkos::View<Npp8u*> buffer("buffer", bytes);
  return for_each_frame<Npp16u>(inner(job.sources[0]), inner(job.destination),
                                [=](const Pitched<Npp16u>& from, const Pitched<Npp16u>& to) {
                                  return nppiFilterMedian_16u_C1R_Ctx(
                                      from.data, from.step, to.data, to.step, to.size, {side, side},
                                      {side / 2, side / 2}, buffer.data(), context);
                                });
}

/// On an H100 with CUDA 13.0, the form with borders is the faster up to 5 x 5. Past that it is three times
/// slower than the other, and at 15 x 15 it makes an illegal access.
Call median(const Job& job, const NppStreamContext& context) {
  const auto side = static_cast<int>(std::lround(std::sqrt(job.window)));
  if (side > 5)
    return job.destination.type == ElementType::u16 ? inner_median_u16(job, side, context) : Call();
  if (job.destination.type == ElementType::u16) {
    return bordered_median<Npp16u>(job, side, context, nppiFilterMedianBorderGetBufferSize_16u_C1R_Ctx,
                                   nppiFilterMedianBorder_16u_C1R_Ctx);
  }
  return bordered_median<Npp32f>(job, side, context, nppiFilterMedianBorderGetBufferSize_32f_C1R_Ctx,
                                 nppiFilterMedianBorder_32f_C1R_Ctx);
}

/// Two of NPP's calls do as much work as the job, but with other weights. Both were found from their results.
Job as_npp_does_it(Job job) {
  if (job.operation == Operation::resize) {
    const auto scale = [&](int axis) {
      return static_cast<double>(job.sources[0].extents[axis]) /
             static_cast<double>(job.destination.extents[axis]);
    };
    job.expected = [down = scale(row_axis), along = scale(col_axis)](const Region& source,
                                                                     const reference::Position& at) {
      // It samples the source at scale * index - 1/4.
      const kopix::Shift by{static_cast<double>(at.row) * (1 - down) + 0.25,
                            static_cast<double>(at.col) * (1 - along) + 0.25};
      return reference::shift(source, source.type, by, {}, at);
    };
  }
  if (job.operation == Operation::filter && job.destination.type == ElementType::u8) {
    // Its quick 5 x 5 Gaussian has a fixed sigma.
    const std::vector<double> whole = kopix::gaussian_taps(1.4);
    std::vector<double> taps(whole.begin() + std::ssize(whole) / 2 - 2,
                             whole.begin() + std::ssize(whole) / 2 + 3);
    const double sum = std::reduce(taps.begin(), taps.end());
    for (double& tap : taps) tap /= sum;
    job.filter = {.horizontal = taps, .vertical = taps};
  }
  return job;
}

Call call_for(const Job& job, const NppStreamContext& context) {
  if (job.operation == Operation::copy) return copy(job, context);
  if (job.operation == Operation::convert)
    return job.destination.extents[3] == 1 ? convert(job, context) : Call();
  if (job.operation == Operation::resize) return resize_rgb8(job, context);
  if (job.operation == Operation::median) return median(job, context);
  if (job.operation == Operation::subtract) return subtract(job, context);
  if (job.operation != Operation::filter || !is_one_frame_of_one_type(job)) return {};
  if (job.destination.type == ElementType::u16) return blur_rgb16(job, context);
  if (job.destination.type == ElementType::f32) return gaussian_f32(job, context);
  if (job.destination.type == ElementType::u8) return gaussian5_u8(job, context);
  return {};
}

}  // namespace

Peer npp_peer(const Job& job) {
  const Peer peer{"NPP", call_for(job, stream_context())};
  return {peer.name, peer.call, [peer, own = as_npp_does_it(job)] { check_peer(own, peer, 2000); }};
}

}  // namespace bench
