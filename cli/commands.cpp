#include "commands.hpp"

#include <iostream>
#include <nlohmann/json.hpp>

#include "back_end.hpp"
#include "failure.hpp"
#include "io/formats.hpp"
#include "io/output_file.hpp"
#include "job.hpp"
#include "pipeline.hpp"
#include "reports.hpp"
#include "stacks.hpp"

namespace kopix::cli {
namespace {

void print(std::string_view lines) {
  if (!(std::cout << lines << std::flush)) throw Failure("cannot write to standard output");
}

/// A change of format needs no GPU.
void copy_frames(const Source& input, Writer& output) {
  const Contents contents = input.reader->contents();
  read_blocks(input, frames_per_block(contents.shape.frames, contents.frame_bytes()),
              [&](std::span<std::byte> pixels, std::int64_t /*first*/, std::int64_t /*frames*/) {
                output.append(pixels);
              });
}

/// Starts Kokkos for `work`, and blames the library's errors on the input.
template <class Work>
auto on_back_end(const Path& input, const Work& work) {
  const BackEnd back_end;
  try {
    return work();
  } catch (const Error& error) {
    fail(input, reason_of(error));
  }
}

Source open_real(std::string_view command, const Path& path, const ReadOptions& options) {
  Source source = open_input(path, options);
  if (is_complex(source.reader->contents().type))
    fail(path, command, " needs real pixels, but these are complex");
  return source;
}

}  // namespace

void print_info(const Path& path, const ReadOptions& options, bool as_json) {
  const Source source = open_input(path, options);
  const Contents contents = source.reader->contents();
  const std::string_view format = source.format;
  const Shape& shape = contents.shape;
  if (as_json) {
    std::cout << nlohmann::ordered_json{{"format", format},           {"frames", shape.frames},
                                        {"rows", shape.rows},         {"cols", shape.cols},
                                        {"channels", shape.channels}, {"type", name_of(contents.type)}};
  } else {
    std::cout << path.string() << ": " << format << ", " << shape.frames
              << (shape.frames == 1 ? " frame of " : " frames of ") << frame_size(shape) << ", "
              << contents.type;
  }
  print("\n");
}

void run(const Path& input, const Path& output, const ReadOptions& options, const std::vector<Step>& steps,
         bool explain) {
  const Output target(output);
  const Job job = plan_job(input, options, steps);
  const std::unique_ptr<Writer> writer = target.open(job.result());
  if (steps.empty()) {
    copy_frames(job.input, *writer);
    if (explain) print("(no steps): no kernel\n");
  } else {
    print(on_back_end(input, [&] { return run_stages(job, *writer, explain); }));
  }
  writer->finish();
}

void print_statistics(const Path& input, const ReadOptions& options, const std::optional<Path>& mask,
                      bool as_json) {
  const Source source = open_real("stats", input, options);
  const std::optional<Calibration> bad_pixels =
      mask ? std::optional(open_mask(*mask, source, options)) : std::nullopt;
  const StackStatistics found = on_back_end(input, [&] { return statistics_of(source, bad_pixels); });
  print((as_json ? statistics_json : statistics_table)(found, source.reader->contents()));
}

void combine(const Path& input, const Path& output, const ReadOptions& options, const CombineOptions& how) {
  const Output target(output);
  const Source source = open_real("combine", input, options);
  Contents result = source.reader->contents();
  result.shape.frames = 1;
  result.has_frame_axis = false;
  if (how.method != Combination::min && how.method != Combination::max) {
    result.type = how.method == Combination::sum ? ElementType::f64 : working_type(result.type);
  }
  const std::unique_ptr<Writer> writer = target.open(result);
  on_back_end(input, [&] { combine_frames(source, how, result, *writer); });
  writer->finish();
}

void align(const Path& input, const Path& output, const ReadOptions& options, const Alignment& how,
           const std::optional<Path>& shifts) {
  const Output target(output);
  const Source source = open_real("align", input, options);
  std::vector<Path> images = source.files;
  images.push_back(target.file);
  for (const Path& image : images) {
    if (shifts && weakly_canonical(absolute(*shifts)) == weakly_canonical(absolute(image))) {
      fail<UsageError>(*shifts, "--shifts would overwrite the images; give it a name of its own");
    }
  }
  Contents result = source.reader->contents();
  result.type = working_type(result.type);
  const std::unique_ptr<Writer> writer = target.open(result);
  std::optional<OutputFile> table;
  if (shifts) table.emplace(*shifts);
  const std::vector<Shift> applied =
      on_back_end(input, [&] { return align_frames(source, how, result, *writer); });
  if (table) table->write(std::as_bytes(std::span<const char>(shifts_csv(applied))));
  writer->finish();
  if (table) table->commit();
}

}  // namespace kopix::cli
