// The steps that change the size of a pixel.

#include <kopix/resample.hpp>

#include "job/steps/registry.hpp"
#include "job/workspace.hpp"

namespace kopix::job {
namespace {

struct Bin : Step {
  static constexpr About about{"bin", "Join blocks of pixels", "--factor 2", "working"};
  Sides factor{};
  BinOptions options;

  void declare(Params& params) {
    params.sides("factor", factor, "The size of a bin in pixels; what is left over is dropped").is_required =
        true;
    params.flag("sum", options.sum, "Give the sum, not the mean");
  }

  [[nodiscard]] Steps steps(const Given& /*given*/) {
    options.vertical = factor.rows;
    options.horizontal = factor.cols;
    options.depth = factor.frames;
    return one_step(*this);
  }

  [[nodiscard]] Needs needs() const override {
    return {.reads = Reads::windows, .frames_per_bin = factor.frames};
  }

  Effect plan(const StepInput& input) override {
    const Shape& shape = input.image().shape;
    const Shape binned = binned_shape(shape, options);
    if (binned.frames == 0)
      fail(input.source().path, "bin joins ", factor.frames, " frames, but there are only ", shape.frames,
           " at that step");
    if (binned.empty()) {
      fail(input.source().path, "bin --factor ", factor.rows,
           factor.cols == factor.rows ? "" : text('x', factor.cols),
           " leaves nothing of the image, which is ", frame_size(shape), " at that step");
    }
    return {.shape = binned,
            .type = working_type(input.image().type),
            .values = options.sum ? Values::summed : Values::same_unit,
            .window = RowWindow{.step = factor.rows, .height = factor.rows},
            .mixes_neighbours = factor.frames > 1 || factor.rows > 1 || factor.cols > 1,
            .geometry = Geometry::resampled,
            .pixels = PixelMap::scaling(static_cast<double>(factor.rows), static_cast<double>(factor.cols)),
            .bins = {.count = factor.frames, .are_sums = options.sum}};
  }

  [[nodiscard]] Operation prepare(Workspace& workspace) const override {
    const auto binning = [&](bool sums) {
      BinOptions how = options;
      how.sum = sums;
      how.whole_rows = workspace.stage().result.shape.rows;
      return [how](const Exec& exec, const Frames& frames, const Frames& result) {
        bin(exec, frames, result, how);
      };
    };
    // A sum of alphas would be more than opaque.
    return {.run = filling(binning(options.sum)).run, .make_alpha = binning(false)};
  }
};

struct Resize : Step {
  static constexpr About about{"resize", "Stretch or shrink each frame", "--rows 720 --cols 1280",
                               "working; with nearest, unchanged"};
  std::int64_t rows = 0;
  std::int64_t cols = 0;
  ResizeOptions options;

  void declare(Params& params) {
    const Choices<Resampling> methods{
        {"nearest", Resampling::nearest}, {"linear", Resampling::linear}, {"area", Resampling::area}};
    params.count("rows", rows, "The new height").is_required = true;
    params.count("cols", cols, "The new width").is_required = true;
    params.choice("method", options.method, methods, "Shrink with area (default linear)");
  }

  [[nodiscard]] Steps steps(const Given& /*given*/) const { return one_step(*this); }
  [[nodiscard]] Needs needs() const override { return {.reads = Reads::windows, .takes_alpha = true}; }

  /// Pixel centres lie at halves.
  [[nodiscard]] std::optional<RowWindow> window_in(std::int64_t from) const {
    // The library refuses these, and their products could overflow.
    if (std::max(from, rows) > max_resize_extent) return std::nullopt;
    if (options.method == Resampling::area)
      return RowWindow{.step = from, .divisor = rows, .height = pieces_for(from, rows) + 1};
    return RowWindow{.first = from - rows, .step = 2 * from, .divisor = 2 * rows, .height = 2};
  }

  Effect plan(const StepInput& input) override {
    constexpr std::int64_t most_elements = std::int64_t{1} << 46;
    const Contents& image = input.image();
    if (rows > most_elements / image.shape.frames / image.shape.channels / cols)
      fail<MemoryFailure>(input.source().path, "too little memory to resize it to ", rows, " rows x ", cols,
                          " columns");
    const bool interpolates = options.method != Resampling::nearest;
    return {.shape = {image.shape.frames, rows, cols, image.shape.channels},
            .type = interpolates ? working_type(image.type) : image.type,
            .values = interpolates ? Values::same_unit : Values::same,
            .window = window_in(image.shape.rows),
            .mixes_neighbours = interpolates,
            .geometry = Geometry::resampled,
            .pixels = PixelMap::scaling(static_cast<double>(image.shape.rows) / static_cast<double>(rows),
                                        static_cast<double>(image.shape.cols) / static_cast<double>(cols))};
  }

  [[nodiscard]] Operation prepare(Workspace& workspace) const override {
    return {[method = options.method, from = workspace.stage().input.shape.rows, to = rows](
                const Exec& exec, const Frames& frames, const Frames& room, const Part& part) {
      resize(exec, frames, room,
             {.method = method, .bands = ResizeBands{{part.rows.first, from}, {part.result_rows.first, to}}});
      return room;
    }};
  }
};

}  // namespace

std::vector<StepKind> resample_steps() {
  return {kind_of<Bin>(), kind_of<Resize>()};
}

}  // namespace kopix::job
