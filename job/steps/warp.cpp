// The steps that interpolate each frame at other positions.

#include "job/steps/warp.hpp"

#include <cmath>
#include <optional>

#include <kopix/convert.hpp>
#include <kopix/transfer.hpp>
#include <kopix/warp.hpp>

#include "job/steps/registry.hpp"
#include "job/workspace.hpp"

namespace kopix::job {
namespace {

struct Warping : Step {
  WarpOptions options;

  [[nodiscard]] Needs needs() const override { return {.takes_alpha = true}; }

  /// Of whole frames. An integer could not hold the NaN round them.
  [[nodiscard]] Effect effect_of(const StepInput& input, std::int64_t rows, std::int64_t cols,
                                 Geometry geometry) const {
    const Contents& image = input.image();
    const bool only_moves = options.order == 0 && !std::isnan(options.border_value);
    return {.shape = {image.shape.frames, rows, cols, image.shape.channels},
            .type = only_moves ? image.type : working_type(image.type),
            .values = options.order == 0 ? Values::same : Values::same_unit,
            .mixes_neighbours = options.order > 0,
            .geometry = geometry};
  }

  [[nodiscard]] auto hold_plan(Workspace& workspace) const {
    const Contents& input = workspace.stage().input;
    return workspace.plan<WarpPlan<Exec>>(with_frames(input.shape, workspace.shape().frames), input.type,
                                          options);
  }
};

struct AffineWarp : Warping {
  AffineMap map;
  /// With these, the map is a turn, which depends on the image's size.
  std::optional<double> degrees;
  bool keeps_size = true;

  Effect plan(const StepInput& input) override {
    const Shape& from = input.image().shape;
    const Shape to = keeps_size ? from : rotated_shape(from, degrees.value_or(0));
    if (degrees) map = rotation(from, to, *degrees);
    Effect effect = effect_of(input, to.rows, to.cols, Geometry::warped);
    effect.pixels = {{{{map.matrix[0][0], map.matrix[0][1]}, {map.matrix[1][0], map.matrix[1][1]}}},
                     {map.offset[0], map.offset[1]}};
    return effect;
  }

  [[nodiscard]] Operation prepare(Workspace& workspace) const override {
    return filling([by = map, held = hold_plan(workspace)](const Exec& exec, const Frames& frames,
                                                           const Frames& result) {
      warp(exec, frames, by, result, *held);
    });
  }
};

std::optional<AffineMap> parse_affine_map(const std::string& given) {
  const std::optional<std::vector<double>> numbers = parse_numbers(given);
  if (!numbers || numbers->size() != 6) return std::nullopt;
  const std::vector<double>& n = *numbers;
  return AffineMap{{{n[0], n[1]}, {n[3], n[4]}}, {n[2], n[5]}};
}

struct Warp {
  static constexpr About about{"warp", "Resample each frame by an affine map", "--matrix 1,0.1,-5,0,1,2.5",
                               "working; with order 0 and a border, unchanged"};
  AffineWarp step;
  WarpParams shared;

  void declare(Params& params) {
    params
        .parsed("matrix", step.map, parse_affine_map, "A,B,C,D,E,F",
                "six finite numbers with commas between them",
                "Pixel (r, c) comes from row A r + B c + C and column D r + E c + F of the input")
        .is_required = true;
    shared.declare(params);
  }

  [[nodiscard]] Steps steps(const Given& given) {
    const auto& matrix = step.map.matrix;
    const auto direction = [&](int row, int col) {
      return matrix[row][col] / std::hypot(matrix[row][0], matrix[row][1]);
    };
    const double along = direction(0, 0) * direction(1, 1);
    const double across = direction(0, 1) * direction(1, 0);
    // The output's coordinates could not be stated.
    if (!(std::abs(along - across) > 1e-12 * std::abs(along)))
      throw UsageError(
          "--matrix: it is singular, so all pixels would come from one line; A E must differ from B D");
    step.options = shared.checked(given);
    return one_step(step);
  }
};

struct Remap : Warping {
  static constexpr About about{"remap", "Resample each frame at the positions in a map", "--map map.npy",
                               "working; with order 0 and a border, unchanged"};
  ImageOpener open;
  WarpParams shared;
  Source map;

  void declare(Params& params) {
    params.image("map", open, "Rows x columns x 2: the input's row and column for each pixel").is_required =
        true;
    shared.declare(params);
  }

  [[nodiscard]] Steps steps(const Given& given) {
    options = shared.checked(given);
    return one_step(*this);
  }

  Effect plan(const StepInput& input) override {
    map = open("map", {1, input.image().shape.rows, input.image().shape.cols, 2});
    const Shape& shape = map.contents.shape;
    if (shape.frames != 1 || shape.channels != 2 || is_complex(map.contents.type)) {
      fail(map.path, "a map is rows x columns x 2 real numbers, but this is ", shape.frames, " frames of ",
           frame_size(shape), " of ", map.contents.type);
    }
    return effect_of(input, shape.rows, shape.cols, Geometry::remapped);
  }

  [[nodiscard]] OwnedFrames load_map(Workspace& workspace) const {
    const Contents& contents = map.contents;
    OwnedFrames positions = workspace.image("map", working_type(contents.type), contents.shape);
    if (map.resident) {
      workspace.on_device(
          [&](const Device& device) { convert(device.exec, frames_of(*map.resident), positions); });
      return positions;
    }
    workspace.count(contents.reader_bytes);
    workspace.briefly([&](Allocator& brief) {
      const Buffer bytes = brief.buffer(map.path, contents.frame_bytes());
      const OwnedFrames stored =
          is_integer(contents.type) ? brief.image("stored map", contents.type, contents.shape) : positions;
      brief.on_device([&](const Device& device) {
        map.read(0, bytes.all());
        upload(device.exec, host_view(bytes, contents.type, contents.shape), stored);
        if (is_integer(contents.type)) convert(device.exec, stored, positions);
        device.exec.fence("kopix::job::map");
      });
    });
    return positions;
  }

  [[nodiscard]] Operation prepare(Workspace& workspace) const override {
    return filling([positions = load_map(workspace), held = hold_plan(workspace)](
                       const Exec& exec, const Frames& frames, const Frames& result) {
      remap(exec, frames, positions, result, *held);
    });
  }
};

}  // namespace

void WarpParams::declare(Params& params) {
  const Choices<std::int64_t> orders{{"0", 0}, {"1", 1}, {"3", 3}};
  params.choice("order", options.order, orders, "The nearest pixel, linear, or a cubic spline (default 1)");
  params.border(options, "(default NaN)");
}

WarpOptions WarpParams::checked(const Given& given) const {
  check_border(options);
  return given.contains("border") ? options : WarpOptions{options.order, Border::constant, std::nan("")};
}

Steps turn_by(double degrees, bool keeps_size, const WarpOptions& options) {
  AffineWarp step;
  step.options = options;
  step.degrees = degrees;
  step.keeps_size = keeps_size;
  return one_step(step);
}

std::vector<StepKind> warp_steps() {
  return {kind_of<Warp>(), kind_of<Remap>()};
}

}  // namespace kopix::job
