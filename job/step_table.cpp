#include "job/step_table.hpp"

#include <array>
#include <functional>
#include <memory>
#include <utility>

#include <kopix/detail/plan/filter_spec.hpp>
#include <kopix/error.hpp>

#include "arguments.hpp"

namespace kopix::cli {
namespace {

/// Makes a step of the options just parsed, and resets them for the step's next use.
using Actions = std::vector<Action>;
using TakeStep = std::function<Actions()>;

template <class Options, class Make = std::identity>
TakeStep taker(const std::shared_ptr<Options>& options, Make make = {}) {
  return [options, make] { return Actions{make(std::exchange(*options, {}))}; };
}

FilterStep filter_step(const FilterOptions& options) {
  detail::check_filter_options("filter", options);
  check_border(options);
  return {options};
}

TakeStep declare_crop(CLI::App& step) {
  const auto crop = std::make_shared<CropStep>();
  const std::string expected = "A:B with 0 <= A < B";
  add_parsed(step, "--frames", crop->frames, parse_range, expected, "Frames A to B - 1, from 0 (default all)")
      ->type_name("A:B");
  add_parsed(step, "--rows", crop->rows, parse_range, expected, "Rows A to B - 1, from 0 (default all)")
      ->type_name("A:B");
  add_parsed(step, "--cols", crop->cols, parse_range, expected, "Columns A to B - 1, from 0 (default all)")
      ->type_name("A:B");
  return [crop, &step] {
    if (step.count("--frames") + step.count("--rows") + step.count("--cols") == 0) {
      throw CLI::RequiredError("--frames, --rows or --cols");
    }
    return Actions{std::exchange(*crop, {})};
  };
}

TakeStep declare_transpose(CLI::App& /*step*/) {
  return [] { return Actions{TurnStep{.transposed = true, .flips = {}}}; };
}

TakeStep declare_flip(CLI::App& step) {
  const auto options = std::make_shared<FlipOptions>();
  step.add_flag("--horizontal", options->horizontal, "Swap left and right");
  step.add_flag("--vertical", options->vertical, "Swap top and bottom");
  return taker(options, [](const FlipOptions& given) {
    if (!given.horizontal && !given.vertical) throw CLI::RequiredError("--horizontal or --vertical");
    return TurnStep{.flips = given};
  });
}

TakeStep declare_rotate(CLI::App& step) {
  const auto turn = std::make_shared<TurnStep>();
  const Choices<TurnStep> turns{{"90", {.transposed = true, .flips = {.vertical = true}}},
                                {"180", {.flips = {.horizontal = true, .vertical = true}}},
                                {"270", {.transposed = true, .flips = {.horizontal = true}}}};
  add_choice(step, "--degrees", *turn, turns, "Anticlockwise, with row 0 at the top")->required();
  return taker(turn);
}

TakeStep declare_correct(CLI::App& step) {
  const auto correct = std::make_shared<CorrectStep>();
  const auto mask = std::make_shared<std::optional<std::filesystem::path>>();
  add_file(step, "--bias", correct->bias, "A frame of no exposure, or a stack to average");
  CLI::Option* dark = add_file(step, "--dark", correct->dark, "A dark frame, or a stack to average");
  add_number(step, "--dark-scale", correct->dark_scale,
             "Multiplies dark - bias (default: with --bias, the ratio of the stated exposures; else 1)")
      ->needs(dark);
  CLI::Option* flat = add_file(step, "--flat", correct->flat,
                               "A flat field as the detector read it, or a stack; gives a transmission");
  add_file(step, "--master-flat", correct->master_flat,
           "A flat field without its dark; it is divided by its mean, and keeps the counts")
      ->excludes(flat);
  add_file(step, "--bad-pixels", *mask, "A frame that is not 0 where neighbours must stand in for a pixel");
  add_number(step, "--fill", correct->options.fill,
             "The result where flat <= dark, or a bad pixel has no good one near (default 0)");
  return [correct, mask, &step] {
    const CorrectStep given = std::exchange(*correct, {});
    const std::optional<std::filesystem::path> bad_pixels = std::exchange(*mask, {});
    const bool divides = given.flat || given.master_flat;
    const bool corrects = given.bias || given.dark || divides;
    if (!corrects && !bad_pixels)
      throw CLI::RequiredError("--bias, --dark, --flat, --master-flat or --bad-pixels");
    if (step.count("--fill") > 0 && !divides && !bad_pixels) {
      throw CLI::RequiresError("--fill", "--flat, --master-flat or --bad-pixels");
    }
    if (given.dark_scale.value_or(1) < 0) throw CLI::ValidationError("--dark-scale", "must be 0 or more");
    Actions actions;
    if (corrects) actions.emplace_back(given);
    if (bad_pixels) actions.emplace_back(RepairStep{*bad_pixels, {.fill = given.options.fill}});
    return actions;
  };
}

MedianStep checked_median(const MedianStep& given) {
  detail::check_median_size("median", given.options.size);
  if (given.threshold) detail::check_threshold(*given.threshold);
  check_border(given.options);
  return given;
}

TakeStep declare_median(CLI::App& step) {
  const auto median = std::make_shared<MedianStep>();
  add_count(step, "--size", median->options.size, "The side of the window in pixels, which is odd")
      ->required();
  add_border(step, median->options);
  return taker(median, checked_median);
}

TakeStep declare_despeckle(CLI::App& step) {
  const auto median = std::make_shared<MedianStep>();
  add_number(step, "--threshold", median->threshold, "How far from its median a pixel may lie and stay")
      ->required();
  add_count(step, "--size", median->options.size,
            "The side of the window in pixels, which is odd (default 3)");
  add_border(step, median->options);
  return taker(median, checked_median);
}

TakeStep declare_bin(CLI::App& step) {
  const auto bin = std::make_shared<BinStep>();
  add_count(step, "--factor", bin->options.factor,
            "The side of a bin in pixels; what is left over is dropped")
      ->required();
  step.add_flag("--sum", bin->options.sum, "Give the sum, not the mean");
  return taker(bin);
}

TakeStep declare_resize(CLI::App& step) {
  const auto resize = std::make_shared<ResizeStep>();
  const Choices<Resampling> methods{
      {"nearest", Resampling::nearest}, {"linear", Resampling::linear}, {"area", Resampling::area}};
  add_count(step, "--rows", resize->rows, "The new height")->required();
  add_count(step, "--cols", resize->cols, "The new width")->required();
  add_choice(step, "--method", resize->options.method, methods, "Shrink with area (default linear)");
  return taker(resize);
}

TakeStep declare_gaussian(CLI::App& step) {
  const auto options = std::make_shared<GaussianOptions>();
  add_number(step, "--sigma", options->sigma, "The standard deviation in pixels, 0 to 8192")->required();
  add_border(step, *options);
  return taker(options, [](const GaussianOptions& given) { return filter_step(as_filter(given)); });
}

TakeStep declare_box(CLI::App& step) {
  const auto options = std::make_shared<BoxOptions>();
  add_count(step, "--size", options->size, "The side of the window in pixels")->required();
  add_border(step, *options);
  return taker(options, [](const BoxOptions& given) { return filter_step(as_filter(given)); });
}

TakeStep declare_filter(CLI::App& step) {
  const auto options = std::make_shared<FilterOptions>();
  const std::string expected = "finite numbers with commas between them";
  add_parsed(step, "--horizontal", options->horizontal, parse_numbers, expected,
             "Taps along a row, left first")
      ->type_name("TAPS");
  add_parsed(step, "--vertical", options->vertical, parse_numbers, expected, "Taps down a column, top first")
      ->type_name("TAPS");
  add_count(step, "--divisor", options->divisor, "Divides the sum, once (default 1)");
  add_border(step, *options);
  return taker(options, [](const FilterOptions& given) {
    if (given.horizontal.values().empty() && given.vertical.values().empty()) {
      throw CLI::RequiredError("--horizontal or --vertical");
    }
    return filter_step(given);
  });
}

TakeStep declare_convert(CLI::App& step) {
  const auto convert = std::make_shared<ConvertStep>();
  const auto stretch = std::make_shared<StretchStep>();
  ConvertOptions& options = convert->options;
  const auto parse_percents = [](const std::string& given) -> std::optional<std::array<double, 2>> {
    const std::vector<double> ends = parse_numbers(given).value_or(std::vector<double>());
    if (ends.size() != 2 || ends[0] < 0 || ends[0] >= ends[1] || ends[1] > 100) return std::nullopt;
    return std::array{ends[0], ends[1]};
  };
  add_choice(step, "--type", convert->type, type_choices(), "The new type; with --auto, u8 by default");
  CLI::Option* automatic =
      step.add_flag("--auto")->description("Stretch the stack between two percentiles, to fill the type");
  step.add_flag("--per-frame", stretch->per_frame, "For --auto: give each frame a scale of its own")
      ->needs(automatic);
  add_parsed(step, "--percentiles", stretch->percents, parse_percents, "LOW,HIGH with 0 <= LOW < HIGH <= 100",
             "For --auto (default 0.5,99.5)")
      ->type_name("LOW,HIGH")
      ->needs(automatic);
  add_number(step, "--scale", options.scale, "Multiplies each value (default 1)")->excludes(automatic);
  add_number(step, "--offset", options.offset, "Is added after scaling (default 0)")->excludes(automatic);
  step.add_flag_callback(
          "--truncate", [&options] { options.rounding = Rounding::truncate; },
          "Round towards zero, not to the nearest")
      ->excludes(automatic);
  return [convert, stretch, &step] {
    const bool has_type = step.count("--type") > 0;
    const ConvertStep given = std::exchange(*convert, {});
    if (step.count("--auto") == 0) {
      if (!has_type) throw CLI::RequiredError("--type or --auto");
      return Actions{given};
    }
    if (has_type) stretch->type = given.type;
    return Actions{std::exchange(*stretch, {})};
  };
}

void add_norm(CLI::App& step, FftOptions& options) {
  const Choices<FftNorm> norms{
      {"backward", FftNorm::backward}, {"ortho", FftNorm::ortho}, {"forward", FftNorm::forward}};
  add_choice(step, "--norm", options.norm, norms, "Which transform divides, as in NumPy (default backward)");
}

TakeStep declare_fft(CLI::App& step) {
  const auto fft = std::make_shared<FftStep>();
  add_norm(step, fft->options);
  return taker(fft);
}

TakeStep declare_ifft(CLI::App& step) {
  const auto ifft = std::make_shared<FftStep>();
  step.add_flag("--real", ifft->real_part, "Keep only the real part");
  add_norm(step, ifft->options);
  return taker(ifft, [](FftStep given) {
    given.inverse = true;
    return given;
  });
}

TakeStep declare_spectrum(CLI::App& step) {
  const auto spectrum = std::make_shared<SpectrumStep>();
  step.add_flag("--log", spectrum->options.log, "Give ln(1 + power)");
  return taker(spectrum);
}

TakeStep declare_bandpass(CLI::App& step) {
  const auto options = std::make_shared<BandpassOptions>();
  add_number(step, "--low", options->low, "Damp what is slower than this, in cycles per pixel");
  add_number(step, "--high", options->high,
             "Damp what is faster than this; 0.5 is the fastest along an axis");
  add_count(step, "--order", options->order, "The steepness of the Butterworth edges (default 2)");
  return taker(options, [&step](const BandpassOptions& given) {
    if (step.count("--low") + step.count("--high") == 0) throw CLI::RequiredError("--low or --high");
    detail::check_bandpass_options(given);
    return BandpassStep{given};
  });
}

struct StepKind {
  const char* name;
  const char* summary;
  const char* example_options;
  TakeStep (*declare)(CLI::App&);
};

constexpr std::array step_kinds{
    StepKind{"crop", "Keep some frames, or a rectangle of each", "--rows 100:356 --cols 0:512", declare_crop},
    StepKind{"transpose", "Swap rows and columns", "", declare_transpose},
    StepKind{"flip", "Mirror each frame", "--vertical", declare_flip},
    StepKind{"rotate", "Turn each frame by quarter turns", "--degrees 90", declare_rotate},
    StepKind{"correct", "Subtract a bias and a dark, divide by a flat, and mend bad pixels",
             "--dark dark.tif --flat flat.tif", declare_correct},
    StepKind{"gaussian", "Blur with a Gaussian", "--sigma 2 --border nearest", declare_gaussian},
    StepKind{"box", "Take the mean of a square window", "--size 5", declare_box},
    StepKind{"filter", "Correlate rows, columns or both with your own taps",
             "--horizontal 1,2,1 --vertical 1,2,1 --divisor 16", declare_filter},
    StepKind{"median", "Take the median of a square window", "--size 3", declare_median},
    StepKind{"despeckle", "Replace the pixels that lie far from their median", "--threshold 500",
             declare_despeckle},
    StepKind{"bin", "Join blocks of pixels", "--factor 2", declare_bin},
    StepKind{"resize", "Stretch or shrink each frame", "--rows 720 --cols 1280", declare_resize},
    StepKind{"convert", "Scale, round and clamp to another type", "--type u8 --scale 255", declare_convert},
    StepKind{"fft", "Give each frame's complex spectrum, for an .npy file or ifft", "ifft --real",
             declare_fft},
    StepKind{"ifft", "Invert fft", "--real", declare_ifft},
    StepKind{"spectrum", "Give each frame's power spectrum, with frequency 0 in the middle", "--log",
             declare_spectrum},
    StepKind{"bandpass", "Keep a band of frequencies", "--low 0.01 --high 0.2", declare_bandpass},
};

}  // namespace

void add_steps(CLI::App& run, std::vector<Step>& steps) {
  for (const StepKind& kind : step_kinds) {
    CLI::App& step = *run.add_subcommand(kind.name, kind.summary)->group("Steps");
    step.footer(text("Example:\n  kopix run in.tif out.tif ", kind.name, ' ', kind.example_options));
    // This callback runs after each use of the step, so steps keep their order and may repeat.
    step.immediate_callback()->callback([&steps, name = kind.name, take = kind.declare(step)] {
      try {
        for (const Action& action : take()) steps.push_back({name, action});
      } catch (const Error& error) {
        throw CLI::ValidationError(name, reason_of(error));
      }
    });
  }
}

}  // namespace kopix::cli
