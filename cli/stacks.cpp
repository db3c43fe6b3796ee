#include "stacks.hpp"

#include <kopix/registration.hpp>
#include <kopix/resample.hpp>
#include <kopix/statistics.hpp>

#include "blocks.hpp"
#include "calibration.hpp"

namespace kopix::cli {
namespace {

/// A value for each frame of a block, on the device and on its way to the host.
template <class Value>
class PerFrame {
 public:
  explicit PerFrame(const Blocks& blocks) : m_values("values of the frames", blocks.frames) {}

  static std::int64_t bytes(const Blocks& blocks) { return 2 * blocks.frames * std::int64_t{sizeof(Value)}; }

  [[nodiscard]] auto of(const Frames& frames) const {
    return Kokkos::subview(m_values, std::pair(std::int64_t{0}, frames.frames()));
  }

 private:
  Kokkos::View<Value*> m_values;
};

RegistrationPlan<Exec> plan_against_first_frame(const Exec& exec, const Source& input, const Blocks& blocks,
                                                const RegistrationOptions& options) {
  const Image<void> reference("first frame", input.contents.type, with_frames(input.contents.shape, 1));
  const Buffer pixels(input.path, input.contents.frame_bytes());
  input.read(0, pixels.all());
  upload(exec, host_view(pixels, reference.type(), reference.shape()), reference);
  return {exec, reference, blocks.frames, options};
}

}  // namespace

StackStatistics statistics_of(const Resources& resources, const Source& input,
                              const std::optional<Calibration>& mask) {
  const Exec exec;
  const Contents& contents = input.contents;
  const Share share = resources.ranks.share_of(contents.shape.frames);
  const Blocks blocks =
      resources.memory.blocks(input.path, share.count, contents.frame_bytes(), [&](const Blocks& tried) {
        const auto plan_bytes =
            StatisticsPlan<Exec>::workspace_bytes(with_frames(contents.shape, tried.frames));
        Footprint footprint{
            .kept = static_cast<std::int64_t>(plan_bytes) + PerFrame<Statistics>::bytes(tried),
            .passing = stream_bytes(tried, contents)};
        if (mask) footprint += mask_footprint(*mask);
        return footprint.peak();
      });
  const Image<std::uint8_t> left_out = load_mask(exec, mask, contents.shape);
  const StatisticsPlan<Exec> plan(exec, with_frames(contents.shape, blocks.frames));
  const PerFrame<Statistics> found(blocks);
  const Kokkos::View<Statistics> block_total("total of a block");
  StackStatistics all;
  all.frames.reserve(resources.ranks.is_first() ? contents.shape.frames : share.count);
  stream_share(exec, resources.ranks, input, blocks,
               [&](const Frames& frames, const Frames& /*result*/, std::int64_t first) {
                 if (mask) {
                   statistics(exec, masked(frames, left_out), found.of(frames), block_total, plan);
                 } else {
                   statistics(exec, frames, found.of(frames), block_total, plan);
                 }
                 for (const Statistics& frame : detail::values_on_host(exec, found.of(frames)))
                   all.frames.push_back(merge({}, frame, {.frame = first}));
               });
  resources.ranks.gather(all.frames);
  // Frame by frame, so that the total depends on neither the blocks nor the ranks.
  for (const Statistics& frame : all.frames) all.total = merge(all.total, frame);
  return all;
}

std::vector<Shift> align_frames(const Resources& resources, const Source& input, const Alignment& options,
                                Sink& output) {
  const Exec exec;
  const Contents& contents = input.contents;
  const Blocks blocks = resources.memory.blocks(
      input.path, resources.ranks.share_of(contents.shape.frames).count,
      contents.frame_bytes() + output.contents().frame_bytes(), [&](const Blocks& tried) {
        return static_cast<std::int64_t>(
                   RegistrationPlan<Exec>::workspace_bytes(contents.shape, tried.frames)) +
               PerFrame<Shift>::bytes(tried) + stream_bytes(tried, contents, output.contents());
      });
  const RegistrationPlan<Exec> plan = plan_against_first_frame(exec, input, blocks, options.registration);
  const PerFrame<Shift> shifts(blocks);
  std::vector<Shift> applied;
  const auto align_block = [&](const Frames& frames, const Frames& result, std::int64_t /*first*/) {
    find_shifts(exec, frames, shifts.of(frames), plan);
    shift(exec, frames, shifts.of(frames), result, options.shift);
    for (const Shift& each : detail::values_on_host(exec, shifts.of(frames))) applied.push_back(each);
  };
  stream_share(exec, resources.ranks, input, blocks, align_block, &output);
  resources.ranks.gather(applied);
  return applied;
}

}  // namespace kopix::cli
