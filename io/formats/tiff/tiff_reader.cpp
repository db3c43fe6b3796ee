#include <algorithm>
#include <map>
#include <optional>
#include <vector>

#include "common/buffer.hpp"
#include "common/failure.hpp"
#include "io/arrays/chunk_grid.hpp"
#include "io/arrays/strided_copy.hpp"
#include "io/file/layers.hpp"
#include "io/formats.hpp"
#include "io/formats/tiff/tiff_stack.hpp"

namespace kopix::io {
namespace {

/// One thread's handles, with which it puts rows of a frame together from pages.
class PageReader {
 public:
  /// `first_file` may be null.
  PageReader(const TiffLayout& layout, Palettes palettes, const OpenTiff* first_file, Workers& workers)
      : m_layout(layout), m_palettes(palettes), m_first_file(first_file), m_workers(workers) {}

  /// A whole frame, unless the stack has rows.
  void read(const TiffStack& stack, std::int64_t frame, std::int64_t first_row, std::span<std::byte> rows,
            Lane& lane) {
    const std::int64_t planes = stack.planes.planes_per_frame();
    const std::int64_t plane_bytes = std::ssize(rows) / planes;
    const std::int64_t samples = stack.kind.contents.shape.channels;
    // What one plane adds to a pixel.
    const std::int64_t size = samples / stack.frames_per_page * size_of(stack.contents.type);
    for (std::int64_t plane = 0; plane < planes; ++plane) {
      const PagePlace place = stack.planes.place_of(frame / stack.frames_per_page, plane);
      if (stack.has_row_planes || planes * stack.frames_per_page == 1) {
        read_page(stack, place, first_row, rows.subspan(plane * plane_bytes, plane_bytes), lane);
        continue;
      }
      const std::byte* const page =
          held_page(stack, place, first_row, plane_bytes * stack.frames_per_page, lane);
      copy_strided(page + frame % stack.frames_per_page * size, stack.frames_per_page * size,
                   rows.data() + plane * size, planes * size, plane_bytes / size, size);
    }
    for (std::size_t high = 1; stack.is_offset && high < rows.size(); high += 2)
      rows[high] ^= std::byte{0x80};
  }

 private:
  /// Rows of a page, in a buffer. A page that holds several frames is decoded once for all.
  const std::byte* held_page(const TiffStack& stack, PagePlace place, std::int64_t first_row,
                             std::int64_t bytes, Lane& lane) {
    if (m_held == place) return m_buffer.data();
    m_held.reset();
    if (std::ssize(m_buffer.all()) < bytes) m_buffer = Buffer(m_layout.files.front().path(), bytes);
    read_page(stack, place, first_row, m_buffer.first(bytes), lane);
    if (stack.frames_per_page > 1) m_held = place;
    return m_buffer.data();
  }

  void read_page(const TiffStack& stack, PagePlace place, std::int64_t first_row, std::span<std::byte> rows,
                 Lane& lane) {
    const Contents& expected = stack.kind.contents;
    const std::int64_t header = stack.has_one_header ? stack.planes.runs().front().start.page : place.page;
    const TiffPage& page = go_to({place.file, header});
    const InputFile& file = open(place.file).file();
    if (page.contents().frame_bytes() != expected.frame_bytes() ||
        page.contents().shape.rows != expected.shape.rows)
      fail(file.path(), "changed while it was being read");
    if (page.contents().has_plain_rows) {
      const SampleRun run = page.run();
      return read_samples(m_workers, file, run.offset, run.sample,
                          expected.element_at(place.page - header, first_row), rows);
    }
    const Timer timer = m_workers.time_unpacking();
    page.read(first_row, rows, lane);
  }

  const TiffPage& go_to(PagePlace place) {
    if (m_page && m_place == place) return *m_page;
    m_page.reset();
    m_place = place;
    // Enough for a file per channel, and far fewer than a process may have open.
    const std::size_t most_open = std::max(64 / m_workers.threads(), 2);
    if (m_open.size() == most_open && !m_open.contains(place.file)) m_open.clear();
    return m_page.emplace(open(place.file).page_at(m_layout.files[place.file].offset(place.page)));
  }

  const OpenTiff& open(std::size_t file) {
    if (file == 0 && m_first_file != nullptr) return *m_first_file;
    return m_open.try_emplace(file, m_layout.files[file].path(), m_palettes).first->second;
  }

  const TiffLayout& m_layout;
  Palettes m_palettes;
  const OpenTiff* m_first_file;
  Workers& m_workers;
  std::map<std::size_t, OpenTiff> m_open;
  /// The page at which its handle stands.
  std::optional<TiffPage> m_page;
  PagePlace m_place{};
  Buffer m_buffer;
  std::optional<PagePlace> m_held;
};

/// Shares the frames that a selection names, or their strips and tiles, among the threads.
class TiffReader final : public Reader {
 public:
  TiffReader(const Path& path, const ReadOptions& options)
      : m_workers(options.workers),
        m_tiff(path, palettes_of(path)),
        m_layout(layout_of(m_tiff, options.part != pages_part)),
        m_selection(select_series(m_tiff, m_layout, options)),
        m_lanes(m_workers->threads()) {
    if (const Contents& all = m_selection.contents; all.is_packed() && all.has_rows()) {
      const auto fetch = [this](const Box& box, std::span<std::byte> rows) {
        read_part({box.starts[0], box.counts[0]}, {box.starts[1], box.counts[1]}, rows);
      };
      m_layers.emplace(path, Extents{all.shape.frames, all.shape.rows}, Extents{1, all.packed_rows},
                       row_bytes(), fetch, *m_workers, all.task_bytes);
    }
    for (const TiffStack& stack : m_selection.stacks)
      m_starts.push_back(m_starts.back() + stack.contents.shape.frames);
  }

  [[nodiscard]] Contents contents() const override { return m_selection.contents; }

  void read(std::int64_t first, std::span<std::byte> frames) override {
    const Contents& all = m_selection.contents;
    const IndexRange wanted{first, std::ssize(frames) / all.frame_bytes()};
    read_part(wanted, {0, all.shape.rows}, frames);
    // A job's darks and flats stay open, and must leave the spare memory to its input.
    if (wanted.end() == all.shape.frames) std::fill(m_lanes.begin() + 1, m_lanes.end(), nullptr);
  }

  void read_rows(std::int64_t frame, std::int64_t first_row, std::span<std::byte> rows) override {
    const std::int64_t count = std::ssize(rows) / row_bytes();
    m_layers ? m_layers->read_rows({{frame, first_row}, {1, count}}, 1, rows)
             : read_part({frame, 1}, {first_row, count}, rows);
  }

 private:
  [[nodiscard]] std::int64_t row_bytes() const {
    return m_selection.contents.frame_bytes() / m_selection.contents.shape.rows;
  }

  /// A task is some small frames, or some rows of a large one. Its ends lie between strips or tiles.
  void read_part(const IndexRange& frames, const IndexRange& rows, std::span<std::byte> result) {
    constexpr std::int64_t least_task_bytes = 1 << 16;
    constexpr std::int64_t handle_bytes = 1 << 20;
    const Contents& all = m_selection.contents;
    const std::int64_t lane_bytes = all.reader_bytes + handle_bytes;
    const std::int64_t task_bytes =
        std::max(std::ssize(result) / m_workers->lanes_for(lane_bytes) / 2, least_task_bytes);
    const std::int64_t rows_together =
        all.has_rows() ? std::max<std::int64_t>(all.packed_rows, 1) : all.shape.rows;
    const std::int64_t frames_together = std::max<std::int64_t>(all.packed_frames, 1);
    const Box whole{{frames.first, rows.first}, {frames.count, rows.count}};
    const std::int64_t task_rows = std::min(
        pieces_for(task_bytes, rows_together * row_bytes()) * rows_together, most_rows_per_task(all));
    const std::int64_t task_frames =
        task_rows < all.shape.rows
            ? 1
            : pieces_for(task_bytes, frames_together * all.frame_bytes()) * frames_together;
    const ChunkGrid tasks(whole, {task_frames, task_rows});
    m_workers->for_each(tasks.count(), lane_bytes, [&](std::int64_t task, Lane& lane) {
      std::unique_ptr<PageReader>& pages = m_lanes[lane.number()];
      if (!pages)
        pages = std::make_unique<PageReader>(m_layout, m_tiff.palettes(),
                                             lane.number() == 0 ? &m_tiff : nullptr, *m_workers);
      const auto [starts, counts] = intersection(tasks.chunk(task), whole);
      for (std::int64_t frame = starts[0]; frame < starts[0] + counts[0]; ++frame) {
        const auto start = std::ranges::upper_bound(m_starts, frame) - 1;
        const std::int64_t place = (frame - frames.first) * rows.count + starts[1] - rows.first;
        pages->read(m_selection.stacks[start - m_starts.begin()], frame - *start, starts[1],
                    result.subspan(place * row_bytes(), counts[1] * row_bytes()), lane);
      }
    });
  }

  std::shared_ptr<Workers> m_workers;
  OpenTiff m_tiff;
  TiffLayout m_layout;
  TiffSelection m_selection;
  /// The first frame of each stack, and the end of the last.
  std::vector<std::int64_t> m_starts{0};
  std::vector<std::unique_ptr<PageReader>> m_lanes;
  std::optional<Layers> m_layers;
};

}  // namespace

std::unique_ptr<Reader> read_tiff(const Path& path, const ReadOptions& options) {
  return std::make_unique<TiffReader>(path, options);
}

}  // namespace kopix::io
