// The step that takes darks, flats and masks.

#include <kopix/copy.hpp>
#include <kopix/median.hpp>

#include "job/calibration/exposures.hpp"
#include "job/calibration/loading.hpp"
#include "job/steps/registry.hpp"
#include "job/workspace.hpp"

namespace kopix::job {
namespace {

/// What --bad-pixels adds.
struct Repair : Step {
  ImageOpener open;
  RepairOptions options;
  Calibration mask;

  Effect plan(const StepInput& input) override {
    mask = input.open_mask(open);
    return {input.image().shape, working_type(input.image().type), Values::same_unit,
            RowWindow::centred(2 * options.radius + 1)};
  }

  [[nodiscard]] Operation prepare(Workspace& workspace) const override {
    const HeldRows bad = hold_mask(workspace, mask);
    // A repair has no origin, so it mends a band's halo too.
    const Shape shape = workspace.shape_with_halo();
    const OwnedFrames mended = workspace.image("mended band", workspace.stage().result.type,
                                               with_frames(shape, workspace.band_rows() ? shape.frames : 0));
    return {[how = options, bad, mended](const Exec& exec, const Frames& frames, const Frames& room,
                                         const Part& part) {
      const Frames all =
          mended.empty() ? room : rows_of(mended.frame_range(0, frames.frames()), {0, frames.rows()});
      repair(exec, frames, bad.rows(exec, part.rows).as<std::uint8_t>(), all, how);
      if (!mended.empty()) copy(exec, rows_of(all, {part.origin().row, room.rows()}), room);
      return room;
    }};
  }
};

struct Correct : Step {
  static constexpr About about{"correct", "Subtract a bias and a dark, divide by a flat, and mend bad pixels",
                               "--dark dark.tif --flat flat.tif", "working"};
  ImageOpener bias;
  ImageOpener dark;
  std::optional<double> dark_scale;
  ImageOpener flat;
  ImageOpener master_flat;
  ImageOpener bad_pixels;
  Correction correction;

  void declare(Params& params) {
    params.image("bias", bias, "A frame of no exposure, or a stack to average");
    params.image("dark", dark, "A dark frame, or a stack to average");
    params
        .number("dark-scale", dark_scale,
                "Multiplies dark - bias (default: with --bias, the ratio of the stated exposures; else 1)")
        .needs = "dark";
    params.image("flat", flat, "A flat field as the detector read it, or a stack; gives a transmission");
    params
        .image("master-flat", master_flat,
               "A flat field without its dark; it is divided by its mean, and keeps the counts")
        .excludes = "flat";
    params.image("bad-pixels", bad_pixels,
                 "A frame that is not 0 where neighbours must stand in for a pixel");
    params.number("fill", correction.options.fill,
                  "The result where flat <= dark, or a bad pixel has no good one near (default 0)");
  }

  [[nodiscard]] Steps steps(const Given& given) const {
    if (!bias && !dark && !flat && !master_flat && !bad_pixels) return one_step(*this);
    const bool divides = flat || master_flat;
    if (given.contains("fill") && !divides && !bad_pixels)
      throw UsageError("--fill requires --flat, --master-flat or --bad-pixels");
    if (dark_scale.value_or(1) < 0) throw UsageError("--dark-scale: must be 0 or more");
    Steps asked = bias || dark || divides ? one_step(*this) : Steps();
    if (bad_pixels) {
      const auto mending = std::make_shared<Repair>();
      mending->open = bad_pixels;
      mending->options.fill = correction.options.fill;
      asked.push_back(mending);
    }
    return asked;
  }

  void use_own_frames(const Source& scan, const Changes& so_far) {
    if (!scan.open_own) {
      fail<UsageError>(scan.path,
                       "correct: --bias, --dark, --flat, --master-flat or --bad-pixels is required, unless "
                       "the input is one NXtomo or Data Exchange scan, with no dataset named");
    }
    if (so_far.values != Values::same)
      fail<UsageError>(scan.path,
                       "the scan's darks and flats are raw counts, but an earlier step changes the values; "
                       "put correct first");
    dark = flat = scan.open_own;
  }

  Effect plan(const StepInput& input) override {
    if (!bias && !dark && !flat && !master_flat) use_own_frames(input.source(), input.image().changes);
    if (bias) correction.bias = input.open_calibration(bias, "bias");
    if (dark) correction.dark = input.open_calibration(dark, "dark");
    if (flat) correction.flat = input.open_calibration(flat, "flat");
    if (master_flat) correction.master_flat = input.open_calibration(master_flat, "master flat");
    correction.dark_scales = dark_scales_for(input.source(), correction, dark_scale);
    Contents& result = correction.result;
    result = input.image();
    for (const Calibration* file : correction.calibrations())
      result.type = working_type(result.type, file->source.contents.type);
    return {result.shape, result.type, flat ? Values::rescaled : Values::same_unit, RowWindow{}};
  }

  [[nodiscard]] Operation prepare(Workspace& workspace) const override {
    const CorrectOptions options = correction.options;
    const HeldCalibration held = hold_calibration(workspace, correction);
    Operation operation{[=](const Exec& exec, const Frames& raw, const Frames& room, const Part& part) {
      correct(exec, raw, room, held.rows(exec, part.rows), options);
      return room;
    }};
    operation.link = [=](Chain<Exec>& chain, const Exec& exec, const Part& part, const Shape& /*shape*/) {
      chain.correct(held.rows(exec, part.rows), options);
    };
    return operation;
  }

  [[nodiscard]] Fusable fusable() const override {
    return {.is_link = true, .images = flat || master_flat ? 2 : 1};
  }
};

}  // namespace

std::vector<StepKind> correct_steps() {
  return {kind_of<Correct>()};
}

}  // namespace kopix::job
