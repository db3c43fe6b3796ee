#include "cli/commands.hpp"

#include <iostream>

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

}  // namespace

void print_info(const job::Resources& resources, Request& request) {
  const io::Input& input = request.files.open_input(request.input);
  print(resources, [&](std::ostream& out) { (request.as_json ? write_info_json : write_info)(out, input); });
}

void print_steps(const job::Resources& resources) {
  print(resources, write_declarations);
}

void run(const job::Resources& resources, Request& request) {
  const io::Output target(request.output, request.unfinished);
  const io::Input& input = request.files.open_input(request.input);
  const job::Job planned = job::plan_job(input, request.steps);
  request.files.require_images_apart(target.file);
  require_input_kept(input, target, planned.result());
  FileSink sink(resources.ranks, target, planned.result());
  carry_out(planned, resources, request, &sink);
  sink.finish();
}

void print_statistics(const job::Resources& resources, Request& request, const job::Stats& step) {
  const io::Input& input = request.files.open_input(request.input);
  carry_out(job::plan_job(input, request.steps), resources, request, nullptr);
  print(resources, [&](std::ostream& out) {
    (request.as_json ? write_json : write_table)(out, *step.found, input.contents);
  });
}

void combine(const job::Resources& resources, Request& request) {
  const io::Output target(request.output, request.unfinished);
  const io::Input& input = request.files.open_input(request.input);
  const job::Job planned = job::plan_job(input, request.steps);
  require_apart(input, "input", target.file);
  require_no_forgotten_output("combine", input, target);
  if (resources.ranks.is_first())
    require_no_stack_replaced(input, request.files.options, target, planned.result());
  FileSink sink(resources.ranks, target, planned.result());
  carry_out(planned, resources, request, &sink);
  sink.finish();
}

void align(const job::Resources& resources, Request& request, const job::Align& step) {
  const io::Output target(request.output, request.unfinished);
  const io::Input& input = request.files.open_input(request.input);
  const job::Job planned = job::plan_job(input, request.steps);
  Contents result = planned.result();
  // The cards are the first file's, and give the sky of another frame than the reference.
  result.pixels_moved = input.is_pattern && step.reference != 0;
  require_input_kept(input, target, result);
  require_no_forgotten_output("align", input, target);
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
