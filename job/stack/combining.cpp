#include <algorithm>
#include <optional>

#include <kopix/kopix.hpp>

#include "io/integers.hpp"
#include "job/blocks.hpp"
#include "job/stack/bands.hpp"
#include "job/stack/running_totals.hpp"
#include "job/stack/stacks.hpp"

// A band is a run of each frame's elements, and is held as an image of one row.

namespace kopix::cli {
namespace {

bool needs_all_frames(Combination method) {
  return method == Combination::median || method == Combination::sigma_clip;
}

/// What it takes to combine bands of one length.
struct BandLayout {
  BandLayout(const Budget& memory, const Contents& stack, Combination method, std::int64_t length)
      : band{.shape = {.frames = stack.shape.frames, .rows = 1, .cols = length}, .type = stack.type} {
    // The groups, and how their frames are aligned, set the order of a sum. So neither may depend on the
    // memory.
    constexpr std::int64_t group_frames = 16;
    constexpr std::int64_t aligned_elements = 16;
    const std::int64_t frames = stack.shape.frames;
    held = {.frames = needs_all_frames(method) ? frames : std::min(frames, group_frames),
            .rows = 1,
            .cols = pieces_for(length, aligned_elements) * aligned_elements};
    // The stream's four buffers leave most of the memory to the band.
    const std::int64_t block_bytes = std::min(best_block_bytes, memory.bytes() / 32);
    blocks.frames = std::clamp<std::int64_t>(block_bytes / band.frame_bytes(), 1, frames);
    blocks.overlap = blocks.frames < frames;
  }

  [[nodiscard]] bool has_groups() const { return held.frames < band.shape.frames; }

  [[nodiscard]] std::int64_t bytes(ElementType result) const {
    return stream_bytes(blocks, band) + padded_bytes(band.type, held) +
           2 * padded_bytes(result, with_frames(held, 1)) + (has_groups() ? RunningTotals::bytes(held) : 0);
  }

  Contents band;
  Shape held;
  Blocks blocks;
};

class BandCombiner {
 public:
  BandCombiner(const Exec& exec, const Path& input, const BandLayout& layout, const CombineOptions& options,
               ElementType result)
      : m_exec(exec),
        m_band(layout.band),
        m_options(options),
        m_plan(exec, stream_options(layout.blocks, m_band)),
        m_held("bands of " + input.string(), m_band.type, layout.held),
        m_result("combined band", result, with_frames(m_band.shape, 1)),
        m_on_host(input, length() * size_of(result)) {
    if (layout.has_groups()) m_totals.emplace(options.method, m_band.shape);
  }

  [[nodiscard]] std::int64_t length() const { return m_band.shape.cols; }

  /// The result lasts until the next call.
  [[nodiscard]] std::span<std::byte> combined(const HostStage& read, Progress& progress) const {
    if (m_totals) m_totals->reset(m_exec);
    const auto take_block = [&](const Frames& block, const Frames& /*result*/, std::int64_t first) {
      take(block, first);
      progress.advance(block.frames() * m_band.frame_bytes());
    };
    stream(m_exec, m_band.shape.frames, read, take_block, nullptr, m_plan);
    if (m_totals) {
      m_totals->finish(m_exec, m_band, m_result);
    } else {
      combine(m_exec, held(0, m_held.frames()), m_result, m_options);
    }
    download(m_exec, m_result, host_view(m_on_host, m_result.type(), m_result.shape()));
    m_exec.fence("kopix::cli::band");
    return m_on_host.all();
  }

 private:
  [[nodiscard]] Frames held(std::int64_t first, std::int64_t count) const {
    return m_held.frame_range(first, count).roi(0, 0, 1, length());
  }

  void take(const Frames& block, std::int64_t first) const {
    for (std::int64_t done = 0; done < block.frames();) {
      const std::int64_t place = (first + done) % m_held.frames();
      const std::int64_t count = std::min(block.frames() - done, m_held.frames() - place);
      copy(m_exec, block.frame_range(done, count), held(place, count));
      done += count;
      const bool ends_group = place + count == m_held.frames() || first + done == m_band.shape.frames;
      if (m_totals && ends_group) m_totals->add_group(m_exec, held(0, place + count));
    }
  }

  Exec m_exec;
  Contents m_band;
  CombineOptions m_options;
  StreamPlan<Exec> m_plan;
  Image<void> m_held;
  Image<void> m_result;
  Buffer m_on_host;
  std::optional<RunningTotals> m_totals;
};

/// As where pictures are added in compositing, a sum is no more than opaque.
void limit_alpha(const Contents& stack, const IndexRange& band, double* sums) {
  if (!stack.alpha) return;
  for (std::int64_t index = 0; index < band.count; ++index) {
    if ((band.first + index) % stack.shape.channels == stack.alpha->channel)
      sums[index] = std::min(sums[index], stack.alpha->opaque);
  }
}

/// As few bands as fit, of whole rows unless one row of all frames is too much.
Bands plan_bands(const Resources& resources, const Source& input, Combination method, const Sink& output) {
  const Budget& memory = resources.memory;
  const Contents& stack = input.contents;
  const std::int64_t row = stack.row_elements();
  const IndexRange rows = resources.ranks.share_of(stack.shape.rows);
  const IndexRange elements{rows.first * row, rows.count * row};
  const auto bytes_for = [&](std::int64_t length) {
    // Otherwise whole frames are read and cut, and then perhaps sorted.
    const std::int64_t cutting =
        Bands{elements, length}.are_read_directly(input) ? 0 : 2 * stack.frame_bytes();
    return BandLayout(memory, stack, method, length).bytes(output.contents().type) + stack.reader_bytes +
           cutting;
  };
  memory.require(input.path, output.assembly_bytes(), "its result, in any format but NPY and raw,");
  if (rows.count == 0) return {elements, row};
  if (bytes_for(row) > memory.stretched()) {
    memory.require(input.path, bytes_for(1), "even one pixel at a time");
    const std::int64_t room = std::max(memory.stretched(), bytes_for(1));
    return {elements, most_that_fit(row, [&](std::int64_t length) { return bytes_for(length) <= room; })};
  }
  // What every band needs may leave too little for the bands themselves.
  const std::int64_t room =
      std::clamp(bytes_for(row) + memory.bytes() / 4, memory.bytes(), memory.stretched());
  const std::int64_t most =
      most_that_fit(rows.count, [&](std::int64_t count) { return bytes_for(count * row) <= room; });
  return {elements, pieces_for(rows.count, pieces_for(rows.count, most)) * row};
}

}  // namespace

void combine_frames(const Resources& resources, const Source& input, const CombineOptions& options,
                    Sink& output) {
  // With few bands, reading whole frames for each costs less than a copy. With more, the time would grow as
  // the square of the stack's length.
  constexpr std::int64_t most_readings = 3;
  const Exec exec;
  const Contents& stack = input.contents;
  const Bands bands = plan_bands(resources, input, options.method, output);
  const bool sort = !bands.are_read_directly(input) && bands.elements.count > most_readings * bands.length;
  Progress progress(resources,
                    (sort ? 2 : 1) * stack.shape.frames * bands.elements.count * size_of(stack.type));
  const BandReader reader(input, bands, sort, progress);
  std::optional<BandCombiner> combiner;
  bands.elements.for_each_piece(bands.length, [&](const IndexRange& band) {
    if (!combiner || combiner->length() != band.count) {
      combiner.emplace(exec, input.path, BandLayout(resources.memory, stack, options.method, band.count),
                       options, output.contents().type);
    }
    const auto read = [&](const HostFrames& block, std::int64_t first) {
      reader.read(band, first, bytes_of(block));
    };
    const std::span<std::byte> combined = combiner->combined(read, progress);
    if (options.method == Combination::sum)
      limit_alpha(stack, band, reinterpret_cast<double*>(combined.data()));
    output.write(band.first, combined);
  });
}

}  // namespace kopix::cli
