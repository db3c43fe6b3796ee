#include <algorithm>
#include <stdexcept>
#include <vector>

#include "common/selection.hpp"
#include "job/progress.hpp"
#include "job/row_reading.hpp"
#include "job/traversal/first_look.hpp"
#include "job/traversal/pass_chain.hpp"
#include "job/traversal/read_ahead.hpp"
#include "job/traversal/timing.hpp"
#include "job/traversal/traversals.hpp"

namespace kopix::job {
namespace {

/// Calls move(frame, first row, bytes) for each gapless piece of a pinned block.
template <class Move>
void for_each_piece(const HostFrames& block, const IndexRange& frames, const RowRuns& runs,
                    const Contents& whole, const Move& move) {
  const std::int64_t at_once = runs.front().count == whole.shape.rows ? frames.count : 1;
  frames.for_each_piece(at_once, [&](const IndexRange& some) {
    const HostFrames piece = block.frame_range(some.first - frames.first, some.count);
    std::int64_t used = 0;
    for (const IndexRange& rows : runs) {
      if (rows.count > 0) move(some.first, rows.first, bytes_of(rows_of(piece, {used, rows.count})));
      used += rows.count;
    }
  });
}

/// The stack with `margin` frames from its far end before and after it.
Source wrapped(Source stack, std::int64_t margin) {
  if (margin == 0) return stack;
  const std::int64_t frames = stack.contents.shape.frames;
  stack.contents.shape.frames += 2 * margin;
  stack.reader = read_selection(stack.reader, stack.contents.shape.frames, [=](std::int64_t index) {
    return (index + frames - margin % frames) % frames;
  });
  return stack;
}

/// Streams a stack through a job's passes.
class BlockRun {
 public:
  BlockRun(const Job& job, const Resources& resources, Sink* output, const Cut& cut)
      : m_resources(resources),
        m_margin(frames_past_the_ends(job)),
        m_input(wrapped(cut.band_rows ? readable_by_rows(job.input) : job.input, m_margin)),
        m_frames(job.result().shape.frames),
        m_output(output),
        m_blocks(cut.blocks),
        m_chain(job, resources, cut) {}

  [[nodiscard]] std::int64_t count_bytes() {
    Footprint footprint = m_chain.prepare(nullptr);
    Allocator counter(nullptr);
    (void)stream_plan(counter, m_blocks, m_output != nullptr);
    return (footprint += counter.footprint()).peak;
  }

  std::string run() {
    const Device device{
        m_exec,
        m_resources.ranks,
        {[&](const IndexRange& frames, const FirstLook::Visit& visit) { traverse(frames, visit); },
         [&](const std::vector<std::int64_t>& frames) { keep_only(frames); }}};
    m_chain.prepare(&device);
    if (m_resources.explains()) m_chain.explain();
    traverse(m_resources.ranks.share_of(m_frames), nullptr);
    m_chain.finish();
    return m_chain.explanation();
  }

  /// Only before any pass is prepared.
  void look_at_input(const IndexRange& frames, const FirstLook::Visit& visit) { traverse(frames, visit); }

 private:
  [[nodiscard]] std::shared_ptr<const StreamPlan<Exec>> stream_plan(Allocator& memory, const Blocks& blocks,
                                                                    bool has_output) const {
    StreamOptions options{.input = {m_input.contents.type, m_chain.input_block(blocks.frames)},
                          .overlap = blocks.overlap,
                          .on_transfers = transfer_timer(m_resources)};
    // A stream's blocks have as many frames going out as coming in.
    if (has_output)
      options.output = {m_chain.result().type, m_chain.result_block(options.input.shape.frames)};
    memory.count(m_input.contents.reader_bytes + (has_output ? m_output->writer_bytes() : 0));
    return memory.plan<StreamPlan<Exec>>(options);
  }

  void keep_only(const std::vector<std::int64_t>& frames) {
    if (m_chain.all().size() > 1) throw std::logic_error("only a job's sole step may drop frames");
    if (std::ssize(frames) == m_frames) return;
    m_input = selection_of(m_input, frames);
    m_frames = std::ssize(frames);
    if (m_output != nullptr) m_output->keep_only(frames);
  }

  /// Passes a range of the result's frames through the prepared passes, to `visit` or else to the output.
  void traverse(const IndexRange& wanted, const FirstLook::Visit& visit) {
    if (wanted.count == 0) return;
    const Contents& input = m_input.contents;
    const Contents& result = m_chain.result();
    const bool has_output = !visit && m_output != nullptr;
    const std::int64_t frames = std::min(m_blocks.frames, wanted.count);
    const std::int64_t bands = m_chain.bands();
    const std::int64_t last = pieces_for(wanted.count, frames) * bands - 1;
    // Each trip is one block of the stream, which counts in frames with their halo.
    const std::int64_t length = m_chain.input_block(frames).frames;
    const auto trip_at = [&](std::int64_t place) {
      const std::int64_t frame = wanted.first + place / length / bands * frames;
      return m_chain.trip({frame, std::min(frames, wanted.end() - frame)}, place / length % bands);
    };
    const Stride picked = Stride{m_margin}.then(frames_to_read(m_chain.prepared()));
    const std::int64_t first_read = trip_at(0).frames.front().first;
    const Source ahead = reading_ahead(m_input, picked.then({first_read}),
                                       trip_at(last * length).frames.front().end() - first_read, m_resources);
    const HostStage read = [&](const HostFrames& block, std::int64_t place) {
      const Trip trip = trip_at(place);
      for_each_piece(block, trip.frames.front(), trip.rows.front(), input,
                     [&](std::int64_t frame, std::int64_t row, auto bytes) {
                       std::ssize(bytes) < input.frame_bytes()
                           ? m_input.read_rows(picked.at(frame), row, bytes)
                           : ahead.read(picked.then({frame}), bytes);
                     });
    };
    const HostStage write = [&](const HostFrames& block, std::int64_t place) {
      const Part part = trip_at(place).result;
      for_each_piece(block, part.frames, {part.rows}, result,
                     [&](std::int64_t frame, std::int64_t row, auto bytes) {
                       m_output->write(result.element_at(frame, row), bytes);
                     });
    };
    Progress progress(m_resources, wanted.count * input.frame_bytes());
    const auto work = [&](const Frames& block, const Frames& outgoing, std::int64_t place) {
      const Trip trip = trip_at(place);
      computing(m_resources, m_exec, [&] {
        const Frames made = m_chain.run(m_exec, block, trip, has_output ? outgoing : Frames());
        if (visit && !made.empty()) visit(made, trip.result);
      });
      const std::int64_t bytes = trip.result.frames.count * input.frame_bytes();
      progress.advance(bytes / bands + (place / length % bands == 0 ? bytes % bands : 0));
    };
    const Device device{m_exec, m_resources.ranks};
    Allocator memory(&device);
    stream(m_exec, last * length + trip_at(last * length).frames.front().count, read, work,
           has_output ? write : nullptr,
           *stream_plan(memory, {frames, m_blocks.overlap && last > 0}, has_output));
  }

  Exec m_exec;
  const Resources& m_resources;
  /// The input starts this many frames before its first.
  std::int64_t m_margin;
  Source m_input;
  /// Of the result.
  std::int64_t m_frames;
  Sink* m_output;
  Blocks m_blocks;
  PassChain m_chain;
};

Cut cut_for(const Job& job, const Resources& resources, Sink* output) {
  const auto bytes_for = [&](const Cut& cut) { return BlockRun(job, resources, output, cut).count_bytes(); };
  const std::int64_t moved_bytes =
      job.input.contents.frame_bytes() + (output != nullptr ? job.result().frame_bytes() : 0);
  const Cut cut = choose_cut(job, resources, moved_bytes, bytes_for);
  resources.leave_rest_to_workers(bytes_for(cut));
  return cut;
}

std::int64_t bytes_of_one_block(const Job& job, const Resources& resources, Sink* output) {
  cut_for(job, resources, output);
  return BlockRun(job, resources, output, {}).count_bytes();
}

std::string run_by_blocks(const Job& job, const Resources& resources, Sink* output) {
  return BlockRun(job, resources, output, cut_for(job, resources, output)).run();
}

}  // namespace

void look_at(const Source& input, const Resources& resources, const IndexRange& frames,
             const FirstLook::Visit& visit) {
  const Job no_steps{.input = input, .stages = {}};
  BlockRun(no_steps, resources, nullptr, cut_for(no_steps, resources, nullptr)).look_at_input(frames, visit);
}

Traversal by_blocks() {
  return {bytes_of_one_block, run_by_blocks};
}

}  // namespace kopix::job
