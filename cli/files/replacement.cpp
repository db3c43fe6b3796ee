#include "cli/files/replacement.hpp"

#include <string>
#include <system_error>

#include "common/failure.hpp"
#include "io/file/output_file.hpp"
#include "io/metadata_of_result.hpp"

namespace kopix::cli {
namespace {

constexpr std::string_view way_on = "; choose another name, or remove it first";
constexpr std::string_view quoting = ". A pattern of names needs quotes, and the output's name after it";

bool holds_anything(const Path& file) {
  std::error_code absent;
  return is_regular_file(file, absent) && file_size(file) > 0;
}

/// A raw file does not say. It passes for an earlier result if it has that size, unless the input has it too.
bool could_be_raw_stack(const io::Input& input, const Path& file, const Contents& result) {
  const auto size = static_cast<std::int64_t>(file_size(file));
  const bool is_like_result =
      size == result.frame_bytes() && size != input.contents.shape.frames * input.contents.frame_bytes();
  return size > input.contents.frame_bytes() && !is_like_result;
}

}  // namespace

std::vector<Path> files_of(const io::Output& output, const Contents& result) {
  if (!output.numbering) return {output.file};
  std::vector<Path> files(result.shape.frames);
  for (std::int64_t frame = 0; frame < result.shape.frames; ++frame)
    files[frame] = output.numbering->name_of(frame);
  return files;
}

void require_apart(const io::Input& source, std::string_view role, const Path& output) {
  if (!source.stamps->contains(output)) return;
  if (source.is_series) {
    fail<UsageError>(output, "the output is one of the files of ", source.path.string(),
                     "; give it a name that is not among them, and that no pattern matches");
  }
  fail<UsageError>(output, "the output would overwrite the pixels of the ", role, ", ", source.path.string(),
                   "; choose another name");
}

void require_two_files(const Path& output, const Path& other) {
  // What is wrong with a name that has no canonical form shows when the file is made.
  std::error_code ignored;
  const auto place_of = [&](const Path& name) {
    return weakly_canonical(absolute(io::target_of(name)), ignored);
  };
  if (io::FileStamp(output).is_same_file(io::FileStamp(other)) || place_of(output) == place_of(other)) {
    fail<UsageError>(output, "it would overwrite the other output, ", other.string(),
                     "; give it a name of its own");
  }
}

void require_input_kept(const io::Input& input, const io::Output& output, const Contents& result) {
  // A command that is run again would take its own result for one of a pattern's frames.
  if (input.is_series || output.numbering ||
      !input.stamps->first().is_same_file(io::FileStamp(output.file))) {
    for (const Path& file : files_of(output, result)) require_apart(input, "input", file);
    return;
  }
  if (input.contents.is_growing)
    fail(output.file, "the output would overwrite the input, which is still being written");
  const io::Format& format = *input.format;
  if (&format != output.format && !format.is_array) {
    fail<UsageError>(output.file, "the output would overwrite the input, which is a ", format.name,
                     " file, with another format; choose another name");
  }
  if (format.lost_by_rewriting == nullptr) return;
  if (const std::string lost = format.lost_by_rewriting(output.file, io::with_metadata_of_result(result));
      !lost.empty()) {
    fail(output.file, "the output would overwrite the input, and lose its ", lost, "; choose another name");
  }
}

void require_no_forgotten_output(std::string_view command, const io::Input& input, const io::Output& output) {
  if (input.contents.shape.frames > 1 || !holds_anything(output.file)) return;
  fail<UsageError>(output.file, command, " does not replace a file when its input, ", input.path.string(),
                   ", is one frame", quoting);
}

void require_no_stack_replaced(const io::Input& input, const io::ReadOptions& options,
                               const io::Output& output, const Contents& result) {
  const Path file = files_of(output, result).front();
  if (!holds_anything(file)) return;
  const io::Format* const format = io::format_by_contents(file);
  const bool is_raw = output.format->name == "raw";
  if (is_raw && could_be_raw_stack(input, file, result)) {
    fail<UsageError>(file, "combine does not replace a stack, which this could be by its size", way_on,
                     quoting);
  }
  if (format == nullptr || is_raw) return;
  std::int64_t frames = 0;
  try {
    const io::ReadOptions like_result{.axes = options.axes, .like = result};
    frames = io::input_format(file, like_result).read(file, like_result)->contents().shape.frames;
  } catch (const std::runtime_error&) {
    fail<UsageError>(file, "combine does not replace a stack, and cannot tell whether this is one", way_on);
  }
  if (frames > 1)
    fail<UsageError>(file, "combine does not replace a stack, and this has ", frames, " frames", way_on,
                     quoting);
}

}  // namespace kopix::cli
