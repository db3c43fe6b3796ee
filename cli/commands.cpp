#include "commands.hpp"

#include <algorithm>
#include <cmath>
#include <future>
#include <iostream>
#include <nlohmann/json.hpp>

#include "back_end.hpp"
#include "io/failure.hpp"
#include "io/file/buffer.hpp"
#include "io/file/text_output.hpp"
#include "io/formats.hpp"
#include "io/selection.hpp"
#include "job/job.hpp"
#include "job/pipeline.hpp"
#include "job/progress.hpp"
#include "job/stack/stacks.hpp"
#include "replacement.hpp"
#include "reports.hpp"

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
  const IndexRange share = resources.ranks.share_of(input.contents.shape.frames);
  const Blocks blocks =
      resources.memory.blocks(input.path, share.count, frame_bytes, [&](const Blocks& tried) {
        return (tried.overlap ? 2 : 1) * tried.frames * frame_bytes + input.contents.reader_bytes;
      });
  Buffer next(input.path, blocks.frames * frame_bytes);
  Buffer last(input.path, blocks.overlap ? blocks.frames * frame_bytes : 0);
  Progress progress(resources, share.count * frame_bytes);
  std::future<void> writing;
  share.for_each_piece(blocks.frames, [&](const IndexRange& block) {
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
    return work(Resources{resources.ranks, resources.memory.within(free_on_gpu()), resources.watch});
  } catch (const Error& error) {
    fail(input, reason_of(error));
  }
}

Source open_real(std::string_view command, const Input& input) {
  Source source = open_input(input.path, input.options);
  if (is_complex(source.contents.type))
    fail(input.path, command, " needs real pixels, but these are complex");
  require_alpha_last(input.path, source.contents);
  return source;
}

/// The frames that did not match the reference. Throws unless they may be left out, and others remain.
std::vector<std::int64_t> unmatched_frames(const Source& input, std::span<const FrameMatch> matches,
                                           const Alignment& how) {
  constexpr std::size_t most_named = 5;
  std::vector<std::int64_t> frames;
  std::string named;
  for (std::int64_t frame = 0; frame < std::ssize(matches); ++frame) {
    if (frame == how.reference || matches[frame].quality >= how.registration.min_quality) continue;
    if (frames.size() < most_named)
      named += text(frames.empty() ? "frame " : ", frame ", frame, " (quality ", matches[frame].quality, ')');
    frames.push_back(frame);
  }
  const bool none_matched = frames.size() + 1 == matches.size();
  if (frames.empty() || (how.skip_bad && !none_matched)) return frames;
  fail(input.path, named,
       frames.size() > most_named ? text(" and ", frames.size() - most_named, " more") : "",
       " did not match the reference; ",
       none_matched ? "no frame did, so try another --reference" : "leave such frames out with --skip-bad",
       ", or lower --min-quality from ", how.registration.min_quality);
}

/// Applies the shifts of the frames that have one, and leaves out the others.
void shift_matched(const Resources& resources, Source input, std::span<const FrameMatch> matches,
                   const ShiftOptions& options, Sink& output) {
  std::vector<std::int64_t> frames;
  std::vector<Shift> shifts;
  for (std::int64_t frame = 0; frame < std::ssize(matches); ++frame) {
    if (std::isnan(matches[frame].shift.row)) continue;
    frames.push_back(frame);
    shifts.push_back(matches[frame].shift);
  }
  input.contents.shape.frames = std::ssize(frames);
  input.reader = read_selection(input.reader, std::move(frames));
  shift_frames(resources, input, shifts, options, output);
}

}  // namespace

void print_info(const Resources& resources, const Input& input, bool as_json) {
  const Source source = open_input(input.path, input.options);
  const Contents& contents = source.contents;
  const Shape& shape = contents.shape;
  print(resources, [&](std::ostream& out) {
    if (as_json) {
      out << nlohmann::ordered_json{{"format", source.format->name},
                                    {"frames", shape.frames},
                                    {"rows", shape.rows},
                                    {"cols", shape.cols},
                                    {"channels", shape.channels},
                                    {"type", name_of(contents.type)}};
    } else {
      out << input.path.string() << ": " << source.format->name << ", " << shape.frames
          << (shape.frames == 1 ? " frame of " : " frames of ") << frame_size(shape)
          << (contents.alpha ? " with alpha, " : ", ") << contents.type;
    }
    out << '\n';
  });
}

void run(const Resources& resources, const Input& input, const Path& output,
         const std::vector<NamedStep>& steps, bool explain) {
  const Output target(output);
  const Job job = plan_job(input.path, input.options, steps);
  for (const Calibration* file : job.calibrations()) require_apart(file->source, file->role, target.file);
  require_input_kept(job.input, target, job.result());
  Sink sink(resources.ranks, target, job.result());
  std::string explanation = "(no steps): no kernel\n";
  if (steps.empty()) {
    copy_frames(resources, job.input, sink);
  } else {
    explanation = on_back_end(resources, input.path, [&](const Resources& own) {
      return run_stages(own, job, sink, explain ? kernels_of : nullptr);
    });
  }
  if (explain) print(resources, [&](std::ostream& out) { out << explanation; });
  job.input.require_unchanged();
  for (const Calibration* file : job.calibrations()) file->source.require_unchanged();
  sink.finish();
}

void print_statistics(const Resources& resources, const Input& input, const std::optional<Path>& mask,
                      bool as_json) {
  const Source source = open_real("stats", input);
  const std::optional<Calibration> bad_pixels =
      mask ? std::optional(StepInput(source, input.options).open_mask(*mask)) : std::nullopt;
  const StackStatistics found = on_back_end(
      resources, input.path, [&](const Resources& own) { return statistics_of(own, source, bad_pixels); });
  source.require_unchanged();
  if (bad_pixels) bad_pixels->source.require_unchanged();
  print(resources,
        [&](std::ostream& out) { (as_json ? write_json : write_table)(out, found, source.contents); });
}

void combine(const Resources& resources, const Input& input, const Path& output, const CombineOptions& how) {
  const Output target(output);
  const Source source = open_real("combine", input);
  require_apart(source, "input", target.file);
  require_no_forgotten_output("combine", source, target);
  Contents result = source.contents;
  result.shape.frames = 1;
  result.has_frame_axis = false;
  if (how.method != Combination::min && how.method != Combination::max) {
    result.type = how.method == Combination::sum ? ElementType::f64 : working_type(result.type);
  }
  if (resources.ranks.is_first()) require_no_stack_replaced(source, input.options, target, result);
  Sink sink(resources.ranks, target, result);
  on_back_end(resources, input.path, [&](const Resources& own) { combine_frames(own, source, how, sink); });
  source.require_unchanged();
  sink.finish();
}

void align(const Resources& resources, const Input& input, const Path& output, const Alignment& how,
           const std::optional<Path>& shifts) {
  const Output target(output);
  const Source source = open_real("align", input);
  Contents result = source.contents;
  result.type = working_type(result.type);
  // The cards are the first file's, and give the sky of another frame than the reference.
  result.pixels_moved = source.is_pattern && how.reference != 0;
  if (how.reference >= result.shape.frames) {
    fail<UsageError>(input.path, "--reference is ", how.reference, ", but the frames are 0 to ",
                     result.shape.frames - 1);
  }
  require_input_kept(source, target, result);
  require_no_forgotten_output("align", source, target);
  std::optional<TextOutput> table;
  if (shifts && resources.ranks.is_first()) {
    require_apart(source, "input", *shifts);
    require_two_files(*shifts, target.file);
    table.emplace(*shifts);
  }
  // With --skip-bad this only shows early whether the output can be written, since its frames are not yet
  // known.
  std::optional<Sink> sink(std::in_place, resources.ranks, target, result);
  std::vector<FrameMatch> matches;
  on_back_end(resources, input.path, [&](const Resources& own) {
    matches = match_frames(own, source, how, how.skip_bad ? nullptr : &*sink);
    source.require_unchanged();
    for (const std::int64_t frame : unmatched_frames(source, matches, how)) {
      matches[frame].shift = {NAN, NAN};
      --result.shape.frames;
    }
    if (!how.skip_bad) return;
    shift_matched(own, source, matches, how.shift, sink.emplace(own.ranks, target, result));
  });
  if (table) table->write(shifts_csv(matches));
  source.require_unchanged();
  sink->finish();
  if (table) table->commit();
  if (const std::int64_t left_out = source.contents.shape.frames - result.shape.frames;
      left_out > 0 && resources.ranks.is_first()) {
    std::cerr << text("kopix: left out ", left_out, " of ", source.contents.shape.frames,
                      " frames, which did not match\n");
  }
}

}  // namespace kopix::cli
