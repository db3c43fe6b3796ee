#include "cli/commands.hpp"

#include <iostream>
#include <tuple>

#include "cli/back_end.hpp"
#include "cli/file_sink.hpp"
#include "cli/replacement.hpp"
#include "cli/reports.hpp"
#include "common/failure.hpp"
#include "io/file/text_output.hpp"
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

/// Starts Kokkos if the job needs it, and runs the job.
void carry_out(const job::Job& planned, job::Resources resources, const Request& request, FileSink* output) {
  std::optional<BackEnd> back_end;
  if (!planned.stages.empty()) {
    back_end.emplace();
    resources.memory = resources.memory.within(free_on_gpu());
  }
  if (request.explain) resources.kernels_of = kernels_of;
  try {
    const std::string explanation = job::run(planned, resources, output);
    if (request.explain) print(resources, [&](std::ostream& out) { out << explanation; });
  } catch (const Failure&) {
    // A file that changed is the likelier cause of whatever went wrong.
    request.files.require_unchanged();
    throw;
  }
  request.files.require_unchanged();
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
  const io::Output target(request.output, request.unfinished);
  const io::Input& input = request.files.open_input(request.inputs);
  const job::Job planned = job::plan_job(input, request.steps);
  const Contents result = result_for(target, planned, request);
  require_input_kept(input, target, result);
  FileSink sink(resources.ranks, target, result);
  carry_out(planned, resources, request, &sink);
  sink.finish();
}

void print_statistics(const job::Resources& resources, Request& request, const job::Stats& step) {
  const io::Input& input = request.files.open_input(request.inputs);
  carry_out(job::plan_job(input, request.steps), resources, request, nullptr);
  print(resources, [&](std::ostream& out) {
    (request.as_json ? write_json : write_table)(out, *step.found, input.contents);
  });
}

void combine(const job::Resources& resources, Request& request) {
  const io::Output target(request.output, request.unfinished);
  const io::Input& input = request.files.open_input(request.inputs);
  const job::Job planned = job::plan_job(input, request.steps);
  const Contents result = result_for(target, planned, request);
  require_apart(input, "input", files_of(target, result).front());
  if (!request.output_is_named) require_no_forgotten_output("combine", input, target);
  if (resources.ranks.is_first()) require_no_stack_replaced(input, request.files.options, target, result);
  FileSink sink(resources.ranks, target, result);
  carry_out(planned, resources, request, &sink);
  sink.finish();
}

void align(const job::Resources& resources, Request& request, const job::Align& step) {
  const io::Output target(request.output, request.unfinished);
  const io::Input& input = request.files.open_input(request.inputs);
  const job::Job planned = job::plan_job(input, request.steps);
  const Contents result = result_for(target, planned, request);
  require_input_kept(input, target, result);
  if (!request.output_is_named) require_no_forgotten_output("align", input, target);
  std::optional<io::TextOutput> table;
  if (request.shifts && resources.ranks.is_first()) {
    require_apart(input, "input", *request.shifts);
    require_two_files(*request.shifts, target.file);
    table.emplace(*request.shifts, request.unfinished);
  }
  FileSink sink(resources.ranks, target, result);
  carry_out(planned, resources, request, &sink);
  if (table) table->write(shifts_csv(*step.matches));
  sink.finish();
  if (table) table->commit();
  const std::int64_t left_out = result.shape.frames - sink.contents().shape.frames;
  if (left_out > 0 && resources.ranks.is_first())
    std::cerr << text("kopix: left out ", left_out, " of ", result.shape.frames,
                      " frames, which did not match\n");
}

}  // namespace kopix::cli
