#include <algorithm>
#include <limits>
#include <stdexcept>
#include <vector>

#include <kopix/copy.hpp>

#include "common/selection.hpp"
#include "job/operations.hpp"
#include "job/progress.hpp"
#include "job/traversal/first_look.hpp"
#include "job/traversal/halos.hpp"
#include "job/traversal/traversals.hpp"

namespace kopix::job {
namespace {

constexpr std::int64_t all_rows = std::numeric_limits<std::int64_t>::max();

/// How the result is cut into parts.
struct Cut {
  Blocks blocks;
  std::int64_t rows = all_rows;
};

Shape shape_of(const Part& part, const Contents& whole) {
  return {part.frames.count, part.rows.count, whole.shape.cols, whole.shape.channels};
}

/// The place of `part` in frames that hold `held`.
Frames part_in(const Frames& frames, const Part& held, const Part& part) {
  return frames.frame_range(part.frames.first - held.frames.first, part.frames.count)
      .roi(part.rows.first - held.rows.first, 0, part.rows.count, frames.cols());
}

/// Calls move(frame, first row, bytes) for each gapless piece of a part in a pinned block.
template <class Move>
void for_each_piece(const HostFrames& block, const Part& part, const Contents& whole, const Move& move) {
  const std::int64_t at_once = part.rows.count == whole.shape.rows ? part.frames.count : 1;
  part.frames.for_each_piece(at_once, [&](const IndexRange& frames) {
    const HostFrames piece = block.frame_range(frames.first - part.frames.first, frames.count);
    move(frames.first, part.rows.first, bytes_of(piece.roi(0, 0, part.rows.count, block.cols())));
  });
}

std::string explanation_of(const Pass& pass, const std::vector<std::string>& kernels) {
  std::string line = pass.name() + ':';
  for (const std::string& kernel : kernels) line += ' ' + kernel;
  return line + (kernels.empty() ? " no kernel\n" : "\n");
}

/// A job's passes, prepared for one cut.
class BlockRun {
 public:
  BlockRun(const Job& job, const Resources& resources, Sink* output, const Cut& cut)
      : m_resources(resources),
        m_input(job.input),
        m_frames(job.result().shape.frames),
        m_passes(plan_passes(job)),
        m_output(output),
        m_cut(cut) {}

  [[nodiscard]] std::int64_t count_bytes() {
    Footprint footprint = prepare(nullptr);
    Allocator counter(nullptr);
    (void)stream_plan(counter, m_cut.blocks, m_output != nullptr);
    return (footprint += counter.footprint()).peak;
  }

  std::string run() {
    const Device device{
        m_exec,
        m_resources.ranks,
        {[&](const IndexRange& frames, const FirstLook::Visit& visit) { traverse(frames, visit); },
         [&](const std::vector<std::int64_t>& frames) { keep_only(frames); }}};
    prepare(&device);
    m_explains = m_resources.kernels_of != nullptr;
    traverse(m_resources.ranks.share_of(m_frames), nullptr);
    for (const Operation& operation : m_operations) {
      if (operation.finish) operation.finish();
    }
    return m_explanation;
  }

  /// Only before any pass is prepared.
  void look_at_input(const IndexRange& frames, const FirstLook::Visit& visit) { traverse(frames, visit); }

 private:
  /// While a step takes a first look, these are the passes before it.
  [[nodiscard]] std::span<const Pass> prepared() const {
    return std::span(m_passes).first(m_operations.size());
  }
  [[nodiscard]] const Contents& result_of_all(std::span<const Pass> passes) const {
    return passes.empty() ? m_input.contents : passes.back().result;
  }

  [[nodiscard]] std::vector<Part> largest_parts(std::span<const Pass> passes, std::int64_t frames) const {
    return largest_parts_for(passes,
                             {{0, frames}, {0, std::min(m_cut.rows, result_of_all(passes).shape.rows)}});
  }

  /// The last pass writes straight into the stream's block, unless it also gives a halo.
  [[nodiscard]] bool fills_output(const Pass& pass) const {
    return &pass == &m_passes.back() && !pass.is_view() && !has_halo(pass);
  }

  Footprint prepare(const Device* device) {
    const std::vector<Part> largest = largest_parts(m_passes, m_cut.blocks.frames);
    Footprint footprint;
    for (const Pass& pass : m_passes) {
      const Shape shape = shape_of(result_of(pass, largest[m_operations.size()]), pass.result);
      m_operations.push_back(make_operation(pass, shape, device, footprint));
      const bool needs_room = !pass.is_view() && !fills_output(pass);
      Allocator rooms(device);
      m_rooms.push_back(
          rooms.image(pass.name(), pass.result.type, needs_room ? shape : with_frames(shape, 0)));
      footprint += rooms.footprint();
    }
    return footprint;
  }

  [[nodiscard]] std::shared_ptr<const StreamPlan<Exec>> stream_plan(Allocator& memory, const Blocks& blocks,
                                                                    bool has_output) const {
    const std::vector<Part> largest = largest_parts(prepared(), blocks.frames);
    StreamOptions options{.input = {m_input.contents.type, shape_of(largest.front(), m_input.contents)},
                          .overlap = blocks.overlap};
    if (has_output) {
      // A stream's blocks have as many frames going out as coming in.
      const Contents& result = m_passes.back().result;
      options.output = {result.type,
                        with_frames(shape_of(largest.back(), result), options.input.shape.frames)};
    }
    memory.count(m_input.contents.reader_bytes);
    return memory.plan<StreamPlan<Exec>>(options);
  }

  void keep_only(const std::vector<std::int64_t>& frames) {
    if (m_passes.size() > 1) throw std::logic_error("only a job's sole step may drop frames");
    if (std::ssize(frames) == m_frames) return;
    m_input = selection_of(m_input, frames);
    m_frames = std::ssize(frames);
    if (m_output != nullptr) m_output->keep_only(frames);
  }

  /// Passes a range of the result's frames through the prepared passes, to `visit` or else to the output.
  void traverse(const IndexRange& wanted, const FirstLook::Visit& visit) {
    if (wanted.count == 0) return;
    const Contents& input = m_input.contents;
    const Contents& result = result_of_all(prepared());
    const bool has_output = !visit && m_output != nullptr;
    const std::int64_t frames = std::min(m_cut.blocks.frames, wanted.count);
    const std::int64_t rows = std::min(m_cut.rows, result.shape.rows);
    const std::int64_t bands = pieces_for(result.shape.rows, rows);
    const std::int64_t last = pieces_for(wanted.count, frames) * bands - 1;
    // Each part is one block of the stream, which counts in frames with their halo.
    const std::int64_t length = largest_parts(prepared(), frames).front().frames.count;
    const auto parts_at = [&](std::int64_t place) {
      const std::int64_t frame = wanted.first + place / length / bands * frames;
      const std::int64_t row = place / length % bands * rows;
      return parts_for(prepared(), {{frame, std::min(frames, wanted.end() - frame)},
                                    {row, std::min(rows, result.shape.rows - row)}});
    };
    const Stride picked = frames_to_read(prepared());
    const HostStage read = [&](const HostFrames& block, std::int64_t place) {
      for_each_piece(
          block, parts_at(place).front(), input, [&](std::int64_t frame, std::int64_t row, auto bytes) {
            std::ssize(bytes) < input.frame_bytes() ? m_input.read_rows(picked.at(frame), row, bytes)
                                                    : m_input.read(picked.then({frame}), bytes);
          });
    };
    const HostStage write = [&](const HostFrames& block, std::int64_t place) {
      for_each_piece(block, parts_at(place).back(), result,
                     [&](std::int64_t frame, std::int64_t row, auto bytes) {
                       m_output->write(result.element_at(frame, row), bytes);
                     });
    };
    Progress progress(m_resources, wanted.count * input.frame_bytes());
    const auto work = [&](const Frames& block, const Frames& outgoing, std::int64_t place) {
      const std::vector<Part> parts = parts_at(place);
      const Part& part = parts.back();
      const Frames room = has_output ? part_in(outgoing, part, part) : Frames();
      const Frames made = run_passes(part_in(block, parts.front(), parts.front()), parts, room);
      if (visit) visit(made, part);
      if (has_output && !fills_output(m_passes.back())) copy(m_exec, made, room);
      progress.advance(part.rows.end() == result.shape.rows ? part.frames.count * input.frame_bytes() : 0);
    };
    const Device device{m_exec, m_resources.ranks};
    Allocator memory(&device);
    stream(m_exec, last * length + parts_at(last * length).front().frames.count, read, work,
           has_output ? write : nullptr,
           *stream_plan(memory, {frames, m_cut.blocks.overlap && last > 0}, has_output));
  }

  Frames run_passes(Frames frames, const std::vector<Part>& parts, const Frames& outgoing) {
    for (std::size_t i = 0; i < m_operations.size(); ++i) {
      const Part made = result_of(m_passes[i], parts[i]);
      const Frames room = m_rooms[i].empty() ? outgoing : part_in(m_rooms[i], made, made);
      const auto run_pass = [&] { frames = m_operations[i].run(m_exec, frames, room, parts[i]); };
      if (m_explains) {
        m_explanation += explanation_of(m_passes[i], m_resources.kernels_of(run_pass));
      } else {
        run_pass();
      }
      frames = part_in(frames, made, parts[i + 1]);
    }
    m_explains = false;
    return frames;
  }

  Exec m_exec;
  const Resources& m_resources;
  Source m_input;
  /// Of the result.
  std::int64_t m_frames;
  std::vector<Pass> m_passes;
  Sink* m_output;
  Cut m_cut;
  std::vector<Operation> m_operations;
  std::vector<Image<void>> m_rooms;
  bool m_explains = false;
  std::string m_explanation;
};

/// Frames stay whole, unless one is too much, and both the steps and the input can do with some rows.
Cut choose_cut(const Job& job, const Resources& resources, Sink* output) {
  const Budget& memory = resources.memory;
  const Contents result = job.result();
  const auto bytes_for = [&](const Cut& cut) { return BlockRun(job, resources, output, cut).count_bytes(); };
  std::int64_t rows = all_rows;
  if (job.input.contents.has_plain_rows && std::ranges::all_of(plan_passes(job), takes_rows) &&
      bytes_for({}) > memory.stretched()) {
    if (output != nullptr) memory.require_assembly(job.input.path, output->assembly_bytes());
    rows = most_that_fit(result.shape.rows, [&](std::int64_t tried) {
      return bytes_for({.blocks = {.overlap = true}, .rows = tried}) <= memory.bytes();
    });
  }
  const std::int64_t moved_bytes =
      job.input.contents.frame_bytes() + (output != nullptr ? result.frame_bytes() : 0);
  return {memory.blocks(job.input.path, resources.ranks.share_of(result.shape.frames).count, moved_bytes,
                        [&](const Blocks& tried) { return bytes_for({tried, rows}); }),
          rows};
}

}  // namespace

void look_at(const Source& input, const Resources& resources, const IndexRange& frames,
             const FirstLook::Visit& visit) {
  const Job no_steps{.input = input, .stages = {}};
  BlockRun(no_steps, resources, nullptr, choose_cut(no_steps, resources, nullptr))
      .look_at_input(frames, visit);
}

std::string run_by_blocks(const Job& job, const Resources& resources, Sink* output) {
  return BlockRun(job, resources, output, choose_cut(job, resources, output)).run();
}

}  // namespace kopix::job
