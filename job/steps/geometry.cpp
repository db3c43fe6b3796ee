// The steps that move no pixel, and give a view of their input. `rotate` may be a warp instead.

#include "job/steps/geometry.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include <kopix/options/rearrange.hpp>

#include "job/steps/registry.hpp"
#include "job/steps/warp.hpp"
#include "job/workspace.hpp"

namespace kopix::job {
namespace {

constexpr Needs view_needs{.reads = Reads::nothing, .takes_complex = true, .takes_alpha = true};

struct Crop : Step {
  static constexpr About about{"crop", "Keep some frames, rows, columns or channels",
                               "--rows 100:356 --cols 0:512", "unchanged"};
  Slice frames;
  Slice rows;
  Slice cols;
  Slice channels;

  void declare(Params& params) {
    const auto add_slice = [&](const char* name, Slice& slice, const char* unit) {
      params.parsed(name, slice, parse_slice, "SLICE", "A, A:B or A:B:STEP as in Python, and not empty",
                    text(unit, " as in Python, such as 5, 2:-2 or ::4 (default all)"));
    };
    add_slice("frames", frames, "Frames");
    add_slice("rows", rows, "Rows");
    add_slice("cols", cols, "Columns");
    add_slice("channels", channels, "Channels");
  }

  [[nodiscard]] Steps steps(const Given& given) const {
    require_one_of(given, {"frames", "rows", "cols", "channels"});
    return one_step(*this);
  }

  [[nodiscard]] Needs needs() const override { return view_needs; }

  Effect plan(const StepInput& input) override {
    const auto cut = [&](const Slice& slice, std::int64_t& extent, const char* option, const char* unit) {
      const std::optional<Picked> picked = picked_by(slice, extent);
      if (!picked || picked->count < 1) {
        fail(input.source().path, "crop ", option, ' ', spelled(slice),
             picked ? " keeps nothing of" : " leaves", " the image, which has ", extent, ' ', unit,
             " at that step");
      }
      extent = picked->count;
      return picked->stride;
    };
    Effect effect{input.image().shape, input.image().type, Values::same};
    effect.frames = cut(frames, effect.shape.frames, "--frames", "frames");
    const Stride down = cut(rows, effect.shape.rows, "--rows", "rows");
    const Stride across = cut(cols, effect.shape.cols, "--cols", "columns");
    effect.channels = cut(channels, effect.shape.channels, "--channels", "channels");
    effect.pixels = {{{{static_cast<double>(down.step), 0}, {0, static_cast<double>(across.step)}}},
                     {static_cast<double>(down.first), static_cast<double>(across.first)}};
    effect.window = RowWindow{.first = down.first, .step = down.step};
    effect.drops_frame_axis = frames.is_index;
    effect.drops_channel_axis = channels.is_index;
    const auto [least, greatest] = std::minmax({down.step, across.step, effect.channels.step});
    const bool thins = greatest > 1 || effect.shape.channels < input.image().shape.channels;
    effect.geometry = least < 0 ? Geometry::turned : (thins ? Geometry::thinned : Geometry::cropped);
    return effect;
  }

  /// The job does not read the frames that are dropped.
  [[nodiscard]] Operation prepare(Workspace& workspace) const override {
    return {[&effect = workspace.stage().effect](const Exec& /*exec*/, const Frames& block,
                                                 const Frames& /*room*/, const Part& part) {
      const auto& [matrix, offset] = effect.pixels;
      const Stride down{std::llround(offset[0]), std::llround(matrix[0][0])};
      const Frames first =
          block.roi(down.at(part.result_rows.first) - part.rows.first, std::llround(offset[1]), 1, 1);
      Strides strides = block.strides();
      strides.row *= down.step;
      strides.col *= std::llround(matrix[1][1]);
      strides.channel *= effect.channels.step;
      return Frames(first.channel(effect.channels.first).data(), block.type(),
                    {block.frames(), part.result_rows.count, effect.shape.cols, effect.shape.channels},
                    strides);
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
    PixelMap pixels;
    if (orientation.transposed) {
      std::swap(shape.rows, shape.cols);
      pixels.matrix = {{{0, 1}, {1, 0}}};
    }
    if (orientation.flips.vertical)
      pixels = pixels.then({{{{-1, 0}, {0, 1}}}, {static_cast<double>(shape.rows - 1), 0}});
    if (orientation.flips.horizontal)
      pixels = pixels.then({{{{1, 0}, {0, -1}}}, {0, static_cast<double>(shape.cols - 1)}});
    const RowWindow window =
        orientation.flips.vertical ? RowWindow{.first = shape.rows - 1, .step = -1} : RowWindow{};
    return {.shape = shape,
            .type = input.image().type,
            .values = Values::same,
            .window = orientation.transposed ? std::nullopt : std::optional(window),
            .geometry = pixels == PixelMap{} ? Geometry::kept : Geometry::turned,
            .pixels = pixels};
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
  static constexpr About about{"rotate", "Turn each frame", "--degrees 90",
                               "for quarter turns, unchanged; otherwise as `warp`"};
  double degrees = 0;
  bool keeps_size = false;
  WarpParams shared;

  void declare(Params& params) {
    params
        .parsed("degrees", degrees, parse_number, "ANGLE", "a finite number",
                "Anticlockwise, with row 0 at the top")
        .is_required = true;
    params.flag("keep-size", keeps_size, "Cut off the corners, and do not enlarge the frame");
    shared.declare(params);
  }

  [[nodiscard]] Steps steps(const Given& given) {
    const WarpOptions options = shared.checked(given);
    if (std::fmod(degrees, keeps_size ? 180 : 90) != 0) return turn_by(degrees, keeps_size, options);
    const std::array<Orientation, 4> by_quarters{{{},
                                                  {.transposed = true, .flips = {.vertical = true}},
                                                  {.flips = {.horizontal = true, .vertical = true}},
                                                  {.transposed = true, .flips = {.horizontal = true}}}};
    orientation = by_quarters.at((std::lround(std::fmod(degrees, 360) / 90) + 4) % 4);
    return one_step(*this);
  }
};

}  // namespace

std::optional<Picked> picked_by(const Slice& slice, std::int64_t extent) {
  const auto from_start = [&](std::int64_t index) { return index < 0 ? index + extent : index; };
  const std::int64_t start = from_start(slice.start.value_or(slice.step > 0 ? 0 : -1));
  if (start < 0 || start >= extent) return std::nullopt;
  if (slice.is_index) return Picked{{start}, 1};
  const std::int64_t stop = slice.stop ? from_start(*slice.stop) : (slice.step > 0 ? extent : -1);
  if (stop > extent || stop < (slice.step > 0 ? 0 : -1)) return std::nullopt;
  const std::int64_t count = pieces_for(slice.step > 0 ? stop - start : start - stop, std::abs(slice.step));
  return Picked{{start, count > 1 ? slice.step : 1}, count};
}

NamedStep vertical_flip() {
  Flip flip;
  flip.orientation.flips.vertical = true;
  return {Flip::about.name, one_step(flip).front()};
}

std::vector<StepKind> geometry_steps() {
  return {kind_of<Crop>(), kind_of<Transpose>(), kind_of<Flip>(), kind_of<Rotate>()};
}

}  // namespace kopix::job
