// The separable filters, and the medians.

#include <cmath>
#include <numeric>
#include <type_traits>

#include <kopix/filter.hpp>
#include <kopix/filter_plan.hpp>
#include <kopix/median.hpp>

#include "job/steps/registry.hpp"
#include "job/workspace.hpp"

namespace kopix::job {
namespace {

struct Filter : Step {
  static constexpr About about{"filter", "Correlate rows, columns or frames with your own taps",
                               "--horizontal 1,2,1 --vertical 1,2,1 --divisor 16", "working"};
  FilterOptions options;

  void declare(Params& params) {
    const std::string expected = "finite numbers with commas between them";
    params.parsed("horizontal", options.horizontal, parse_numbers, "TAPS", expected,
                  "Taps along a row, left first");
    params.parsed("vertical", options.vertical, parse_numbers, "TAPS", expected,
                  "Taps down a column, top first");
    params.parsed("depth", options.depth, parse_numbers, "TAPS", expected,
                  "Taps across the frames, earliest first");
    params.count("divisor", options.divisor, "Divides the sum, once (default 1)");
    params.border(options);
  }

  static Steps with(const FilterOptions& options) {
    validate(options);
    check_border(options);
    Filter step;
    step.options = options;
    return one_step(step);
  }

  [[nodiscard]] Steps steps(const Given& given) const {
    require_one_of(given, {"horizontal", "vertical", "depth"});
    return with(options);
  }

  [[nodiscard]] Needs needs() const override {
    return window_needs(std::ssize(options.depth.values()), options.border);
  }

  Effect plan(const StepInput& input) override {
    // Taps that add up to 1 keep the unit. An axis without taps is not filtered.
    double gain = 1 / static_cast<double>(options.divisor);
    bool mixes = false;
    for (const std::vector<double>* taps :
         {&options.horizontal.values(), &options.vertical.values(), &options.depth.values()}) {
      if (!taps->empty()) gain *= std::reduce(taps->begin(), taps->end());
      mixes |= taps->size() > 1;
    }
    return {.shape = input.image().shape,
            .type = working_type(input.image().type),
            .values = std::abs(gain - 1) < 1e-6 ? Values::same_unit : Values::rescaled,
            .window = RowWindow::centred(std::ssize(options.vertical.values()), options.border),
            .mixes_neighbours = mixes};
  }

  [[nodiscard]] Operation prepare(Workspace& workspace) const override {
    // A long box rounds according to where its part lies.
    const bool parts_differ = !options.depth.values().empty() && needs_plan(options);
    return filling_by_plan<FilterPlan<Exec>>(
        workspace, parts_differ, options,
        [](const Exec& exec, const Frames& frames, const Frames& result, const FilterPlan<Exec>& plan) {
          filter(exec, frames, result, plan);
        });
  }

  [[nodiscard]] Fusable fusable() const override {
    return {.filter = needs_plan(options) || !options.depth.values().empty() ? nullptr : &options};
  }
};

struct Gaussian {
  static constexpr About about{"gaussian", "Blur with a Gaussian", "--sigma 2 --border nearest", "working"};
  GaussianOptions options;
  PerSide<double> sigma{};
  PerSide<std::int64_t> order{};

  void declare(Params& params) {
    params
        .parsed("sigma", sigma, parse_per_side, "S|RxC|FxRxC",
                "a finite number, ROWSxCOLS such as 1x2.5, or FRAMESxROWSxCOLS",
                "The standard deviation in pixels, 0 to 8192")
        .is_required = true;
    params.parsed("order", order, parse_counts_per_side, "N|RxC|FxRxC",
                  "0, 1 or 2, or one of them for each axis, such as 0x1",
                  "How often to differentiate along each axis, up to twice (default 0)");
    params.border(options);
  }

  [[nodiscard]] Steps steps(const Given& /*given*/) {
    options.vertical = sigma.rows;
    options.horizontal = sigma.cols;
    options.depth = sigma.frames.value_or(0);
    options.order = {order.cols, order.rows, order.frames.value_or(0)};
    return Filter::with(as_filter(options));
  }
};

struct Box {
  static constexpr About about{"box", "Take the mean of a window", "--size 5", "working"};
  BoxOptions options;
  Sides size{};

  void declare(Params& params) {
    params.sides("size", size, "The window in pixels; each side is up to 65537").is_required = true;
    params.border(options);
  }

  [[nodiscard]] Steps steps(const Given& /*given*/) const {
    return Filter::with(as_filter(with_sides(options, size)));
  }
};

template <class Options>
struct RankFilter : Step {
  Options options;
  Sides size{options.size, options.size};

  [[nodiscard]] Steps steps(const Given& /*given*/) const {
    RankFilter step = *this;
    step.options = with_sides(options, size);
    validate(step.options);
    check_border(options);
    return one_step(step);
  }

  [[nodiscard]] Needs needs() const override { return window_needs(size.frames, options.border); }

  Effect plan(const StepInput& input) override {
    return {.shape = input.image().shape,
            .type = input.image().type,
            .values = Values::same,
            .window = RowWindow::centred(size.rows, options.border),
            .mixes_neighbours =
                std::is_same_v<Options, MedianOptions> && size.frames * size.rows * size.cols > 1};
  }

  [[nodiscard]] Operation prepare(Workspace& /*workspace*/) const override {
    return filling_at_origin(
        options, [](const Exec& exec, const Frames& frames, const Frames& result, const Options& how) {
          if constexpr (std::is_same_v<Options, MedianOptions>) {
            median(exec, frames, result, how);
          } else {
            despeckle(exec, frames, result, how);
          }
        });
  }
};

struct Median : RankFilter<MedianOptions> {
  static constexpr About about{"median", "Take the median of a window", "--size 3", "unchanged"};

  void declare(Params& params) {
    params.sides("size", size, "The window in pixels; each side is odd and up to 255").is_required = true;
    params.border(options);
  }
};

struct Despeckle : RankFilter<DespeckleOptions> {
  static constexpr About about{"despeckle", "Replace the pixels that lie far from their median",
                               "--threshold 500", "unchanged"};

  void declare(Params& params) {
    params.number("threshold", options.threshold, "How far from its median a pixel may lie and stay")
        .is_required = true;
    params.sides("size", size, "The window in pixels; each side is odd (default 3)");
    const Choices<Specks> kinds{{"bright", Specks::bright}, {"dark", Specks::dark}};
    params.choice("only", options.only, kinds,
                  "Replace only the pixels above their median, or only those below");
    params.border(options);
  }
};

}  // namespace

std::vector<StepKind> filter_steps() {
  return {kind_of<Gaussian>(), kind_of<Box>(), kind_of<Filter>(), kind_of<Median>(), kind_of<Despeckle>()};
}

}  // namespace kopix::job
