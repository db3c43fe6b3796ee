#include "cli/arguments/command_line.hpp"

#include <CLI/CLI.hpp>
#include <string>
#include <vector>

#include <kopix/error.hpp>
#include <kopix/version.hpp>

#include "cli/arguments/arguments.hpp"
#include "cli/arguments/file_arguments.hpp"
#include "cli/arguments/hints.hpp"
#include "cli/arguments/history.hpp"
#include "cli/commands.hpp"
#include "cli/console/progress_bar.hpp"
#include "cli/process/cores.hpp"
#include "cli/process/launcher.hpp"
#include "common/failure.hpp"
#include "job/steps/combine.hpp"

namespace kopix::cli {
namespace {

constexpr const char* main_example =
    "  kopix run raw.tif out.png correct --dark dark.tif --flat flat.tif gaussian --sigma 2 "
    "convert --type u8 --scale 255";

constexpr const char* explain_help = "Also print the kernels of each pass, and where the time went";

void add_read_options(CLI::App& command, io::ReadOptions& options) {
  job::Params params;
  job::Choices<std::string> orders;
  for (const char* axes : {"nhw", "hwc", "chw", "nhwc", "nchw", "nnhw"}) orders.emplace_back(axes, axes);
  params.choice("axes", options.axes, orders,
                "The axes of an input that does not state them: n frames, h rows, w columns, c channels");
  params.parsed("shape", options.raw_extents, parse_extents, "LENGTHS", "2 to 4 lengths, such as 100,22,26",
                "The shape of a raw input: [frames,]rows,columns[,channels]");
  params.type("input-type", options.raw_type, true, "The type of a raw input, little-endian");
  params.parsed("valid", options.valid, parse_valid_range, "LOW:HIGH",
                "LOW:HIGH, LOW: or :HIGH, with LOW <= HIGH",
                "Values outside this range are markers, and become NaN");
  params.flag("no-alpha", options.no_alpha, "Take a channel that a PNG or TIFF file calls alpha as data");
  add_params(command, params);
}

/// Makes the parser, which fills a request, and runs the command that it names.
class CommandLine {
 public:
  explicit CommandLine(io::UnfinishedFiles& unfinished)
      : m_app("Correct, filter, align and combine images and stacks of frames.", "kopix") {
    m_request.unfinished = &unfinished;
    m_app.set_version_flag(
        "--version", text("kopix ", library_version, " (", gpu_back_end.empty() ? "CPU" : gpu_back_end, ')'));
    m_app.require_subcommand(0, 1);
    add_info();
    add_run();
    add_json(add_stack_command(m_stats, "darks.tif"));
    add_output(add_stack_command(m_combine, "dark_*.tif -o dark.tif"));
    CLI::App& align = add_stack_command(m_align, "clean.tif aligned.tif --shifts drift.csv");
    add_output(align);
    add_shifts(align);
    m_app.add_subcommand("steps", "Print the steps and their options as JSON, for other programs")
        ->footer("Example:\n  kopix steps");
    m_app.footer(text("Example:\n", main_example));
  }

  void carry_out(const job::Ranks& ranks, int argc, char** argv) {
    try {
      m_app.parse(argc, argv);
    } catch (const CLI::Success& help_or_version) {
      if (ranks.is_first()) m_app.exit(help_or_version);
      return;
    } catch (const std::runtime_error& error) {
      // That is CLI11's ParseError, or a step's UsageError.
      // A mistyped name comes first, since it makes the arguments after it look wrong too.
      require_no_surplus();
      throw UsageError(text(error.what(), " (see --help)"));
    }
    require_no_surplus();
    if (m_app.get_subcommands().empty())
      throw UsageError("a command is required: info, run, stats, combine or align (see --help)");
    if (!m_app.got_subcommand("steps")) {
      m_files.fill_in(*m_app.get_subcommands().front(), m_request);
      m_request.command = command_for_history(std::span(argv, argc), m_request);
    }
    if (!m_app.got_subcommand("info") && !m_app.got_subcommand("steps")) require_joined_tasks(ranks);
    const job::Resources resources{ranks, job::Budget(m_memory, ranks.on_this_machine()),
                                   start_workers(ranks, m_threads),
                                   ranks.is_first() ? progress_bar : nullptr};
    resources.leave_rest_to_workers(resources.memory.bytes());
    m_request.files.options.workers = resources.workers;
    if (m_app.got_subcommand("info")) return print_info(resources, m_request);
    if (m_app.got_subcommand("steps")) return print_steps(resources);
    if (m_app.got_subcommand("stats")) return print_statistics(resources, m_request, m_stats);
    if (m_app.got_subcommand("combine")) return combine(resources, m_request);
    if (m_app.got_subcommand("align")) return align(resources, m_request, m_align);
    run(resources, m_request);
  }

 private:
  void require_no_surplus() const {
    const std::vector<CLI::App*> given = m_app.get_subcommands();
    const std::string unexpected = unexpected_arguments(
        m_app, given.empty() ? std::vector<std::string>() : m_files.surplus(*given.front()));
    if (!unexpected.empty()) throw UsageError(unexpected + " (see --help)");
  }

  void add_json(CLI::App& command) { command.add_flag("--json", m_request.as_json, "Print one JSON object"); }

  void add_resources(CLI::App& command) {
    job::Params params;
    params.count("threads", m_threads, "How many read, unpack, pack and write (default: one for each core)");
    params.flag("explain", m_request.explain, explain_help);
    add_params(command, params);
    add_size(command, "memory", m_memory,
             "The most working memory of each process, such as 256M or 4G (default: half of what is free)");
  }

  void add_output(CLI::App& command) {
    m_files.add_output(command);
    job::Params params;
    const job::Choices<io::Compression> codecs{{"deflate", io::Compression::deflate},
                                               {"zstd", io::Compression::zstd}};
    params.choice("compress", m_request.compression, codecs, "Pack a TIFF or HDF5 output");
    add_params(command, params);
  }

  void add_shifts(CLI::App& command) {
    const auto parse_path = [](const std::string& given) {
      return given.empty() ? std::nullopt : std::optional<Path>(given);
    };
    job::Params params;
    params.parsed("shifts", m_request.shifts, parse_path, "FILE", "a file",
                  "Also write each frame's shift, quality and angle, as CSV; - is standard output");
    add_params(command, params);
  }

  void add_info() {
    CLI::App& info =
        *m_app.add_subcommand("info", "Print a file's format, shape and type, and list its images");
    FileArguments::add_inputs(info);
    add_json(info);
    add_read_options(info, m_request.files.options);
    info.footer("Example:\n  kopix info raw.tif --json");
  }

  /// Gives a command a step's params. Each use of the command then adds to the request's steps.
  void declare_step(CLI::App& command, const job::Params& params, const char* name,
                    const job::TakeSteps& take) {
    add_params(command, params, [this](const Path& path) { return m_request.files.opener_for(path); });
    command.callback([this, &command, name, params, take] {
      try {
        for (const auto& step : take(given_of(command, params))) m_request.steps.push_back({name, step});
      } catch (const Error& error) {
        throw CLI::ValidationError(name, std::string(error.reason()));
      }
    });
  }

  void add_run() {
    CLI::App& run = *m_app.add_subcommand("run", "Pass every frame through the steps, in the order given");
    // Lifts the limit of one that it inherits.
    run.require_subcommand(0, 0);
    FileArguments::add_inputs(run);
    add_output(run);
    add_read_options(run, m_request.files.options);
    add_resources(run);
    for (const job::StepKind& kind : job::step_kinds()) {
      const job::About& about = kind.about;
      CLI::App& step = *run.add_subcommand(about.name, about.summary)->group("Steps");
      step.footer(text("Example:\n  kopix run in.tif out.tif ", about.name, ' ', about.example));
      // Its callback then runs after each use, so steps keep their order and may repeat.
      step.immediate_callback();
      job::Params params;
      const job::TakeSteps take = kind.declare(params);
      declare_step(step, params, about.name, take);
      // People add it to the end of a command that they have run before.
      step.add_flag_callback("--explain", [this] { m_request.explain = true; }, explain_help)->group("");
      add_output(step);
      for (const char* name : {"--output", "--compress"}) step.get_option(name)->group("");
    }
    run.footer(
        text("Options stand before the first step. With no step, only the format changes.\n"
             "For a step's options: kopix run STEP --help\n\nExample:\n",
             main_example));
  }

  /// For a step that is a command. `files` go before its options in the example.
  template <class Kind>
  CLI::App& add_stack_command(Kind& kind, const char* files) {
    const job::About& about = Kind::about;
    CLI::App& command = *m_app.add_subcommand(about.name, about.summary);
    command.footer(
        text("Example:\n  kopix ", about.name, ' ', files, *about.example != 0 ? " " : "", about.example));
    FileArguments::add_inputs(command);
    add_read_options(command, m_request.files.options);
    add_resources(command);
    job::Params params;
    kind.declare(params);
    declare_step(command, params, about.name, [&kind](const job::Given& given) { return kind.steps(given); });
    return command;
  }

  CLI::App m_app;
  FileArguments m_files;
  Request m_request;
  std::optional<std::int64_t> m_memory;
  std::int64_t m_threads = 0;
  job::Stats m_stats;
  job::Combine m_combine;
  job::Align m_align;
};

}  // namespace

void carry_out(const job::Ranks& ranks, io::UnfinishedFiles& unfinished, int argc, char** argv) {
  CommandLine(unfinished).carry_out(ranks, argc, argv);
}

}  // namespace kopix::cli
