#include "stacks.hpp"

#include <kopix/combine.hpp>
#include <kopix/registration.hpp>
#include <kopix/resample.hpp>
#include <kopix/statistics.hpp>

#include "blocks.hpp"

namespace kopix::cli {

StackStatistics statistics_of(const Source& input, const std::optional<Calibration>& mask) {
  const Exec exec;
  const Contents contents = input.reader->contents();
  const Image<std::uint8_t> left_out = load_mask(exec, mask, contents.shape);
  StackStatistics all;
  const std::int64_t block =
      frames_per_block(contents.shape.frames, contents.frame_bytes() + 2 * std::int64_t{sizeof(Statistics)});
  for_each_block(exec, input, block, [&](const Frames& frames, std::int64_t first) {
    const StackStatistics found =
        mask ? statistics(exec, masked(frames, left_out)) : statistics(exec, frames);
    // Frame by frame, so that the total does not depend on the blocks.
    for (const Statistics& frame : found.frames) {
      all.frames.push_back(merge({}, frame, {.frame = first}));
      all.total = merge(all.total, all.frames.back());
    }
  });
  return all;
}

void combine_frames(const Source& input, const CombineOptions& options, const Contents& result,
                    Writer& output) {
  const Exec exec;
  const Contents contents = input.reader->contents();
  const Image<void> stack(input.path.string(), contents.type, contents.shape);
  const Image<void> combined("combined frame", result.type, result.shape);
  read_blocks(input, frames_per_block(contents.shape.frames, contents.frame_bytes()),
              [&](std::span<std::byte> pixels, std::int64_t first, std::int64_t count) {
                const Frames frames = stack.frame_range(first, count);
                upload(exec, host_view(pixels, frames), frames);
                exec.fence("kopix::cli::block");
              });
  combine(exec, stack, combined, options);
  write_block(exec, combined, Buffer(input.path, result.frame_bytes()), output);
}

std::vector<Shift> align_frames(const Source& input, const Alignment& options, const Contents& result,
                                Writer& output) {
  const Exec exec;
  const Contents contents = input.reader->contents();
  const auto plan_bytes = static_cast<std::int64_t>(
      3 * sizeof(Statistics) + 2 * sizeof(float) * contents.shape.rows * contents.shape.cols);
  const std::int64_t block =
      frames_per_block(contents.shape.frames, contents.frame_bytes() + result.frame_bytes() + plan_bytes);
  const Image<void> aligned("aligned frames", result.type, with_frames(result.shape, block));
  const Buffer on_host(input.path, block * result.frame_bytes());
  const Kokkos::View<Shift*> shifts("shifts", contents.shape.frames);
  std::optional<RegistrationPlan<Exec>> plan;
  for_each_block(exec, input, block, [&](const Frames& frames, std::int64_t first) {
    if (!plan) plan.emplace(exec, frames.frame(0), block, options.registration);
    const auto of_block = Kokkos::subview(shifts, std::pair(first, first + frames.frames()));
    const Frames shifted = aligned.frame_range(0, frames.frames());
    find_shifts(exec, frames, of_block, *plan);
    shift(exec, frames, of_block, shifted, options.shift);
    write_block(exec, shifted, on_host, output);
  });
  return detail::values_on_host(exec, shifts);
}

}  // namespace kopix::cli
