#include "cli/files/preview.hpp"

#include <algorithm>

#include "job/steps/geometry.hpp"

namespace kopix::cli {

std::vector<job::NamedStep> steps_for_viewers(const io::Input& input, const job::Job& job,
                                              const io::Output& output) {
  const Contents result = job.result();
  const bool is_preview =
      output.format->name == "png" &&
      std::ranges::any_of(job.stages, [](const job::Stage& stage) { return stage.effect.is_for_display; });
  const bool is_bottom_up =
      input.format->name == "fits" && result.row_order != RowOrder::top_down && !result.changes.before_swap;
  const auto matrix = result.changes.pixels.value_or(PixelMap{}).matrix;
  const bool is_flipped = matrix[0][0] < 0 && matrix[1][1] > 0 && matrix[0][1] == 0 && matrix[1][0] == 0;
  if (!is_preview || !is_bottom_up || is_flipped) return {};
  return {job::vertical_flip()};
}

}  // namespace kopix::cli
