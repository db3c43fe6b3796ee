// The steps of flat grey morphology.

#include <cstdint>

#include <kopix/morphology.hpp>

#include "job/calibration/weights_file.hpp"
#include "job/steps/registry.hpp"
#include "job/workspace.hpp"

namespace kopix::job {
namespace {

/// `Kind` has apply(exec, frames, result, how), and says in `passes` whether it takes one extreme or both.
template <class Kind>
struct Morphology : Step {
  static constexpr About about = Kind::about;
  Sides size{1, 1};
  ImageOpener open_footprint;
  MorphologyOptions options;

  void declare(Params& params) {
    params.sides("size", size, "The box in pixels; each side is up to 65537");
    params.weights("footprint", open_footprint, "A small image that is not 0 at the window's places")
        .excludes = "size";
    params.border(options);
  }

  [[nodiscard]] Steps steps(const Given& given) {
    require_one_of(given, {"size", "footprint"});
    options = with_sides(options, size);
    validate(options);
    check_border(options);
    return one_step(*this);
  }

  /// The pixels along an axis that a result depends on, with as many on either side. At a mirrored end, both
  /// passes of an even side reach inwards by their longer half.
  static std::int64_t span_of(std::int64_t side) { return 2 * Kind::passes * (side / 2) + 1; }

  [[nodiscard]] Needs needs() const override { return window_needs(span_of(size.frames), options.border); }

  Effect plan(const StepInput& input) override {
    if (open_footprint) {
      options.footprint = read_footprint(input, open_footprint);
      const Shape& shape = options.footprint.shape();
      size = {shape.rows, shape.cols, shape.frames};
    }
    return {.shape = input.image().shape,
            .type = input.image().type,
            .values = Kind::values,
            .window = RowWindow::centred(span_of(size.rows), options.border),
            .mixes_neighbours = size.frames * size.rows * size.cols > 1};
  }

  [[nodiscard]] Operation prepare(Workspace& workspace) const override {
    const auto apply = [](const Exec& exec, const Frames& frames, const Frames& result, const auto& how) {
      Kind::apply(exec, frames, result, how);
    };
    if (Kind::passes == 1 && size.frames == 1 && !needs_plan(options))
      return filling_at_origin(options, apply);
    return filling_by_plan<MorphologyPlan<Exec>>(workspace, false, options, apply,
                                                 workspace.stage().input.type);
  }
};

struct Erode {
  static constexpr About about{"erode", "Take the least pixel of a window", "--size 3", "unchanged"};
  static constexpr int passes = 1;
  static constexpr Values values = Values::same;

  template <class... Arguments>
  static void apply(const Arguments&... arguments) {
    erode(arguments...);
  }
};

struct Dilate {
  static constexpr About about{"dilate", "Take the greatest pixel of a window", "--size 3x5", "unchanged"};
  static constexpr int passes = 1;
  static constexpr Values values = Values::same;

  template <class... Arguments>
  static void apply(const Arguments&... arguments) {
    dilate(arguments...);
  }
};

struct Open {
  static constexpr About about{"open", "Erode and dilate, which removes small bright features", "--size 3",
                               "unchanged"};
  static constexpr int passes = 2;
  static constexpr Values values = Values::same;

  template <class... Arguments>
  static void apply(const Arguments&... arguments) {
    opening(arguments...);
  }
};

struct Close {
  static constexpr About about{"close", "Dilate and erode, which fills small dark gaps", "--size 3x3x3",
                               "unchanged"};
  static constexpr int passes = 2;
  static constexpr Values values = Values::same;

  template <class... Arguments>
  static void apply(const Arguments&... arguments) {
    closing(arguments...);
  }
};

struct Tophat {
  static constexpr About about{"tophat", "Subtract the opening, which keeps small bright features",
                               "--size 15", "unchanged"};
  static constexpr int passes = 2;
  static constexpr Values values = Values::same_unit;

  template <class... Arguments>
  static void apply(const Arguments&... arguments) {
    tophat(arguments...);
  }
};

}  // namespace

std::vector<StepKind> morphology_steps() {
  return {kind_of<Morphology<Erode>>(), kind_of<Morphology<Dilate>>(), kind_of<Morphology<Open>>(),
          kind_of<Morphology<Close>>(), kind_of<Morphology<Tophat>>()};
}

}  // namespace kopix::job
