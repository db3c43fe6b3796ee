#include <kopix/median.hpp>

#include <kopix/convert.hpp>
#include <kopix/detail/plan/checks.hpp>

#include "backend/dispatch.hpp"
#include "engine/reduce/sweep_plan.hpp"
#include "engine/selection.hpp"
#include "engine/window/sampler.hpp"
#include "engine/window/window.hpp"
#include "plan/overlap.hpp"

namespace kopix::detail {

/// Its slivers run across frames. If the frames share a mask, one load then shows that a good pixel needs no
/// work in any of them.
template <class Tuning>
struct Repair {
  static constexpr SliverTuning tuning = Tuning::repair;

  Sampler source;
  Indexed<const std::uint8_t> mask;
  bool frames_share_mask;
  RepairOptions options;

  KOPIX_INLINE void operator()(const Sliver& sliver) const {
    const Indices& first = sliver.at;
    if (frames_share_mask && mask[first] == 0) return;
    KOPIX_NO_UNROLL
    for (int i = 0; i < sliver.length; ++i) {
      const Indices at{first[frame_axis] + i, first[row_axis], first[col_axis], first[channel_axis]};
      if (mask[at] != 0) sliver.store_one(i, repaired(at));
    }
  }

  /// Widens a square until it holds a good pixel. The smaller squares held none, so only the outline of each
  /// has to be read.
  [[nodiscard]] KOPIX_INLINE double repaired(const Indices& at) const {
    KOPIX_NO_UNROLL
    for (std::int64_t radius = 1; radius <= options.radius; ++radius) {
      const auto visit_good = [&](const auto& add) KOPIX_INLINE_LAMBDA {
        source.visit_ring(at, radius, [&](const Indices& next) KOPIX_INLINE_LAMBDA {
          if (mask[next] == 0) add(source.load(next));
        });
      };
      std::int64_t good = 0;
      const double median = median_of_visited(visit_good, good);
      if (good > 0) return median;
    }
    return options.fill;
  }
};

template <class Exec>
void run_repair(const Exec& exec, const Region& source, const Region& mask, const Region& destination,
                const RepairOptions& options) {
  constexpr std::string_view operation = "repair";
  if (options.radius < 1 || options.radius > max_median_size / 2) {
    fail(operation, "radius is ", options.radius, ", but must be 1 to ", max_median_size / 2);
  }
  const Region matched = match_shape(operation, "source", source, destination);
  const Region flags = match_mask(operation, mask, destination);
  check_overlap(operation, "the mask", flags, destination, InPlace::refused);
  if (coincide(matched, destination) && matched.type != destination.type) {
    fail(operation, "in place, source and destination must hold one type, not ", matched.type, " and ",
         destination.type);
  }
  // The kernel writes only bad pixels and reads only good ones, so it can run in place.
  if (!coincide(matched, destination)) run_convert(exec, operation, matched, destination, {});
  check_destination(operation, destination);
  run_window<frame_axis>(exec, operation, destination,
                         Repair<WindowTuning<Exec>>{Sampler(matched), Indexed<const std::uint8_t>(flags),
                                                    flags.strides[frame_axis] == 0, options});
}

#define KOPIX_INSTANTIATE(Exec) \
  template void run_repair(const Exec&, const Region&, const Region&, const Region&, const RepairOptions&);
KOPIX_FOR_EACH_SPACE(KOPIX_INSTANTIATE)
#undef KOPIX_INSTANTIATE

}  // namespace kopix::detail
