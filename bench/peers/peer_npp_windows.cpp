#include <limits>

#include "npp.hpp"
#include "windows.hpp"

namespace bench {
namespace {

/// NPP's positions are f32, so in a frame of 8192 they are a few thousandths of a pixel off. It writes
/// nothing where the source ends.
Job with_positions_of_npp(Job job, const kopix::AffineMap& map) {
  job.expected = [map, exact = job.expected](const Region& source, const reference::Position& at) {
    constexpr double infinity = std::numeric_limits<double>::infinity();
    for (int axis = 0; axis < 2; ++axis) {
      const double position = map.matrix[axis][0] * static_cast<double>(at.row) +
                              map.matrix[axis][1] * static_cast<double>(at.col) + map.offset[axis];
      if (position < 1 || position > static_cast<double>(source.extents[1 + axis] - 2))
        return reference::Expected{-infinity, infinity};
    }
    const reference::Expected range = exact(source, at);
    return reference::Expected{range.low - 0.01, range.high + 0.01};
  };
  return job;
}

}  // namespace

Peer npp_correlate(const Job& job, const kopix::Weights& weights) {
  // NPP convolves.
  const auto turned = device_taps<Npp32f>({weights.values().rbegin(), weights.values().rend()});
  const auto side = static_cast<int>(weights.shape().cols);
  return {"NPP", [=, context = stream_context(), from = Pitched<Npp32f>(job.sources[0]),
                  to = Pitched<Npp32f>(job.destination)] {
            require(nppiFilterBorder_32f_C1R_Ctx(from.data, from.step, from.size, {0, 0}, to.data, to.step,
                                                 to.size, turned.data(), {side, side}, {side / 2, side / 2},
                                                 NPP_BORDER_REPLICATE, context));
          }};
}

Peer npp_erode(const Job& job, int side) {
  const auto box = device_taps<Npp8u>(std::vector<double>(static_cast<std::size_t>(side) * side, 1));
  return {"NPP", [=, context = stream_context(), from = Pitched<Npp8u>(job.sources[0]),
                  to = Pitched<Npp8u>(job.destination)] {
            require(side == 3
                        ? nppiErode3x3Border_8u_C1R_Ctx(from.data, from.step, from.size, {0, 0}, to.data,
                                                        to.step, to.size, NPP_BORDER_REPLICATE, context)
                        : nppiErodeBorder_8u_C1R_Ctx(from.data, from.step, from.size, {0, 0}, to.data,
                                                     to.step, to.size, box.data(), {side, side},
                                                     {side / 2, side / 2}, NPP_BORDER_REPLICATE, context));
          }};
}

Peer npp_warp(const Job& job, const kopix::AffineMap& map) {
  const Call call = [=, context = stream_context(), from = Pitched<Npp32f>(job.sources[0]),
                     to = Pitched<Npp32f>(job.destination)] {
    const NppiRect all{0, 0, from.size.width, from.size.height};
    if (job.sources.size() > 1) {
      const Pitched<Npp32f> rows(job.sources[1], 0);
      const Pitched<Npp32f> cols(job.sources[1], 1);
      return require(nppiRemap_32f_C1R_Ctx(from.data, from.size, from.step, all, cols.data, cols.step,
                                           rows.data, rows.step, to.data, to.step, to.size, NPPI_INTER_LINEAR,
                                           context));
    }
    // NPP has the column first.
    const double coefficients[2][3] = {{map.matrix[1][1], map.matrix[1][0], map.offset[1]},
                                       {map.matrix[0][1], map.matrix[0][0], map.offset[0]}};
    require(nppiWarpAffineBack_32f_C1R_Ctx(from.data, from.size, from.step, all, to.data, to.step,
                                           {0, 0, to.size.width, to.size.height}, coefficients,
                                           NPPI_INTER_LINEAR, context));
  };
  return {"NPP", call,
          [call, own = with_positions_of_npp(job, map)] { check_peer(own, {"NPP", call}, 2000); }};
}

}  // namespace bench
