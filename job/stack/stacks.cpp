#include "job/stack/stacks.hpp"

#include <kopix/registration.hpp>
#include <kopix/resample.hpp>
#include <kopix/statistics.hpp>

#include "job/blocks.hpp"
#include "job/calibration.hpp"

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

Frames without_alpha(const Frames& frames, const Contents& contents) {
  return frames.channel_range(0, contents.data_shape().channels);
}

RegistrationPlan<Exec> plan_against_reference(const Exec& exec, const Source& input, const Blocks& blocks,
                                              const Alignment& options) {
  const Image<void> reference("reference frame", input.contents.type, with_frames(input.contents.shape, 1));
  const Buffer pixels(input.path, input.contents.frame_bytes());
  input.read(options.reference, pixels.all());
  upload(exec, host_view(pixels, reference.type(), reference.shape()), reference);
  // The command judges the qualities itself.
  return {exec,
          without_alpha(reference, input.contents),
          blocks.frames,
          {.rounds = options.registration.rounds, .min_quality = 0}};
}

}  // namespace

StackStatistics statistics_of(const Resources& resources, const Source& input,
                              const std::optional<Calibration>& mask) {
  const Exec exec;
  const Contents& contents = input.contents;
  const IndexRange share = resources.ranks.share_of(contents.shape.frames);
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
  const StatisticsPlan<Exec> plan(exec, with_frames(contents.data_shape(), blocks.frames));
  const PerFrame<Statistics> found(blocks);
  const Kokkos::View<Statistics> block_total("total of a block");
  StackStatistics all;
  all.frames.reserve(resources.ranks.is_first() ? contents.shape.frames : share.count);
  stream_share(exec, resources, input, blocks,
               [&](const Frames& block, const Frames& /*result*/, std::int64_t first) {
                 const Frames frames = without_alpha(block, contents);
                 if (mask) {
                   statistics(exec, masked(frames, left_out), found.of(frames), block_total, plan);
                 } else {
                   statistics(exec, frames, found.of(frames), block_total, plan);
                 }
                 for (const Statistics& frame : values_on_host(exec, found.of(frames)))
                   all.frames.push_back(merge({}, frame, {.frame = first}));
               });
  resources.ranks.gather(all.frames);
  // Frame by frame, so that the total depends on neither the blocks nor the ranks.
  for (const Statistics& frame : all.frames) all.total = merge(all.total, frame);
  return all;
}

std::vector<FrameMatch> match_frames(const Resources& resources, const Source& input,
                                     const Alignment& options, Sink* output) {
  const Exec exec;
  const Contents& contents = input.contents;
  const Contents result = output != nullptr ? output->contents() : Contents();
  const Blocks blocks =
      resources.memory.blocks(input.path, resources.ranks.share_of(contents.shape.frames).count,
                              contents.frame_bytes() + result.frame_bytes(), [&](const Blocks& tried) {
                                return static_cast<std::int64_t>(RegistrationPlan<Exec>::workspace_bytes(
                                           contents.shape, tried.frames)) +
                                       PerFrame<Shift>::bytes(tried) + PerFrame<double>::bytes(tried) +
                                       stream_bytes(tried, contents, result);
                              });
  const RegistrationPlan<Exec> plan = plan_against_reference(exec, input, blocks, options);
  const PerFrame<Shift> shifts(blocks);
  const PerFrame<double> qualities(blocks);
  std::vector<FrameMatch> matches;
  const auto match_block = [&](const Frames& frames, const Frames& aligned, std::int64_t /*first*/) {
    find_shifts(exec, without_alpha(frames, contents), shifts.of(frames), qualities.of(frames), plan);
    if (output != nullptr) shift(exec, frames, shifts.of(frames), aligned, options.shift);
    const std::vector<Shift> found = values_on_host(exec, shifts.of(frames));
    const std::vector<double> how_well = values_on_host(exec, qualities.of(frames));
    for (std::size_t frame = 0; frame < found.size(); ++frame)
      matches.push_back({found[frame], how_well[frame]});
  };
  stream_share(exec, resources, input, blocks, match_block, output);
  resources.ranks.gather(matches);
  matches.resize(contents.shape.frames);
  resources.ranks.broadcast(std::span(matches));
  return matches;
}

void shift_frames(const Resources& resources, const Source& input, std::span<const Shift> shifts,
                  const ShiftOptions& options, Sink& output) {
  const Exec exec;
  const Contents& contents = input.contents;
  const Blocks blocks = resources.memory.blocks(
      input.path, resources.ranks.share_of(contents.shape.frames).count,
      contents.frame_bytes() + output.contents().frame_bytes(), [&](const Blocks& tried) {
        return PerFrame<Shift>::bytes(tried) + stream_bytes(tried, contents, output.contents());
      });
  const PerFrame<Shift> of_block(blocks);
  const auto shift_block = [&](const Frames& frames, const Frames& aligned, std::int64_t first) {
    Kokkos::deep_copy(exec, of_block.of(frames),
                      Kokkos::View<const Shift*, Kokkos::HostSpace>(&shifts[first], frames.frames()));
    shift(exec, frames, of_block.of(frames), aligned, options);
  };
  stream_share(exec, resources, input, blocks, shift_block, &output);
}

}  // namespace kopix::cli
