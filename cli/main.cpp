#include <CLI/CLI.hpp>
#include <exception>
#include <iostream>
#include <string>
#include <vector>

#include <kopix/version.hpp>

#include "arguments.hpp"
#include "commands.hpp"
#include "hints.hpp"
#include "io/failure.hpp"
#include "job/steps/registry.hpp"
#include "progress_bar.hpp"
#include "signals.hpp"

namespace kopix::cli {
namespace {

constexpr int failure_status = 1;
constexpr int usage_status = 2;

constexpr const char* main_example =
    "  kopix run raw.tif out.png correct --dark dark.tif --flat flat.tif gaussian --sigma 2 convert --type "
    "u8 "
    "--scale 255";

constexpr const char* input_help =
    "A TIFF, PNG, NPY, raw[:type], FITS[:extension] or HDF5[:/dataset] file, or a quoted pattern such as "
    "'scan_*.tif'";
constexpr const char* output_help =
    "Its extension sets the format: .tif, .png, .npy, .raw, .fits or .h5[:/dataset]";

struct Request {
  std::string input;
  std::string output;
  ReadOptions read_options;
  std::optional<std::int64_t> memory;
  bool as_json = false;
  bool explain = false;
  std::vector<NamedStep> steps;
  std::optional<Path> mask;
  CombineOptions combine;
  Alignment align;
  std::optional<Path> shifts;
};

void add_read_options(CLI::App& command, ReadOptions& options) {
  Params params;
  Choices<std::string> orders;
  for (const char* axes : {"nhw", "hwc", "chw", "nhwc", "nchw"}) orders.emplace_back(axes, axes);
  params.choice("axes", options.axes, orders,
                "The axes of an NPY, raw, FITS or HDF5 input: n frames, h rows, w columns, c channels");
  params.parsed("shape", options.raw_extents, parse_extents, "LENGTHS", "2 to 4 lengths, such as 100,22,26",
                "The shape of a raw input: [frames,]rows,columns[,channels]");
  Choices<ElementType> types = type_choices();
  for (const ElementType type : {ElementType::c64, ElementType::c128})
    types.emplace_back(name_of(type), type);
  params.choice("input-type", options.raw_type, types, "The type of a raw input, little-endian");
  params.flag("no-alpha", options.no_alpha, "Take a channel that a PNG or TIFF file calls alpha as data");
  add_params(command, params);
}

void add_memory(CLI::App& command, Request& request) {
  add_size(command, "memory", request.memory,
           "The most working memory of each process, such as 256M or 4G (default: half of what is free)");
}

void add_info(CLI::App& app, Request& request) {
  CLI::App& info = *app.add_subcommand("info", "Print a file's format, shape and type");
  info.add_option("FILE", request.input, input_help)->type_name("")->required();
  info.add_flag("--json", request.as_json, "Print one JSON object");
  add_read_options(info, request.read_options);
  info.footer("Example:\n  kopix info raw.tif --json");
}

/// Gives `run` a subcommand per kind of step. Each one that is parsed adds to `steps`.
void add_steps(CLI::App& run, std::vector<NamedStep>& steps) {
  for (const StepKind& kind : step_kinds()) {
    const About& about = kind.about;
    CLI::App& command = *run.add_subcommand(about.name, about.summary)->group("Steps");
    command.footer(text("Example:\n  kopix run in.tif out.tif ", about.name, ' ', about.example));
    Params params;
    const TakeSteps take = kind.declare(params);
    add_params(command, params);
    // This callback runs after each use of the step, so steps keep their order and may repeat.
    command.immediate_callback()->callback([&steps, &command, name = about.name, params, take] {
      Given given;
      for (const Param& param : params.all()) {
        if (command.count("--" + param.name) > 0) given.insert(param.name);
      }
      try {
        for (const auto& step : take(given)) steps.push_back({name, step});
      } catch (const Error& error) {
        throw CLI::ValidationError(name, reason_of(error));
      }
    });
  }
}

void add_run(CLI::App& app, Request& request) {
  CLI::App& run = *app.add_subcommand("run", "Pass every frame through the steps, in the order given");
  // Lifts the limit of one that it inherits.
  run.require_subcommand(0, 0);
  // Required ones would swallow the step in "kopix run gaussian --help".
  run.add_option("INPUT", request.input, input_help)->type_name("");
  run.add_option("OUTPUT", request.output, output_help)->type_name("");
  add_read_options(run, request.read_options);
  add_memory(run, request);
  constexpr const char* explain_help = "Also print which steps were fused, and their kernels and paths";
  run.add_flag("--explain", request.explain, explain_help);
  add_steps(run, request.steps);
  // People add it to the end of a command that they have run before.
  for (CLI::App* step : run.get_subcommands({})) {
    step->add_flag_callback("--explain", [&request] { request.explain = true; }, explain_help)->group("");
  }
  run.footer(
      text("Options stand before the first step. With no step, only the format changes.\n"
           "For a step's options: kopix run STEP --help\n\nExample:\n",
           main_example));
}

CLI::App& add_stack_command(CLI::App& app, const char* name, const char* summary, Request& request) {
  CLI::App& command = *app.add_subcommand(name, summary);
  command.add_option("INPUT", request.input, input_help)->type_name("")->required();
  add_read_options(command, request.read_options);
  add_memory(command, request);
  return command;
}

void add_output(CLI::App& command, Request& request) {
  command.add_option("OUTPUT", request.output, output_help)->type_name("")->required();
}

void add_stats(CLI::App& app, Request& request) {
  CLI::App& stats =
      add_stack_command(app, "stats", "Print the statistics of each frame, and of all", request);
  Params params;
  params.flag("json", request.as_json, "Print one JSON object");
  params.file("mask", request.mask, "A frame that is not 0 where pixels are to be left out");
  add_params(stats, params);
  stats.footer("Example:\n  kopix stats darks.tif");
}

void add_combine(CLI::App& app, Request& request) {
  CLI::App& combine = add_stack_command(app, "combine", "Make one frame of a stack, pixel by pixel", request);
  add_output(combine, request);
  Params params;
  const Choices<Combination> methods{{"mean", Combination::mean}, {"median", Combination::median},
                                     {"sum", Combination::sum},   {"min", Combination::min},
                                     {"max", Combination::max},   {"sigma-clip", Combination::sigma_clip}};
  params.choice("method", request.combine.method, methods, "NaN is skipped (default mean)");
  params.number("sigma", request.combine.sigma,
                "sigma-clip drops values this many spreads from the median (default 3)");
  const Choices<Spread> spreads{{"mad", Spread::mad}, {"std", Spread::standard_deviation}};
  params.choice("spread", request.combine.spread, spreads,
                "From the median absolute deviation, or the standard deviation (default mad)");
  params.count("rounds", request.combine.rounds, "How often sigma-clip may do so (default 5)");
  add_params(combine, params);
  combine.callback([&combine, &options = request.combine] {
    if (options.method != Combination::sigma_clip &&
        combine.count("--sigma") + combine.count("--rounds") + combine.count("--spread") > 0) {
      throw CLI::RequiresError("--sigma, --spread or --rounds", "--method sigma-clip");
    }
    if (options.sigma <= 0) throw CLI::ValidationError("--sigma", "must be above 0");
  });
  combine.footer("Example:\n  kopix combine darks.tif dark.tif --method median");
}

void add_align(CLI::App& app, Request& request) {
  CLI::App& align = add_stack_command(app, "align", "Shift each frame onto a reference frame", request);
  Alignment& how = request.align;
  add_output(align, request);
  Params params;
  params.file("shifts", request.shifts,
              "Also write each frame's shift and quality, as CSV; - is standard output");
  const auto parse_index = [](const std::string& value) {
    const std::optional<std::int64_t> index = parse_integer(value);
    return index >= 0 ? index : std::nullopt;
  };
  params.parsed("reference", how.reference, parse_index, "N", "a frame's number, from 0",
                "The frame that stays in place (default 0)");
  params.flag("skip-bad", how.skip_bad, "Leave out the frames that do not match, and do not fail");
  params.number("min-quality", how.registration.min_quality,
                "The poorest match that counts, from 0 to 1 (default 0.4)");
  params.count("rounds", how.registration.rounds,
               "How often to refine the shifts; broad features need more (default 5)");
  params.border(how.shift, "(default: NaN)");
  add_params(align, params);
  align.callback([&align, &how] {
    if (align.count("--border") == 0 && align.count("--border-value") > 0)
      throw CLI::RequiresError("--border-value", "--border constant");
    if (align.count("--border") > 0 && align.count("--border-value") == 0) how.shift.border_value = 0;
    check_border(how.shift);
    const double least = how.registration.min_quality;
    if (least < 0 || least > 1) throw CLI::ValidationError("--min-quality", "must be from 0 to 1");
  });
  align.footer("Example:\n  kopix align clean.tif aligned.tif --shifts drift.csv");
}

void carry_out(const Ranks& ranks, int argc, char** argv) {
  Request request;
  CLI::App app("Correct, filter, align and combine images and stacks of frames.", "kopix");
  app.set_version_flag("--version", text("kopix ", library_version, built_for_cuda ? " (CUDA)" : " (CPU)"));
  app.require_subcommand(0, 1);
  add_info(app, request);
  add_run(app, request);
  add_stats(app, request);
  add_combine(app, request);
  add_align(app, request);
  app.footer(text("Example:\n", main_example));
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& help_or_version) {
    if (ranks.is_first()) app.exit(help_or_version);
    return;
  } catch (const std::runtime_error& error) {
    // That is CLI11's ParseError, or a step's UsageError.
    // A mistyped name comes first, since it makes the arguments after it look wrong too.
    const std::string unexpected = unexpected_arguments(app);
    throw UsageError(text(unexpected.empty() ? error.what() : unexpected, " (see --help)"));
  }

  const Resources resources{ranks, Budget(request.memory, ranks.on_this_machine()),
                            ranks.is_first() ? progress_bar : nullptr};
  const Input input{request.input, request.read_options};
  if (app.got_subcommand("info")) {
    print_info(resources, input, request.as_json);
  } else if (app.got_subcommand("run")) {
    if (request.output.empty())
      throw UsageError("run needs an INPUT and an OUTPUT before its steps (see --help)");
    run(resources, input, request.output, request.steps, request.explain);
  } else if (app.got_subcommand("stats")) {
    print_statistics(resources, input, request.mask, request.as_json);
  } else if (app.got_subcommand("combine")) {
    combine(resources, input, request.output, request.combine);
  } else if (app.got_subcommand("align")) {
    align(resources, input, request.output, request.align, request.shifts);
  } else {
    throw UsageError("a command is required: info, run, stats, combine or align (see --help)");
  }
}

int report(const Ranks& ranks, const std::exception& error, int status) {
  if (const std::optional<int> status_of_another = ranks.fail(status)) return *status_of_another;
  std::cerr << "kopix: " + readable(error.what()) + '\n';
  return status;
}

}  // namespace
}  // namespace kopix::cli

int main(int argc, char** argv) {
  using namespace kopix::cli;
  const Ranks ranks(std::span(argv, argc));
  handle_signals(ranks);
  try {
    carry_out(ranks, argc, argv);
    ranks.wait();
    return 0;
  } catch (const AnotherRankFailed& failure) {
    return failure.status;
  } catch (const UsageError& error) {
    return report(ranks, error, usage_status);
  } catch (const std::exception& error) {
    return report(ranks, error, failure_status);
  }
}
