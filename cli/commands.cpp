#include "cli/commands.hpp"

#include <chrono>
#include <future>
#include <iostream>
#include <tuple>

#include "cli/console/reports.hpp"
#include "cli/files/file_sink.hpp"
#include "cli/files/preview.hpp"
#include "cli/files/replacement.hpp"
#include "cli/process/back_end.hpp"
#include "common/failure.hpp"
#include "io/text_output.hpp"
#include "job/run.hpp"

namespace kopix::cli {
namespace {

/// Calls write(standard output) on the first rank.
template <class Write>
void print(const job::Resources& resources, const Write& write) {
  if (!resources.ranks.is_first()) return;
  write(std::cout);
  if (!std::cout.flush()) throw Failure("cannot write to standard output");
}

/// A file that is being written may have gained frames since another rank opened it.
Source as_all_ranks_see(Source input, const job::Ranks& ranks) {
  input.contents.shape.frames = ranks.least(input.contents.shape.frames);
  return input;
}

/// One command that runs a job, from the opening of its input to the account of its time.
class Execution {
 public:
  Execution(job::Resources resources, Request& request, const io::Output* target = nullptr)
      : m_resources(std::move(resources)),
        m_request(request),
        m_gpu(request.steps.empty() ? std::future<void>() : wake_gpu()),
        m_input(request.files.open_input(request.inputs)),
        m_job(job::plan_job(as_all_ranks_see(m_input, m_resources.ranks), request.steps,
                            [&](const job::Job& so_far) {
                              return target != nullptr ? steps_for_viewers(m_input, so_far, *target)
                                                       : std::vector<job::NamedStep>();
                            })) {}

  [[nodiscard]] const io::Input& input() const { return m_input; }
  [[nodiscard]] const job::Job& job() const { return m_job; }

  /// Starts Kokkos if the job needs it, and runs the job.
  void run(FileSink* output) {
    std::optional<BackEnd> back_end;
    if (!m_job.stages.empty()) {
      back_end.emplace(std::move(m_gpu));
      m_resources.memory = m_resources.memory.within(free_on_gpu());
    }
    m_start_seconds = seconds_so_far();
    if (m_request.explain) m_resources.kernels_of = kernels_of;
    try {
      const std::string explanation = job::run(m_job, m_resources, output);
      if (m_request.explain) print(m_resources, [&](std::ostream& out) { out << explanation; });
    } catch (const Failure&) {
      // A file that changed is the likelier cause of whatever went wrong.
      m_request.files.require_unchanged();
      throw;
    }
    m_request.files.require_unchanged();
  }

  void report_times() const {
    if (!m_request.explain) return;
    print(m_resources, [&](std::ostream& out) {
      write_times(out, *m_resources.workers, m_start_seconds, seconds_so_far());
    });
  }

 private:
  using Clock = std::chrono::steady_clock;

  [[nodiscard]] double seconds_so_far() const {
    return std::chrono::duration<double>(Clock::now() - m_start).count();
  }

  Clock::time_point m_start = Clock::now();
  job::Resources m_resources;
  Request& m_request;
  /// The files are opened while the GPU starts.
  std::future<void> m_gpu;
  const io::Input& m_input;
  job::Job m_job;
  double m_start_seconds = 0;
};

io::Output target_of(const job::Resources& resources, const Request& request) {
  io::Output target(request.output, request.unfinished);
  if (request.compression != io::Compression::none && !target.format->can_be_packed)
    fail<UsageError>(target.file, "--compress is for TIFF and HDF5 outputs, and this is ",
                     target.format->name);
  target.compression = request.compression;
  target.workers = resources.workers;
  return target;
}

/// What the output is to hold. Throws if it would replace a dark, or state axes that are in doubt.
Contents result_for(const io::Output& target, const job::Job& planned, const Request& request) {
  Contents result = planned.result();
  result.changes.command = request.command;
  const bool keeps_any_axes = !target.numbering && (target.format->is_array || target.format->name == "hdf5");
  if (result.doubt == Doubt::all_axes && !keeps_any_axes)
    fail_for_doubt(planned.input.path, result, "this output");
  request.files.require_images_apart(files_of(target, result));
  return result;
}

}  // namespace

void print_info(const job::Resources& resources, Request& request) {
  Info info;
  info.path = request.inputs.front();
  if (request.inputs.size() == 1)
    std::tie(info.format, info.images) = io::list_images(info.path, request.files.options);
  if (info.images.size() == 1) info.images.clear();
  try {
    const io::Input& input = request.files.open_input(request.inputs);
    info.path = input.path;
    info.format = input.format;
    info.contents = input.contents;
  } catch (const UsageError&) {
    // The list is what it takes to name one of them.
    if (info.images.empty() || !request.files.options.axes.empty()) throw;
  }
  print(resources, [&](std::ostream& out) { (request.as_json ? write_info_json : write_info)(out, info); });
}

void print_steps(const job::Resources& resources) {
  print(resources, write_declarations);
}

void run(const job::Resources& resources, Request& request) {
  const io::Output target = target_of(resources, request);
  Execution execution(resources, request, &target);
  const io::Input& input = execution.input();
  const Contents result = result_for(target, execution.job(), request);
  require_input_kept(input, target, result);
  FileSink sink(resources.ranks, target, result);
  execution.run(&sink);
  sink.finish();
  execution.report_times();
}

void print_statistics(const job::Resources& resources, Request& request, const job::Stats& step) {
  Execution execution(resources, request);
  execution.run(nullptr);
  print(resources, [&](std::ostream& out) {
    (request.as_json ? write_json : write_table)(out, *step.found, execution.input().contents);
  });
  execution.report_times();
}

void combine(const job::Resources& resources, Request& request) {
  const io::Output target = target_of(resources, request);
  Execution execution(resources, request);
  const io::Input& input = execution.input();
  const Contents result = result_for(target, execution.job(), request);
  require_apart(input, "input", files_of(target, result).front());
  if (!request.output_is_named) require_no_forgotten_output("combine", input, target);
  if (resources.ranks.is_first()) require_no_stack_replaced(input, request.files.options, target, result);
  FileSink sink(resources.ranks, target, result);
  execution.run(&sink);
  sink.finish();
  execution.report_times();
}

void align(const job::Resources& resources, Request& request, const job::Align& step) {
  const io::Output target = target_of(resources, request);
  Execution execution(resources, request);
  const io::Input& input = execution.input();
  const Contents result = result_for(target, execution.job(), request);
  require_input_kept(input, target, result);
  if (step.skip_bad && result.shape.frames > 1) {
    // What is known of evenly spaced frames would be lost with any that is left out.
    Contents thinned = result;
    thinned.shape.frames = 1;
    thinned.changes.frames.reset();
    thinned.changes.listed_frames = std::make_shared<const std::vector<std::int64_t>>(1, step.reference);
    require_input_kept(input, target, thinned);
  }
  if (!request.output_is_named) require_no_forgotten_output("align", input, target);
  std::optional<io::TextOutput> table;
  if (request.shifts && resources.ranks.is_first()) {
    require_apart(input, "input", *request.shifts);
    require_two_files(*request.shifts, target.file);
    table.emplace(*request.shifts, request.unfinished);
  }
  FileSink sink(resources.ranks, target, result);
  execution.run(&sink);
  if (table) table->write(shifts_csv(*step.matches, step.turns));
  sink.finish();
  if (table) table->commit();
  execution.report_times();
  const std::int64_t left_out = result.shape.frames - sink.contents().shape.frames;
  if (left_out > 0 && resources.ranks.is_first())
    std::cerr << text("kopix: left out ", left_out, " of ", result.shape.frames,
                      " frames, which did not match\n");
}

}  // namespace kopix::cli
