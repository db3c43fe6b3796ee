#include <algorithm>
#include <optional>

#include <kopix/copy.hpp>
#include <kopix/transfer.hpp>

#include "job/operations.hpp"
#include "job/traversal/band_reader.hpp"
#include "job/traversal/first_look.hpp"
#include "job/traversal/read_ahead.hpp"
#include "job/traversal/timing.hpp"
#include "job/traversal/traversals.hpp"

namespace kopix::job {
namespace {

bool takes_pixels(const Pass& pass) {
  return pass.stages.front().step->needs().reach == Reach::pixels_of_all_frames;
}

/// A pass, prepared for bands of one length.
class BandRun {
 public:
  /// Without a device it only counts its memory.
  BandRun(const Pass& pass, const Path& input, const Resources& resources, std::int64_t length,
          const Blocks& blocks, const Device* device)
      : m_resources(resources), m_band(pass.stages.front().input) {
    Shape& shape = m_band.shape;
    shape.rows = takes_pixels(pass) ? 1 : length / m_band.row_elements();
    shape.cols = length / shape.rows / shape.channels;
    // The groups, and how their frames are aligned, set the order of a sum. So neither may depend on the
    // memory.
    constexpr std::int64_t aligned_pixels = 16;
    const std::int64_t group = pass.stages.front().step->needs().group;
    const Shape held{group > 0 ? std::min(group, shape.frames) : shape.frames, shape.rows,
                     pieces_for(shape.cols, aligned_pixels) * aligned_pixels, shape.channels};
    const Shape result = with_frames(shape, pass.result.shape.frames);

    // This comes first, since a first look may take all the memory for a while.
    m_operation = make_operation(pass, result, device, m_footprint);
    Allocator memory(device);
    m_plan =
        memory.plan<StreamPlan<Exec>>(StreamOptions{.input = {m_band.type, with_frames(shape, blocks.frames)},
                                                    .overlap = blocks.overlap,
                                                    .on_transfers = transfer_timer(resources)});
    m_held = memory.image("bands of " + input.string(), m_band.type, held);
    m_result = memory.image("band of the result", pass.result.type, result);
    m_on_host = memory.buffer(input, result.elements() * size_of(pass.result.type));
    memory.count(m_band.reader_bytes);
    m_footprint += memory.footprint();
  }

  [[nodiscard]] std::int64_t bytes() const { return m_footprint.peak; }
  [[nodiscard]] std::int64_t length() const { return m_band.frame_elements(); }

  /// Gives that band of each frame of the result, which lasts until the next call.
  [[nodiscard]] std::span<std::byte> run(const Exec& exec, const IndexRange& rows, const HostStage& read,
                                         Progress& progress) const {
    const auto take_block = [&](const Frames& block, const Frames& /*result*/, std::int64_t first) {
      computing(m_resources, exec, [&] { take(exec, block, {{first, block.frames()}, rows}); });
      progress.advance(block.frames() * m_band.frame_bytes());
    };
    stream(exec, m_band.shape.frames, read, take_block, nullptr, *m_plan);
    download(exec, m_result, host_view(m_on_host, m_result.type(), m_result.shape()));
    exec.fence("kopix::job::band");
    return m_on_host.all();
  }

 private:
  [[nodiscard]] Frames held(std::int64_t first, std::int64_t count) const {
    return m_held.frame_range(first, count).roi(0, 0, m_band.shape.rows, m_band.shape.cols);
  }

  /// Gathers a block's frames, and runs the step on each group that they complete.
  void take(const Exec& exec, const Frames& block, const Part& part) const {
    for (std::int64_t frame = part.frames.first; frame < part.frames.end();) {
      const std::int64_t place = frame % m_held.frames();
      const std::int64_t count = std::min(part.frames.end() - frame, m_held.frames() - place);
      copy(exec, block.frame_range(frame - part.frames.first, count), held(place, count));
      frame += count;
      const std::int64_t gathered = place + count;
      if (gathered == m_held.frames() || frame == m_band.shape.frames)
        m_operation.run(exec, held(0, gathered), m_result,
                        {{frame - gathered, gathered}, part.rows, part.rows});
    }
  }

  const Resources& m_resources;
  Contents m_band;
  std::shared_ptr<const StreamPlan<Exec>> m_plan;
  OwnedFrames m_held;
  OwnedFrames m_result;
  Buffer m_on_host;
  Footprint m_footprint;
  Operation m_operation;
};

/// The stream's four buffers leave most of the memory to the band.
Blocks blocks_for(const Contents& stack, std::int64_t length, const Budget& memory) {
  const std::int64_t block_bytes = std::min(best_block_bytes, memory.bytes() / 32);
  const std::int64_t frames =
      std::clamp<std::int64_t>(block_bytes / (length * size_of(stack.type)), 1, stack.shape.frames);
  return {frames, frames < stack.shape.frames};
}

IndexRange own_elements(const Contents& stack, const Ranks& ranks) {
  const IndexRange rows = ranks.share_of(stack.shape.rows);
  return {rows.first * stack.row_elements(), rows.count * stack.row_elements()};
}

std::int64_t bytes_for_bands(const Source& input, const Pass& pass, const Resources& resources,
                             const Sink& output, std::int64_t length) {
  const Contents& stack = input.contents;
  const Bands bands{own_elements(stack, resources.ranks), length};
  // Otherwise whole frames are read and cut, and then perhaps sorted.
  const std::int64_t cutting = bands.are_read_directly(input) ? 0 : cutting_bytes(stack, resources.ranks);
  return BandRun(pass, input.path, resources, length, blocks_for(stack, length, resources.memory), nullptr)
             .bytes() +
         cutting + output.writer_bytes();
}

/// As few bands as fit, of whole rows unless one row of all frames is too much.
Bands plan_bands(const Source& input, const Pass& pass, const Resources& resources, const Sink& output) {
  const Budget& memory = resources.memory;
  const Contents& stack = input.contents;
  const std::int64_t row = stack.row_elements();
  const IndexRange rows = resources.ranks.share_of(stack.shape.rows);
  const IndexRange elements = own_elements(stack, resources.ranks);
  const auto bytes_for = [&](std::int64_t length) {
    return bytes_for_bands(input, pass, resources, output, length);
  };
  if (rows.count == 0) return {elements, row};
  if (bytes_for(row) > memory.stretched()) {
    const std::int64_t least = takes_pixels(pass) ? stack.shape.channels : row;
    memory.require(input.path, bytes_for(least),
                   takes_pixels(pass) ? "even one pixel at a time" : "even one row at a time");
    const std::int64_t room = std::max(memory.stretched(), bytes_for(least));
    return {elements, least * most_that_fit(row / least, [&](std::int64_t count) {
                        return bytes_for(count * least) <= room;
                      })};
  }
  // What every band needs may leave too little for the bands themselves.
  const std::int64_t room =
      std::clamp(bytes_for(row) + memory.bytes() / 4, memory.bytes(), memory.stretched());
  // A result of all frames would be held twice more. That gains nothing once the reads are long.
  const bool reads_are_enough = !takes_pixels(pass) && stack.has_plain_rows;
  const std::int64_t enough =
      pieces_for(std::max(best_block_bytes / 4, stack.least_read_bytes), row * size_of(stack.type));
  const std::int64_t most = most_that_fit(reads_are_enough ? std::min(rows.count, enough) : rows.count,
                                          [&](std::int64_t count) { return bytes_for(count * row) <= room; });
  return {elements, pieces_for(rows.count, pieces_for(rows.count, most)) * row};
}

/// How a rank goes through the frames of its bands.
struct Route {
  BandReading reading;
  Blocks blocks;
  std::int64_t bytes = 0;
};

/// Where frames are unpacked straight into the blocks, those grow until they keep all threads busy, if they
/// may.
Route plan_route(const Source& input, const Pass& pass, const Resources& resources, const Bands& bands) {
  const Contents& stack = input.contents;
  const Ranks& ranks = resources.ranks;
  const Budget& memory = resources.memory;
  Route route{reading_for(input, bands, ranks), blocks_for(stack, bands.length, memory)};
  const auto bytes_for = [&](const Blocks& blocks) {
    const bool in_turns = route.reading == BandReading::in_turns;
    return BandRun(pass, input.path, resources, bands.length, blocks, nullptr).bytes() +
           (in_turns ? 2 * pieces_for(blocks.frames, ranks.count()) * stack.frame_bytes() : 0);
  };
  const std::int64_t busy = resources.busy_frames(stack);
  if (route.reading == BandReading::in_turns) {
    // Only the main thread may call MPI, so the stages do not overlap.
    const auto blocks_of = [&](std::int64_t each) {
      return Blocks{std::min(each * ranks.count(), stack.shape.frames)};
    };
    const std::int64_t each =
        most_that_fit(std::max(busy, route.blocks.frames / ranks.count()),
                      [&](std::int64_t tried) { return bytes_for(blocks_of(tried)) <= memory.bytes(); });
    if (ranks.least(bytes_for(blocks_of(1)) <= memory.stretched() ? 1 : 0) == 1) {
      route.blocks = blocks_of(ranks.least(each));
    } else {
      route.reading = BandReading::sorted;
    }
  } else if (bands.length == stack.frame_elements() && route.blocks.overlap) {
    const std::int64_t round = block_frames_for(stack, resources);
    const std::int64_t wanted = std::min(pieces_for(route.blocks.frames, round) * round, stack.shape.frames);
    const std::int64_t frames =
        most_that_fit(wanted, [&](std::int64_t tried) { return bytes_for({tried, true}) <= memory.bytes(); });
    route.blocks.frames = std::max(route.blocks.frames, frames);
  }
  route.bytes = bytes_for(route.blocks);
  return route;
}

Pass pass_of(const Job& job) {
  return {.stages = job.stages, .result = job.result()};
}

std::string run_by_bands(const Job& job, const Resources& resources, Sink& output) {
  const Source& input = job.input;
  const auto look = [&](const IndexRange& frames, const FirstLook::Visit& visit) {
    look_at(input, resources, frames, visit);
  };
  const Device device{Exec(), resources.ranks, {look, nullptr}};
  const Contents& stack = input.contents;
  const Pass pass = pass_of(job);
  const Bands bands = plan_bands(input, pass, resources, output);
  const Route route = plan_route(input, pass, resources, bands);
  const std::int64_t readings = route.reading == BandReading::sorted ? 2 : 1;
  Progress progress(resources, readings * stack.shape.frames * bands.elements.count * size_of(stack.type));
  resources.leave_rest_to_workers(route.bytes);
  const bool is_whole = bands.length == stack.frame_elements();
  const Source ahead = reading_ahead(input, {}, is_whole ? stack.shape.frames : 0, resources);
  const BandReader reader(ahead, bands, route.reading, route.blocks.frames, resources, progress);
  std::optional<BandRun> run;
  std::string explanation;
  bands.elements.for_each_piece(bands.length, [&](const IndexRange& band) {
    if (!run || run->length() != band.count)
      run.emplace(pass, input.path, resources, band.count, route.blocks, &device);
    // A first look has made a plan of its own.
    resources.leave_rest_to_workers(route.bytes);
    const auto read = [&](const HostFrames& block, std::int64_t first) {
      reader.read(band, first, bytes_of(block));
    };
    const IndexRange rows{band.first / stack.row_elements(), pieces_for(band.count, stack.row_elements())};
    std::span<std::byte> result;
    const auto run_band = [&] { result = run->run(device.exec, rows, read, progress); };
    if (resources.explains() && explanation.empty()) {
      explanation = explanation_of(pass, resources.kernels_of(run_band));
    } else {
      run_band();
    }
    const std::int64_t band_bytes = band.count * size_of(pass.result.type);
    for (std::int64_t frame = 0; frame < pass.result.shape.frames; ++frame)
      output.write(pass.result.element_at(frame, 0) + band.first,
                   result.subspan(frame * band_bytes, band_bytes));
  });
  return explanation;
}

std::int64_t bytes_of_one_band(const Job& job, const Resources& resources, Sink* output) {
  plan_bands(job.input, pass_of(job), resources, *output);
  return bytes_for_bands(job.input, pass_of(job), resources, *output, job.input.contents.row_elements());
}

std::string run_bands_into(const Job& job, const Resources& resources, Sink* output) {
  return run_by_bands(job, resources, *output);
}

}  // namespace

Traversal by_bands() {
  return {bytes_of_one_band, run_bands_into};
}

}  // namespace kopix::job
