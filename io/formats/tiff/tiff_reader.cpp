#include <algorithm>
#include <map>
#include <optional>
#include <vector>

#include "common/buffer.hpp"
#include "common/failure.hpp"
#include "io/formats.hpp"
#include "io/formats/strided_copy.hpp"
#include "io/formats/tiff/tiff_stack.hpp"

namespace kopix::io {
namespace {

/// Puts frames together from the pages that a selection names.
class TiffReader final : public Reader {
 public:
  TiffReader(const Path& path, const ReadOptions& options)
      : m_tiff(path, palettes_of(path)),
        m_layout(layout_of(m_tiff, options.part != pages_part)),
        m_selection(select_series(m_tiff, m_layout, options)) {
    for (const TiffStack& stack : m_selection.stacks)
      m_starts.push_back(m_starts.back() + stack.contents.shape.frames);
  }

  [[nodiscard]] Contents contents() const override { return m_selection.contents; }

  void read(std::int64_t first, std::span<std::byte> frames) override {
    const std::int64_t frame_bytes = m_selection.contents.frame_bytes();
    for (; !frames.empty(); frames = frames.subspan(frame_bytes))
      read_rows(first++, 0, frames.first(frame_bytes));
  }

  void read_rows(std::int64_t frame, std::int64_t first_row, std::span<std::byte> rows) override {
    const auto start = std::ranges::upper_bound(m_starts, frame) - 1;
    const TiffStack& stack = m_selection.stacks[start - m_starts.begin()];
    frame -= *start;
    const std::int64_t planes = stack.planes.planes_per_frame();
    const std::int64_t plane_bytes = std::ssize(rows) / planes;
    const std::int64_t samples = stack.kind.contents.shape.channels;
    // What one plane adds to a pixel.
    const std::int64_t size = samples / stack.frames_per_page * size_of(stack.contents.type);
    for (std::int64_t plane = 0; plane < planes; ++plane) {
      const PagePlace place = stack.planes.place_of(frame / stack.frames_per_page, plane);
      if (stack.has_row_planes || planes * stack.frames_per_page == 1) {
        read_page(stack, place, first_row, rows.subspan(plane * plane_bytes, plane_bytes));
        continue;
      }
      const std::byte* const page = held_page(stack, place, first_row, plane_bytes * stack.frames_per_page);
      copy_strided(page + frame % stack.frames_per_page * size, stack.frames_per_page * size,
                   rows.data() + plane * size, planes * size, plane_bytes / size, size);
    }
    for (std::size_t high = 1; stack.is_offset && high < rows.size(); high += 2)
      rows[high] ^= std::byte{0x80};
  }

 private:
  /// Rows of a page, in a buffer. A page that holds several frames is decoded once for all.
  const std::byte* held_page(const TiffStack& stack, PagePlace place, std::int64_t first_row,
                             std::int64_t bytes) {
    if (m_held == place) return m_buffer.data();
    m_held.reset();
    if (std::ssize(m_buffer.all()) < bytes) m_buffer = Buffer(m_tiff.file().path(), bytes);
    read_page(stack, place, first_row, m_buffer.first(bytes));
    if (stack.frames_per_page > 1) m_held = place;
    return m_buffer.data();
  }

  /// The whole page, or some rows of one that has plain rows.
  void read_page(const TiffStack& stack, PagePlace place, std::int64_t first_row, std::span<std::byte> rows) {
    const Contents& expected = stack.kind.contents;
    if (stack.has_one_header) {
      const std::int64_t first_page = stack.planes.runs().front().start.page;
      if (!m_run) m_run = m_tiff.page_at(m_layout.files.front().offset(first_page)).run();
      return read_samples(m_tiff.file(), m_run->offset, m_run->sample,
                          expected.element_at(place.page - first_page, first_row), rows);
    }
    const OpenTiff& tiff = open(place.file);
    const TiffPage page = tiff.page_at(m_layout.files[place.file].offset(place.page));
    const bool is_whole = std::ssize(rows) == expected.frame_bytes();
    if (page.contents().frame_bytes() != expected.frame_bytes() ||
        (!is_whole && !page.contents().has_plain_rows))
      fail(tiff.file().path(), "changed while it was being read");
    if (!page.contents().has_plain_rows) return page.read(rows);
    const SampleRun run = page.run();
    read_samples(tiff.file(), run.offset, run.sample, expected.element_at(0, first_row), rows);
  }

  const OpenTiff& open(std::size_t file) {
    if (file == 0) return m_tiff;
    // Enough for a file per channel, and far fewer than a process may have open.
    constexpr std::size_t most_open = 16;
    if (m_others.size() == most_open && !m_others.contains(file)) m_others.clear();
    return m_others.try_emplace(file, m_layout.files[file].path(), m_tiff.palettes()).first->second;
  }

  OpenTiff m_tiff;
  TiffLayout m_layout;
  TiffSelection m_selection;
  /// The first frame of each stack, and the end of the last.
  std::vector<std::int64_t> m_starts{0};
  std::map<std::size_t, OpenTiff> m_others;
  /// Of the stack that has one header.
  std::optional<SampleRun> m_run;
  Buffer m_buffer;
  std::optional<PagePlace> m_held;
};

}  // namespace

std::unique_ptr<Reader> read_tiff(const Path& path, const ReadOptions& options) {
  return std::make_unique<TiffReader>(path, options);
}

}  // namespace kopix::io
