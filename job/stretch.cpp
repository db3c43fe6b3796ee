#include "job/stretch.hpp"

#include <cmath>
#include <limits>
#include <utility>
#include <vector>

#include <kopix/convert.hpp>
#include <kopix/histogram.hpp>

namespace kopix::cli {
namespace {

/// What takes percentiles to the range of an integer type, or to 0 and 1. `levels` are its least
/// value, the two percentiles and its greatest; the outer two stand in if the percentiles are equal.
ConvertOptions stretching(std::span<const double, 4> levels, ElementType type) {
  const auto [black, white] = with_type(type, []<class T>(T /*zero*/) {
    using Limits = std::numeric_limits<T>;
    return Limits::is_integer ? std::pair<double, double>(Limits::lowest(), Limits::max())
                              : std::pair(0.0, 1.0);
  });
  for (const auto& [low, high] : {std::pair(levels[1], levels[2]), std::pair(levels[0], levels[3])}) {
    const double scale = (white - black) / (high - low);
    const double offset = black - low * scale;
    if (std::isfinite(offset)) return {.scale = scale, .offset = offset};
  }
  return {.scale = 0, .offset = black};
}

PercentileOptions levels_of(const StretchStep& step) {
  return {.percents = {0, step.percents[0], step.percents[1], 100}, .finite_only = true};
}

/// In f32, a narrow range far from 0 would lose its grey levels, so the frame goes through `wide`.
void stretch_frame(const Exec& exec, const Frames& frame, std::span<const double, 4> levels,
                   const Image<double>& wide, const Frames& result) {
  convert(exec, frame, wide);
  convert(exec, wide, result, stretching(levels, result.type()));
}

}  // namespace

Operation make_stretch(const Exec& exec, const StretchStep& step, const Contents& input, const Shape& shape,
                       const FirstLook& look) {
  const Image<double> wide("widened frame", with_frames(shape, 1));
  if (!step.per_frame && input.shape.frames > 1) {
    const std::vector<double> levels = percentiles_of_parts(
        exec, input.type,
        [&](const auto& count) {
          look.for_each_block([&](const Frames& block) { count(block.channel_range(0, shape.channels)); });
        },
        levels_of(step), look.sum_over_ranks);
    return [exec, levels, wide](const Frames& frames, const Frames& room) {
      for (std::int64_t frame = 0; frame < frames.frames(); ++frame)
        stretch_frame(exec, frames.frame(frame), std::span(levels).first<4>(), wide, room.frame(frame));
      return room;
    };
  }
  const PercentilePlan<Exec> plan(exec, levels_of(step));
  const Kokkos::View<double*> levels("levels", 4 * shape.frames);
  return [exec, plan, wide, levels](const Frames& frames, const Frames& room) {
    for (std::int64_t frame = 0; frame < frames.frames(); ++frame)
      percentiles(exec, frames.frame(frame), Kokkos::subview(levels, std::pair(4 * frame, 4 * frame + 4)),
                  plan);
    const std::vector<double> found = detail::values_on_host(exec, levels);
    for (std::int64_t frame = 0; frame < frames.frames(); ++frame)
      stretch_frame(exec, frames.frame(frame), std::span(found).subspan(4 * frame).first<4>(), wide,
                    room.frame(frame));
    return room;
  };
}

std::int64_t stretch_bytes(const StretchStep& step, const Shape& shape) {
  // The counts of a whole stack pass through the host on their way to the other ranks.
  return 2 * static_cast<std::int64_t>(PercentilePlan<Exec>::workspace_bytes(levels_of(step))) +
         image_bytes(ElementType::f64, with_frames(shape, 1)) +
         2 * image_bytes(ElementType::f64, {.frames = shape.frames, .rows = 1, .cols = 4});
}

}  // namespace kopix::cli
