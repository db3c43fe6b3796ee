// The steps that move no pixel, and give a view of their input.

#include <kopix/options/rearrange.hpp>

#include "job/steps/registry.hpp"
#include "job/workspace.hpp"

namespace kopix::job {
namespace {

constexpr Needs view_needs{.reads = Reads::nothing, .takes_complex = true, .takes_alpha = true};

struct Crop : Step {
  static constexpr About about{"crop", "Keep some frames, or a rectangle of each",
                               "--rows 100:356 --cols 0:512", "unchanged"};
  Range frames;
  Range rows;
  Range cols;

  void declare(Params& params) {
    const auto add_range = [&](const char* name, Range& range, const char* unit) {
      params.parsed(name, range, parse_range, "A:B", "A:B with 0 <= A < B",
                    text(unit, " A to B - 1, from 0 (default all)"));
    };
    add_range("frames", frames, "Frames");
    add_range("rows", rows, "Rows");
    add_range("cols", cols, "Columns");
  }

  [[nodiscard]] Steps steps(const Given& given) const {
    require_one_of(given, {"frames", "rows", "cols"});
    return one_step(*this);
  }

  [[nodiscard]] Needs needs() const override { return view_needs; }

  Effect plan(const StepInput& input) override {
    const auto cut = [&](const Range& range, std::int64_t& extent, const char* option, const char* unit) {
      const std::int64_t end = range.end.value_or(extent);
      if (range.begin >= extent || end > extent) {
        fail(input.source().path, "crop ", option, ' ', range.begin, ':', range.end ? text(end) : "",
             " leaves the image, which has ", extent, ' ', unit, " at that step");
      }
      extent = end - range.begin;
    };
    Shape shape = input.image().shape;
    cut(frames, shape.frames, "--frames", "frames");
    cut(rows, shape.rows, "--rows", "rows");
    cut(cols, shape.cols, "--cols", "columns");
    return {
        shape, input.image().type, Geometry::cropped, frames.begin, {.row = rows.begin, .col = cols.begin}};
  }

  /// The job does not read the frames that are dropped.
  [[nodiscard]] Operation prepare(Workspace& workspace) const override {
    return {[row = rows.begin, col = cols.begin, shape = workspace.shape()](
                const Exec& /*exec*/, const Frames& block, const Frames& /*room*/, const Part& /*part*/) {
      return block.roi(row, col, shape.rows, shape.cols);
    }};
  }
};

struct Orientation {
  bool transposed = false;
  /// They follow the transposition.
  FlipOptions flips = {};
};

struct Reorientation : Step {
  Orientation orientation;

  [[nodiscard]] Needs needs() const override { return view_needs; }

  Effect plan(const StepInput& input) override {
    Shape shape = input.image().shape;
    if (orientation.transposed) std::swap(shape.rows, shape.cols);
    return {shape, input.image().type, Geometry::turned};
  }

  [[nodiscard]] Operation prepare(Workspace& /*workspace*/) const override {
    return {[wanted = orientation](const Exec& /*exec*/, Frames frames, const Frames& /*room*/,
                                   const Part& /*part*/) {
      if (wanted.transposed) frames = frames.transposed();
      if (wanted.flips.horizontal) frames = frames.flipped_horizontally();
      return wanted.flips.vertical ? frames.flipped_vertically() : frames;
    }};
  }
};

struct Transpose : Reorientation {
  static constexpr About about{"transpose", "Swap rows and columns", "", "unchanged"};

  void declare(Params& /*params*/) {}

  [[nodiscard]] Steps steps(const Given& /*given*/) {
    orientation.transposed = true;
    return one_step(*this);
  }
};

struct Flip : Reorientation {
  static constexpr About about{"flip", "Mirror each frame", "--vertical", "unchanged"};

  void declare(Params& params) {
    params.flag("horizontal", orientation.flips.horizontal, "Swap left and right");
    params.flag("vertical", orientation.flips.vertical, "Swap top and bottom");
  }

  [[nodiscard]] Steps steps(const Given& given) const {
    require_one_of(given, {"horizontal", "vertical"});
    return one_step(*this);
  }
};

struct Rotate : Reorientation {
  static constexpr About about{"rotate", "Turn each frame by quarter turns", "--degrees 90", "unchanged"};

  void declare(Params& params) {
    const Choices<Orientation> angles{{"90", {.transposed = true, .flips = {.vertical = true}}},
                                      {"180", {.flips = {.horizontal = true, .vertical = true}}},
                                      {"270", {.transposed = true, .flips = {.horizontal = true}}}};
    params.choice("degrees", orientation, angles, "Anticlockwise, with row 0 at the top").is_required = true;
  }

  [[nodiscard]] Steps steps(const Given& /*given*/) const { return one_step(*this); }
};

}  // namespace

std::vector<StepKind> geometry_steps() {
  return {kind_of<Crop>(), kind_of<Transpose>(), kind_of<Flip>(), kind_of<Rotate>()};
}

}  // namespace kopix::job
