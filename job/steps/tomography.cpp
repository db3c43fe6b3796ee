// The steps that prepare a scan's projections for a reconstruction.

#include <array>
#include <utility>

#include <kopix/tomography.hpp>

#include "job/steps/registry.hpp"
#include "job/workspace.hpp"

namespace kopix::job {
namespace {

/// Whether the angles of a scan run along an image's frames, its rows and its columns.
std::array<bool, 3> axes_with_angles(const Contents& image) {
  const Changes& changes = image.changes;
  const auto& read = image.metadata->angles;
  std::array along{!read[0].empty(), !read[1].empty(), !read[2].empty()};
  if (changes.before_swap) {
    along = axes_with_angles(*changes.before_swap);
    std::swap(along[0], along[1]);
  }
  if (changes.pixels && changes.pixels->matrix[0][0] == 0) std::swap(along[1], along[2]);
  // A step that loses the pixels' places also loses any transposition before it.
  if (!changes.pixels) along[2] = false;
  return along;
}

/// Throws if the angles of a scan are known to run within the frames.
void require_projections(const StepInput& input, std::string_view step) {
  const auto [along_frames, along_rows, along_cols] = axes_with_angles(input.image());
  if (along_frames || !(along_rows || along_cols)) return;
  const bool was_read_so = input.image().metadata->angles[0].empty();
  fail<UsageError>(input.source().path, step,
                   " works on projections, but the angles say that these are sinograms; put ",
                   was_read_so ? text(along_rows ? "" : "transpose and ", "sinograms before it")
                               : text(step, " before sinograms"));
}

struct Destripe : Step {
  static constexpr About about{"destripe", "Remove the stripes of a scan that would become rings",
                               "--size 11", "unchanged"};
  DestripeOptions options;
  std::int64_t size = 0;

  void declare(Params& params) {
    params.count(
        "size", size,
        "How many columns the median takes (default: 21 above 2000 columns, else 1% of them, at least 5)");
  }

  [[nodiscard]] Steps steps(const Given& given) {
    if (given.contains("size")) options.size = size;
    validate(options);
    return one_step(*this);
  }

  [[nodiscard]] Needs needs() const override { return {.reach = Reach::rows_of_all_frames}; }

  Effect plan(const StepInput& input) override {
    const Contents& stack = input.image();
    const Path& path = input.source().path;
    if (stack.shape.frames < least_destripe_frames) {
      fail(path, "destripe sorts each pixel's values over the frames, and needs at least ",
           least_destripe_frames, " frames, but has ", stack.shape.frames);
    }
    require_projections(input, about.name);
    return {.shape = stack.shape, .type = stack.type, .values = Values::same_unit, .mixes_neighbours = true};
  }

  [[nodiscard]] Operation prepare(Workspace& workspace) const override {
    return filling(
        [held = workspace.plan<DestripePlan<Exec>>(workspace.shape(), workspace.stage().input.type, options)](
            const Exec& exec, const Frames& frames, const Frames& result) {
          destripe(exec, frames, result, *held);
        });
  }
};

struct Paganin : Step {
  static constexpr About about{"paganin", "Retrieve the phase of a transmission, by Paganin's filter",
                               "--pixel-size 3.25 --distance 0.05 --energy 25 --ratio 200", "working"};
  PaganinOptions options;

  void declare(Params& params) {
    params.number("pixel-size", options.pixel_size, "Of the image at this step, in micrometres").is_required =
        true;
    params.number("distance", options.distance, "From the specimen to the detector, in metres").is_required =
        true;
    params.number("energy", options.energy, "Of the beam, in keV").is_required = true;
    params.number("ratio", options.ratio, "The specimen's delta over its beta").is_required = true;
  }

  [[nodiscard]] Steps steps(const Given& /*given*/) const {
    validate(options);
    return one_step(*this);
  }

  Effect plan(const StepInput& input) override {
    require_projections(input, about.name);
    return {.shape = input.image().shape,
            .type = working_type(input.image().type),
            .values = Values::same_unit,
            .mixes_neighbours = true};
  }

  [[nodiscard]] Operation prepare(Workspace& workspace) const override {
    return filling(
        [held = workspace.plan<PaganinPlan<Exec>>(workspace.shape(), workspace.stage().result.type, options)](
            const Exec& exec, const Frames& frames, const Frames& result) {
          paganin(exec, frames, result, *held);
        });
  }
};

struct Sinograms : Step {
  static constexpr About about{
      "sinograms", "Swap frames and rows, so that each frame is one row at all angles", "", "unchanged"};

  void declare(Params& /*params*/) {}
  [[nodiscard]] Steps steps(const Given& /*given*/) const { return one_step(*this); }

  [[nodiscard]] Needs needs() const override {
    return {.reads = Reads::nothing, .reach = Reach::swap, .takes_complex = true, .takes_alpha = true};
  }

  Effect plan(const StepInput& input) override {
    Shape shape = input.image().shape;
    std::swap(shape.frames, shape.rows);
    return {.shape = shape,
            .type = input.image().type,
            .values = Values::same,
            .geometry = Geometry::turned,
            .swaps_frames_and_rows = true};
  }

  /// This serves a stack that is on the device whole.
  [[nodiscard]] Operation prepare(Workspace& /*workspace*/) const override {
    return {[](const Exec& /*exec*/, const Frames& frames, const Frames& /*room*/, const Part& /*part*/) {
      return frames.sinograms();
    }};
  }
};

}  // namespace

std::vector<StepKind> tomography_steps() {
  return {kind_of<Destripe>(), kind_of<Paganin>(), kind_of<Sinograms>()};
}

}  // namespace kopix::job
