#include <kopix/median.hpp>

#include <kopix/convert.hpp>
#include <kopix/detail/plan/checks.hpp>

#include "backend/dispatch.hpp"
#include "engine/reduce/sweep_plan.hpp"
#include "engine/window/selection.hpp"
#include "engine/window/strips.hpp"
#include "plan/overlap.hpp"

namespace kopix::detail {

/// A thread takes one place in a few frames, so that one look at a shared mask settles them.
struct Repair {
  static constexpr int frames = 8;

  DeviceImage source;
  DeviceImage mask;
  DeviceImage destination;
  Shape shape;
  RepairOptions options;

  KOPIX_INLINE void operator()(const Indices& group) const {
    const Indices first{group[frame_axis] * frames, group[row_axis], group[col_axis], group[channel_axis]};
    if (mask.frame == 0 && !is_bad(mask.offset(first))) return;
    KOPIX_NO_UNROLL
    for (std::int64_t frame = first[frame_axis]; frame < smaller(first[frame_axis] + frames, shape.frames);
         ++frame) {
      const Indices at{frame, first[row_axis], first[col_axis], first[channel_axis]};
      if (is_bad(mask.offset(at))) store_one(destination, destination.offset(at), repaired(at));
    }
  }

  [[nodiscard]] KOPIX_INLINE bool is_bad(std::int64_t offset) const {
    return static_cast<const std::uint8_t*>(mask.operand.data)[offset] != 0;
  }

  /// The squares inside have no good pixel, so each radius needs only its ring.
  [[nodiscard]] KOPIX_INLINE double repaired(const Indices& at) const {
    KOPIX_NO_UNROLL
    for (std::int64_t radius = 1; radius <= options.radius; ++radius) {
      const auto visit_ring = [&](const auto& add) KOPIX_INLINE_LAMBDA {
        KOPIX_NO_UNROLL
        for (std::int64_t down = -radius; down <= radius; ++down) {
          const std::int64_t step = down == -radius || down == radius ? 1 : 2 * radius;
          KOPIX_NO_UNROLL
          for (std::int64_t along = -radius; along <= radius; along += step) {
            const Indices next{at[frame_axis], at[row_axis] + down, at[col_axis] + along, at[channel_axis]};
            const bool inside = next[row_axis] >= 0 && next[row_axis] < shape.rows && next[col_axis] >= 0 &&
                                next[col_axis] < shape.cols;
            if (inside && !is_bad(mask.offset(next))) add(load_one(source, source.offset(next)));
          }
        }
      };
      std::int64_t good = 0;
      const double median = median_of_visited(visit_ring, &good);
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
  // Only bad pixels are written after this, and only good ones are read.
  if (!coincide(matched, destination)) run_convert(exec, operation, matched, destination, {});
  check_destination(operation, destination);
  Region groups = destination;
  groups.extents[frame_axis] = divide_up(destination.extents[frame_axis], Repair::frames);
  for_each_position<4>(exec, operation, groups, {},
                       Repair{DeviceImage(matched), DeviceImage(flags), DeviceImage(destination),
                              destination.shape(), options});
}

#define KOPIX_INSTANTIATE(Exec) \
  template void run_repair(const Exec&, const Region&, const Region&, const Region&, const RepairOptions&);
KOPIX_FOR_EACH_SPACE(KOPIX_INSTANTIATE)

}  // namespace kopix::detail
