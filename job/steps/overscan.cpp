// The step that takes a CCD's bias from its overscan.

#include <kopix/astronomy.hpp>

#include "job/steps/geometry.hpp"
#include "job/steps/registry.hpp"
#include "job/workspace.hpp"

namespace kopix::job {
namespace {

struct Overscan : Step {
  static constexpr About about{"overscan", "Subtract the level of a CCD's unlit columns or rows",
                               "--cols 3:13", "working"};
  Slice slice;
  OverscanOptions options;

  void declare(Params& params) {
    const auto parse_range = [](const std::string& given) {
      const std::optional<Slice> found = parse_slice(given);
      return found && found->step == 1 ? found : std::nullopt;
    };
    const std::string expected = "A or A:B as in Python, and not empty";
    params.parsed("cols", slice, parse_range, "A:B", expected,
                  "These columns, counted from 0, give a level for each row");
    params.parsed("rows", slice, parse_range, "A:B", expected, "These rows give a level for each column")
        .excludes = "cols";
    params.average("method", options.method, "What gives the level (default median)");
  }

  [[nodiscard]] Steps steps(const Given& given) {
    require_one_of(given, {"cols", "rows"});
    if (given.contains("rows")) options.axis = OverscanAxis::rows;
    return one_step(*this);
  }

  Effect plan(const StepInput& input) override {
    const Shape& shape = input.image().shape;
    const bool by_cols = options.axis == OverscanAxis::cols;
    const std::int64_t extent = by_cols ? shape.cols : shape.rows;
    const std::optional<Picked> picked = picked_by(slice, extent);
    if (!picked || picked->count < 1) {
      fail(input.source().path, "overscan ", by_cols ? "--cols " : "--rows ", spelled(slice),
           picked ? " is nothing of" : " leaves", " the image, which has ", extent,
           by_cols ? " columns" : " rows", " at that step");
    }
    options.first = picked->stride.first;
    options.count = picked->count;
    return {shape, working_type(input.image().type), Values::same_unit,
            by_cols ? std::optional(RowWindow{}) : std::nullopt};
  }

  [[nodiscard]] Operation prepare(Workspace& workspace) const override {
    return filling([held = workspace.plan<OverscanPlan<Exec>>(workspace.shape_with_halo(),
                                                              workspace.stage().result.type, options)](
                       const Exec& exec, const Frames& frames, const Frames& result) {
      overscan(exec, frames, result, *held);
    });
  }
};

}  // namespace

std::vector<StepKind> overscan_steps() {
  return {kind_of<Overscan>()};
}

}  // namespace kopix::job
