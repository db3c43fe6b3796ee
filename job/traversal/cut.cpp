#include "job/traversal/cut.hpp"

#include <algorithm>
#include <cmath>
#include <span>
#include <string>
#include <vector>

#include "job/row_reading.hpp"
#include "job/traversal/halos.hpp"
#include "job/traversal/read_ahead.hpp"

namespace kopix::job {
namespace {

using BytesFor = std::function<std::int64_t(const Cut&)>;

/// The crops and flips at the start, if it pays to read only their rows. Many whole frames are one read, and
/// keep all workers busy.
std::size_t views_to_read_for(std::span<const Pass> passes, const Contents& input,
                              const Resources& resources) {
  const auto is_other = [](const Pass& pass) { return !pass.is_view() || !pass.window(); };
  const std::span<const Pass> views(passes.begin(), std::ranges::find_if(passes, is_other));
  if (views.empty() || !input.has_rows()) return 0;
  const std::int64_t rows = most_rows_for(views, views.back().result.shape.rows, 0).front();
  const std::int64_t touched = input.element_at(0, rows + input.packed_rows) * size_of(input.type);
  const std::int64_t cost =
      input.is_packed()
          ? input.packed_frames * std::max(touched, resources.workers->threads() * input.task_bytes)
          : touched + input.least_read_bytes;
  return input.shape.frames == 1 || 2 * cost <= input.frame_bytes() ? views.size() : 0;
}

/// The ways to cut frames into bands, for the passes before the first that needs whole ones.
class Banding {
 public:
  Banding(std::span<const Pass> local, const Contents& input, const BytesFor& bytes_for)
      : m_passes(local.size()),
        m_bytes_for(bytes_for),
        m_multiple(local.back().local_window().multiple),
        m_most(local.back().result.shape.rows) {
    // How far the input moves on for each row of a band.
    double advance = 1;
    for (const Pass& pass : local) {
      const RowWindow window = pass.local_window();
      advance *= std::abs(static_cast<double>(window.step)) / static_cast<double>(window.divisor);
      // A step may read darks or take a first look in bands as tall as its input.
      if (!pass.is_view()) m_most = std::max(m_most, pass.input_rows());
    }
    const auto rows_that_read = [&](std::int64_t input_rows) {
      return std::llround(
          std::clamp(static_cast<double>(input_rows) / advance, 1.0, static_cast<double>(m_most)));
    };
    m_least = rows_that_read(least_rows_to_read(input));
    m_packed = rows_that_read(input.packed_rows);
  }

  /// With a little to spare, or the bands could be nearly all halo.
  [[nodiscard]] std::int64_t least_bytes() const {
    const std::int64_t bytes = m_bytes_for(cut_of(m_least, false));
    return bytes + bytes / 16;
  }

  [[nodiscard]] Cut best(const Budget& memory) const {
    const std::int64_t least = least_bytes();
    // What every band needs may leave too little for its own rows. Very tall bands gain nothing.
    const std::int64_t allowed =
        std::clamp(least + std::max(least / 4, best_block_bytes), memory.bytes(), memory.stretched());
    const std::int64_t room = std::clamp(allowed, least, 4 * least + 16 * best_block_bytes);
    const bool overlap = 2 * m_bytes_for(cut_of(m_least, true)) <= room;
    const std::int64_t rows = most_that_fit(
        m_most, [&](std::int64_t tried) { return m_bytes_for(cut_of(tried, overlap)) <= room; });
    return cut_of(rows > m_packed && rows < m_most ? rows / m_packed * m_packed : rows, overlap);
  }

 private:
  [[nodiscard]] Cut cut_of(std::int64_t rows, bool overlap) const {
    return {{.overlap = overlap}, m_passes, pieces_for(std::max(rows, m_least), m_multiple) * m_multiple};
  }

  std::size_t m_passes;
  const BytesFor& m_bytes_for;
  std::int64_t m_multiple;
  std::int64_t m_most;
  std::int64_t m_least = 1;
  /// The rows of a band for which one run of the input is unpacked.
  std::int64_t m_packed = 1;
};

}  // namespace

Cut choose_cut(const Job& job, const Resources& resources, std::int64_t moved_bytes,
               const BytesFor& bytes_for) {
  const Budget& memory = resources.memory;
  const Contents& input = job.input.contents;
  const std::vector<Pass> passes = plan_passes(job);
  const std::size_t views = views_to_read_for(passes, input, resources);
  const std::int64_t least_whole = bytes_for({.local_passes = views});
  const auto needs_whole = std::ranges::find_if(passes, [](const Pass& pass) { return !pass.window(); });
  const std::string what = needs_whole == passes.end()
                               ? "even a few rows at a time"
                               : needs_whole->name() + " takes whole frames, and even one at a time";
  if (least_whole > memory.stretched() && needs_whole != passes.begin()) {
    const Banding banding({passes.begin(), needs_whole}, readable_by_rows(job.input).contents, bytes_for);
    if (banding.least_bytes() < least_whole) {
      memory.require(job.input.path, banding.least_bytes(), what);
      return banding.best(memory);
    }
  }
  memory.require(job.input.path, least_whole, what);
  const std::int64_t frames = resources.ranks.share_of(job.result().shape.frames).count;
  // Each block reads and computes its halo again. If the memory allows, that is at most a fifth of the work.
  const std::int64_t busy = block_frames_for(input, resources);
  const std::int64_t least = std::max<std::int64_t>(pieces_for(8 * total_frame_halo(job), busy), 1) * busy;
  return {memory.blocks(job.input.path, frames, moved_bytes, least,
                        [&](const Blocks& tried) { return bytes_for({tried, views}); }),
          views};
}

}  // namespace kopix::job
