#include "commands.hpp"

#include <algorithm>
#include <future>
#include <iostream>
#include <nlohmann/json.hpp>
#include <system_error>

#include "back_end.hpp"
#include "failure.hpp"
#include "io/buffer.hpp"
#include "io/formats.hpp"
#include "io/output_file.hpp"
#include "job.hpp"
#include "pipeline.hpp"
#include "progress.hpp"
#include "reports.hpp"
#include "stacks.hpp"

namespace kopix::cli {
namespace {

/// Calls write(standard output) on the first rank.
template <class Write>
void print(const Resources& resources, const Write& write) {
  if (!resources.ranks.is_first()) return;
  write(std::cout);
  if (!std::cout.flush()) throw Failure("cannot write to standard output");
}

/// A change of format needs no GPU. It writes one block while it reads the next.
void copy_frames(const Resources& resources, const Source& input, Sink& output) {
  const std::int64_t frame_bytes = input.contents.frame_bytes();
  const Share share = resources.ranks.share_of(input.contents.shape.frames);
  const Blocks blocks =
      resources.memory.blocks(input.path, share.count, frame_bytes, [&](const Blocks& tried) {
        return (tried.overlap ? 2 : 1) * tried.frames * frame_bytes + input.contents.reader_bytes;
      });
  Buffer next(input.path, blocks.frames * frame_bytes);
  Buffer last(input.path, blocks.overlap ? blocks.frames * frame_bytes : 0);
  Progress progress(resources.ranks, share.count * frame_bytes);
  std::future<void> writing;
  share.for_each_piece(blocks.frames, [&](const Share& block) {
    const std::span<std::byte> frames = next.first(block.count * frame_bytes);
    input.read(block.first, frames);
    if (writing.valid()) writing.get();
    const auto write = [&, frames, block] {
      output.write(input.contents.element_at(block.first, 0), frames);
    };
    if (blocks.overlap) {
      writing = std::async(std::launch::async, write);
      std::swap(next, last);
    } else {
      write();
    }
    progress.advance(std::ssize(frames));
  });
  if (writing.valid()) writing.get();
}

/// Starts Kokkos for work(resources), and blames the library's errors on the input.
template <class Work>
auto on_back_end(const Resources& resources, const Path& input, const Work& work) {
  const BackEnd back_end;
  try {
    return work(Resources{resources.ranks, resources.memory.within(free_on_gpu())});
  } catch (const Error& error) {
    fail(input, reason_of(error));
  }
}

/// A command that is run again would otherwise take its own result for a frame.
void require_apart(const Source& input, const Output& output) {
  std::error_code absent;
  const auto is_output = [&](const Path& file) { return equivalent(file, output.file, absent); };
  if (input.is_pattern && std::ranges::any_of(input.files, is_output)) {
    fail<UsageError>(output.file, "the output is one of the files of ", input.path.string(),
                     "; give it a name that the pattern does not match");
  }
}

Source open_real(std::string_view command, const Input& input) {
  Source source = open_input(input.path, input.options);
  if (is_complex(source.contents.type))
    fail(input.path, command, " needs real pixels, but these are complex");
  return source;
}

}  // namespace

void print_info(const Resources& resources, const Input& input, bool as_json) {
  const Source source = open_input(input.path, input.options);
  const Contents& contents = source.contents;
  const Shape& shape = contents.shape;
  print(resources, [&](std::ostream& out) {
    if (as_json) {
      out << nlohmann::ordered_json{{"format", source.format},    {"frames", shape.frames},
                                    {"rows", shape.rows},         {"cols", shape.cols},
                                    {"channels", shape.channels}, {"type", name_of(contents.type)}};
    } else {
      out << input.path.string() << ": " << source.format << ", " << shape.frames
          << (shape.frames == 1 ? " frame of " : " frames of ") << frame_size(shape) << ", " << contents.type;
    }
    out << '\n';
  });
}

void run(const Resources& resources, const Input& input, const Path& output, const std::vector<Step>& steps,
         bool explain) {
  const Output target(output);
  const Job job = plan_job(input.path, input.options, steps);
  require_apart(job.input, target);
  for (const Stage& stage : job.stages) {
    for (const auto* calibration : {&stage.dark, &stage.flat, &stage.mask}) {
      if (*calibration) require_apart((*calibration)->source, target);
    }
  }
  Sink sink(resources.ranks, target, job.result());
  std::string explanation = "(no steps): no kernel\n";
  if (steps.empty()) {
    copy_frames(resources, job.input, sink);
  } else {
    explanation = on_back_end(resources, input.path,
                              [&](const Resources& own) { return run_stages(own, job, sink, explain); });
  }
  if (explain) print(resources, [&](std::ostream& out) { out << explanation; });
  sink.finish();
}

void print_statistics(const Resources& resources, const Input& input, const std::optional<Path>& mask,
                      bool as_json) {
  const Source source = open_real("stats", input);
  const std::optional<Calibration> bad_pixels =
      mask ? std::optional(open_mask(*mask, source, input.options)) : std::nullopt;
  const StackStatistics found = on_back_end(
      resources, input.path, [&](const Resources& own) { return statistics_of(own, source, bad_pixels); });
  print(resources,
        [&](std::ostream& out) { (as_json ? write_json : write_table)(out, found, source.contents); });
}

void combine(const Resources& resources, const Input& input, const Path& output, const CombineOptions& how) {
  const Output target(output);
  const Source source = open_real("combine", input);
  require_apart(source, target);
  Contents result = source.contents;
  result.shape.frames = 1;
  result.has_frame_axis = false;
  if (how.method != Combination::min && how.method != Combination::max) {
    result.type = how.method == Combination::sum ? ElementType::f64 : working_type(result.type);
  }
  Sink sink(resources.ranks, target, result);
  on_back_end(resources, input.path, [&](const Resources& own) { combine_frames(own, source, how, sink); });
  sink.finish();
}

void align(const Resources& resources, const Input& input, const Path& output, const Alignment& how,
           const std::optional<Path>& shifts) {
  const Output target(output);
  const Source source = open_real("align", input);
  require_apart(source, target);
  std::vector<Path> images = source.files;
  images.push_back(target.file);
  // What is wrong with a name that has no canonical form shows when the file is made.
  std::error_code ignored;
  for (const Path& image : images) {
    if (shifts && weakly_canonical(absolute(*shifts), ignored) == weakly_canonical(absolute(image))) {
      fail<UsageError>(*shifts, "--shifts would overwrite the images; give it a name of its own");
    }
  }
  Contents result = source.contents;
  result.type = working_type(result.type);
  Sink sink(resources.ranks, target, result);
  std::optional<OutputFile> table;
  if (shifts && resources.ranks.is_first()) table.emplace(*shifts);
  const std::vector<Shift> applied = on_back_end(
      resources, input.path, [&](const Resources& own) { return align_frames(own, source, how, sink); });
  if (table) table->write(std::as_bytes(std::span<const char>(shifts_csv(applied))));
  sink.finish();
  if (table) table->commit();
}

}  // namespace kopix::cli
