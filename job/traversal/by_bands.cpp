#include <algorithm>
#include <optional>

#include <kopix/copy.hpp>
#include <kopix/transfer.hpp>

#include "job/operations.hpp"
#include "job/traversal/band_reader.hpp"
#include "job/traversal/first_look.hpp"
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
  BandRun(const Pass& pass, const Path& input, const Budget& budget, std::int64_t length,
          const Device* device)
      : m_band(pass.stages.front().input) {
    Shape& shape = m_band.shape;
    shape.rows = takes_pixels(pass) ? 1 : length / m_band.row_elements();
    shape.cols = length / shape.rows / shape.channels;
    // The groups, and how their frames are aligned, set the order of a sum. So neither may depend on the
    // memory.
    constexpr std::int64_t aligned_pixels = 16;
    const std::int64_t group = pass.stages.front().step->needs().group;
    const Shape held{group > 0 ? std::min(group, shape.frames) : shape.frames, shape.rows,
                     pieces_for(shape.cols, aligned_pixels) * aligned_pixels, shape.channels};
    // The stream's four buffers leave most of the memory to the band.
    const std::int64_t block_bytes = std::min(best_block_bytes, budget.bytes() / 32);
    const std::int64_t block = std::clamp<std::int64_t>(block_bytes / m_band.frame_bytes(), 1, shape.frames);
    const Shape result = with_frames(shape, pass.result.shape.frames);

    // This comes first, since a first look may take all the memory for a while.
    m_operation = make_operation(pass, result, device, m_footprint);
    Allocator memory(device);
    m_plan = memory.plan<StreamPlan<Exec>>(
        StreamOptions{.input = {m_band.type, with_frames(shape, block)}, .overlap = block < shape.frames});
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
      take(exec, block, {{first, block.frames()}, rows});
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
        m_operation.run(exec, held(0, gathered), m_result, {{frame - gathered, gathered}, part.rows});
    }
  }

  Contents m_band;
  std::shared_ptr<const StreamPlan<Exec>> m_plan;
  Image<void> m_held;
  Image<void> m_result;
  Buffer m_on_host;
  Footprint m_footprint;
  Operation m_operation;
};

/// As few bands as fit, of whole rows unless one row of all frames is too much.
Bands plan_bands(const Source& input, const Pass& pass, const Resources& resources) {
  const Budget& memory = resources.memory;
  const Contents& stack = input.contents;
  const std::int64_t row = stack.row_elements();
  const IndexRange rows = resources.ranks.share_of(stack.shape.rows);
  const IndexRange elements{rows.first * row, rows.count * row};
  const auto bytes_for = [&](std::int64_t length) {
    // Otherwise whole frames are read and cut, and then perhaps sorted.
    const std::int64_t cutting =
        Bands{elements, length}.are_read_directly(input) ? 0 : 2 * stack.frame_bytes();
    return BandRun(pass, input.path, memory, length, nullptr).bytes() + cutting;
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
  const std::int64_t most =
      most_that_fit(rows.count, [&](std::int64_t count) { return bytes_for(count * row) <= room; });
  return {elements, pieces_for(rows.count, pieces_for(rows.count, most)) * row};
}

}  // namespace

void run_by_bands(const Job& job, const Resources& resources, Sink& output) {
  // With few bands, reading whole frames for each costs less than a copy. With more, the time would grow as
  // the square of the stack's length.
  constexpr std::int64_t most_readings = 3;
  const Source& input = job.input;
  const auto look = [&](const IndexRange& frames, const FirstLook::Visit& visit) {
    look_at(input, resources, frames, visit);
  };
  const Device device{Exec(), resources.ranks, {look, nullptr}};
  const Contents& stack = input.contents;
  const Pass pass{.stages = job.stages, .result = job.result()};
  resources.memory.require_assembly(input.path, output.assembly_bytes());
  const Bands bands = plan_bands(input, pass, resources);
  const bool sort = !bands.are_read_directly(input) && bands.elements.count > most_readings * bands.length;
  Progress progress(resources,
                    (sort ? 2 : 1) * stack.shape.frames * bands.elements.count * size_of(stack.type));
  const BandReader reader(input, bands, sort, progress);
  std::optional<BandRun> run;
  bands.elements.for_each_piece(bands.length, [&](const IndexRange& band) {
    if (!run || run->length() != band.count)
      run.emplace(pass, input.path, resources.memory, band.count, &device);
    const auto read = [&](const HostFrames& block, std::int64_t first) {
      reader.read(band, first, bytes_of(block));
    };
    const IndexRange rows{band.first / stack.row_elements(), pieces_for(band.count, stack.row_elements())};
    const std::span<std::byte> result = run->run(device.exec, rows, read, progress);
    const std::int64_t band_bytes = band.count * size_of(pass.result.type);
    for (std::int64_t frame = 0; frame < pass.result.shape.frames; ++frame)
      output.write(pass.result.element_at(frame, 0) + band.first,
                   result.subspan(frame * band_bytes, band_bytes));
  });
}

}  // namespace kopix::job
