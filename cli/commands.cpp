#include "commands.hpp"

#include <algorithm>
#include <iostream>
#include <nlohmann/json.hpp>

#include "back_end.hpp"
#include "failure.hpp"
#include "io/buffer.hpp"
#include "io/formats.hpp"
#include "job.hpp"
#include "pipeline.hpp"

namespace kopix::cli {
namespace {

void print(std::string_view lines) {
  if (!(std::cout << lines << std::flush)) throw Failure("cannot write to standard output");
}

/// A change of format needs no GPU.
void copy_frames(const Source& input, Writer& output) {
  const Contents contents = input.reader->contents();
  const std::int64_t block = frames_per_block(contents.shape.frames, contents.frame_bytes());
  const Buffer buffer(input.path, block * contents.frame_bytes());
  for (std::int64_t first = 0; first < contents.shape.frames; first += block) {
    const auto frames = buffer.first(std::min(block, contents.shape.frames - first) * contents.frame_bytes());
    input.reader->read(first, frames);
    output.append(frames);
  }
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
  const Format& format = output_format(output);
  const Job job = plan_job(input, options, steps);
  const std::unique_ptr<Writer> writer = format.write(output, job.result());
  if (steps.empty()) {
    copy_frames(job.input, *writer);
    if (explain) print("(no steps): no kernel\n");
  } else {
    const BackEnd back_end;
    try {
      print(run_stages(job, *writer, explain));
    } catch (const Error& error) {
      fail(input, reason_of(error));
    }
  }
  writer->finish();
}

}  // namespace kopix::cli
