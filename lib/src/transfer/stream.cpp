#include <kopix/stream.hpp>

#include <algorithm>
#include <future>
#include <numeric>
#include <string_view>

#include <kopix/detail/plan/checks.hpp>
#include <kopix/detail/plan/integers.hpp>

#include "backend/dispatch.hpp"
#include "engine/reduce/sweep_plan.hpp"

namespace kopix {
namespace detail {
namespace {

constexpr std::string_view stream_name = "stream";

/// While a stage fills one buffer, the next stage empties the other.
int slots_for(bool overlap) {
  return overlap ? 2 : 1;
}

std::size_t gapless_bytes(const BlockFormat& block) {
  return static_cast<std::size_t>(block.shape.elements() * size_of(block.type));
}

/// Reductions add in aligned packs, so the last bits of a sum would depend on a frame's place in its block
/// unless all frames are aligned alike. This adds rows to make them so, which only rows of up to 8 bytes
/// need.
Shape with_spare_rows(const BlockFormat& block) {
  Shape shape = block.shape;
  const std::int64_t pitch =
      padded_strides(block.type, shape, Channels::interleaved).row * size_of(block.type);
  shape.rows = round_up(shape.rows, run_alignment / std::gcd(pitch, run_alignment));
  return shape;
}

const StreamOptions& checked_blocks(const StreamOptions& options) {
  const Shape& input = options.input.shape;
  const Shape& output = options.output.shape;
  if (input.empty()) fail("StreamPlan", "an input block of ", input, " holds no pixels");
  if (!output.empty() && output.frames != input.frames)
    fail("StreamPlan", "an input block has ", input.frames, " frames, but an output block ", output.frames);
  return options;
}

void check_stack(std::string_view name, const Region& stack, std::int64_t frames, BlockFormat planned) {
  planned.shape.frames = frames;
  if (stack.type != planned.type || stack.shape() != planned.shape) {
    fail(stream_name, name, " is ", stack.shape(), " of ", stack.type, ", but the plan needs ", planned.shape,
         " of ", planned.type, " (frames x rows x columns x channels)");
  }
}

/// A host has no copy engines, and dividing its threads would slow the kernels.
template <class Exec>
Exec instance_beside(const Exec& exec) {
  if constexpr (runs_on_host<Exec>) {
    return exec;
  } else {
    return Kokkos::Experimental::partition_space(exec, std::vector{1}).front();
  }
}

using Stage = std::function<void(std::int64_t block)>;

struct Stages {
  Stage read;
  Stage upload;
  Stage work;
  Stage download;
  Stage write;
  /// Waits for everything that upload, work and download have enqueued.
  std::function<void()> wait;
  std::function<void(double)> on_transfers;

  /// Calls `enqueue`, and times its transfers if anybody asks.
  void transfer(const std::function<void()>& enqueue) const {
    const Kokkos::Timer timer;
    enqueue();
    if (!on_transfers) return;
    wait();
    on_transfers(timer.seconds());
  }
};

void run_sequentially(const Stages& stages, std::int64_t blocks) {
  for (std::int64_t block = 0; block < blocks; ++block) {
    for (const Stage* stage : {&stages.read, &stages.upload, &stages.work, &stages.download, &stages.write}) {
      if (!*stage) continue;
      const auto run = [&] { (*stage)(block); };
      stage == &stages.upload || stage == &stages.download ? stages.transfer(run) : run();
      stages.wait();
    }
  }
}

/// Runs the stages in rounds, with a wait after each. In a round, every stage takes the block that the stage
/// before it took in the previous round. So only the calling thread uses Kokkos, and no execution space
/// instance has to wait for another, which Kokkos cannot express.
void run_overlapped(const Stages& stages, std::int64_t blocks) {
  constexpr std::int64_t last_stage = 4;
  const auto is_due = [blocks](const Stage& stage, std::int64_t block) {
    return stage && block >= 0 && block < blocks;
  };
  const auto start = [&](const Stage& stage, std::int64_t block) {
    return is_due(stage, block) ? std::async(std::launch::async, std::cref(stage), block)
                                : std::future<void>();
  };
  for (std::int64_t round = 0; round < blocks + last_stage; ++round) {
    std::future<void> reading = start(stages.read, round);
    std::future<void> writing = start(stages.write, round - last_stage);
    // Transfers go first, since the work may wait for its own results.
    stages.transfer([&] {
      if (is_due(stages.upload, round - 1)) stages.upload(round - 1);
      if (is_due(stages.download, round - 3)) stages.download(round - 3);
    });
    if (is_due(stages.work, round - 2)) stages.work(round - 2);
    stages.wait();
    if (writing.valid()) writing.get();
    if (reading.valid()) reading.get();
  }
}

}  // namespace
}  // namespace detail

template <class Exec>
StreamPlan<Exec>::Side::Side(const Exec& exec, const char* label, const BlockFormat& block, bool overlap)
    : transfers(overlap && !block.shape.empty() ? detail::instance_beside(exec) : exec) {
  for (int slot = 0; slot < detail::slots_for(overlap); ++slot) {
    const Image<void, typename Exec::memory_space> on_device(label, block.type,
                                                             detail::with_spare_rows(block));
    slots.push_back({detail::allocate_bytes<Kokkos::SharedHostPinnedSpace>("StreamPlan", label,
                                                                           detail::gapless_bytes(block)),
                     on_device, on_device.roi(0, 0, block.shape.rows, block.shape.cols)});
  }
}

template <class Exec>
StreamPlan<Exec>::StreamPlan(const Exec& exec, const StreamOptions& options)
    : m_options(detail::checked_blocks(options)),
      m_input(exec, "kopix::StreamPlan::input", options.input, options.overlap),
      m_output(exec, "kopix::StreamPlan::output", options.output, options.overlap) {}

template <class Exec>
std::size_t StreamPlan<Exec>::workspace_bytes(const StreamOptions& options) {
  std::size_t bytes = 0;
  for (const BlockFormat& block : {options.input, options.output}) {
    bytes += image_bytes(block.type, detail::with_spare_rows(block), Channels::interleaved) +
             detail::gapless_bytes(block);
  }
  return bytes * detail::slots_for(options.overlap);
}

template <class Exec>
void StreamPlan<Exec>::run(const Exec& exec, std::int64_t frames, const End& from, const Work& work,
                           const End& to) const {
  using namespace detail;
  const bool has_output = !m_options.output.shape.empty();
  if (frames < 0) fail(stream_name, "the number of frames is ", frames);
  if (!work) fail(stream_name, "work is empty");
  if (!from.stack && !from.stage) fail(stream_name, "read is empty");
  if (!to.stack && !to.stage && has_output) fail(stream_name, "write is empty, but the plan has an output");
  if (to.stage && !has_output) fail(stream_name, "there is a function to write, but the plan has no output");
  if (from.stack) check_stack("source", *from.stack, frames, m_options.input);
  if (from.stack && to.stack && (has_output || !to.stack->empty())) {
    check_stack("destination", *to.stack, frames, m_options.output);
    check_destination(stream_name, *to.stack);
    check_overlap(stream_name, "source", *from.stack, *to.stack, InPlace::allowed);
  }

  const std::int64_t length = m_options.input.shape.frames;
  const auto on_device = [&](const Side& side, std::int64_t block) {
    const Block whole = side.slots[block % side.slots.size()].on_device;
    return whole.empty() ? whole : whole.frame_range(0, std::min(length, frames - block * length));
  };
  const auto pinned = [&](const Side& side, std::int64_t block) {
    const Block like = on_device(side, block);
    return ImageView<void, Kokkos::HostSpace>(side.slots[block % side.slots.size()].pinned.data(),
                                              like.type(), like.shape(), dense_strides(like.shape()));
  };
  const auto on_host = [&](const Side& side, const End& end, std::int64_t block) {
    return end.stack ? end.stack->sliced(frame_axis, block * length, on_device(side, block).frames())
                     : region_of(pinned(side, block));
  };

  Stages stages;
  stages.on_transfers = m_options.on_transfers;
  if (from.stage)
    stages.read = [&](std::int64_t block) { from.stage(pinned(m_input, block), block * length); };
  stages.upload = [&](std::int64_t block) {
    run_transfer(m_input.transfers, Direction::upload, on_host(m_input, from, block),
                 region_of(on_device(m_input, block)), {});
  };
  stages.work = [&](std::int64_t block) {
    work(on_device(m_input, block), on_device(m_output, block), block * length);
  };
  if (has_output) {
    stages.download = [&](std::int64_t block) {
      run_transfer(m_output.transfers, Direction::download, region_of(on_device(m_output, block)),
                   on_host(m_output, to, block), {});
    };
  }
  if (to.stage) stages.write = [&](std::int64_t block) { to.stage(pinned(m_output, block), block * length); };
  stages.wait = [&] {
    for (const Exec* instance : {&m_input.transfers, &exec, &m_output.transfers})
      instance->fence("kopix::stream::round");
  };
  // Earlier work may still be filling the source.
  exec.fence("kopix::stream::start");
  try {
    (m_options.overlap ? run_overlapped : run_sequentially)(stages, divide_up(frames, length));
  } catch (...) {
    // The caller may free what a transfer or a kernel is still using.
    stages.wait();
    throw;
  }
}

#define KOPIX_INSTANTIATE(Exec) template class StreamPlan<Exec>;
KOPIX_FOR_EACH_SPACE(KOPIX_INSTANTIATE)
#undef KOPIX_INSTANTIATE

}  // namespace kopix
