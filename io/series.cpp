#include "io/series.hpp"

#include <algorithm>
#include <utility>

#include "common/failure.hpp"
#include "io/series_metadata.hpp"

namespace kopix::io {
namespace {

class Series final : public Reader {
 public:
  Series(std::vector<Path> files, std::function<std::unique_ptr<Reader>(const Path&)> open)
      : m_files(std::move(files)),
        m_open(std::move(open)),
        m_reader(m_open(m_files.front())),
        m_contents(m_reader->contents()) {
    m_ends.push_back(m_contents.shape.frames);
    SeriesMetadata metadata(m_contents);
    for (std::size_t index = 1; index < m_files.size(); ++index) {
      m_ends.push_back(m_ends.back() + switch_to(index));
      const Contents found = m_reader->contents();
      take_in(m_files[index], found);
      metadata.add(m_files[index], found);
    }
    if (m_files.size() > 1) m_contents.metadata = metadata.of_all(m_files, m_ends, m_open);
    m_contents.shape.frames = m_ends.back();
    m_contents.has_frame_axis = true;
    // Opening a file takes about as long as reading this many bytes.
    constexpr std::int64_t opening_bytes = 1 << 20;
    m_contents.least_read_bytes =
        std::max(m_contents.least_read_bytes, (std::ssize(m_files) - 1) * opening_bytes / m_ends.back());
    // The next file opens before the last one closes.
    m_contents.reader_bytes *= 2;
  }

  [[nodiscard]] Contents contents() const override { return m_contents; }

  void read(std::int64_t first, std::span<std::byte> frames) override {
    while (!frames.empty()) {
      const std::int64_t start = open_file_of(first);
      const std::int64_t count =
          std::min(m_ends[m_current] - first, std::ssize(frames) / m_contents.frame_bytes());
      m_reader->read(first - start, frames.first(count * m_contents.frame_bytes()));
      frames = frames.subspan(count * m_contents.frame_bytes());
      first += count;
    }
  }

  void read_rows(std::int64_t frame, std::int64_t first_row, std::span<std::byte> rows) override {
    const std::int64_t start = open_file_of(frame);
    m_reader->read_rows(frame - start, first_row, rows);
  }

 private:
  /// Adds what one more file says of itself to what is known of the stack.
  void take_in(const Path& file, const Contents& found) {
    m_contents.allow_for(found);
    m_contents.is_growing |= found.is_growing;
    m_contents.doubt = std::max(m_contents.doubt, found.doubt);
    // Each scan has darks and flats of its own.
    m_contents.is_scan = false;
    m_contents.linked_files.insert(m_contents.linked_files.end(), found.linked_files.begin(),
                                   found.linked_files.end());
    if (found.exposure) {
      const Exposure known = m_contents.exposure.value_or(*found.exposure);
      m_contents.exposure = {std::min(known.shortest, found.exposure->shortest),
                             std::max(known.longest, found.exposure->longest)};
    }
    if (m_contents.row_order == RowOrder::unstated) m_contents.row_order = found.row_order;
    if (found.row_order != RowOrder::unstated && found.row_order != m_contents.row_order) {
      fail(file,
           "its ROWORDER is the opposite of an earlier file's, so they form no stack; flip one kind first");
    }
  }

  /// Opens the file that holds a frame, and returns the number of that file's first.
  std::int64_t open_file_of(std::int64_t frame) {
    const auto index = static_cast<std::size_t>(std::ranges::upper_bound(m_ends, frame) - m_ends.begin());
    const std::int64_t start = index == 0 ? 0 : m_ends[index - 1];
    if (index != m_current && switch_to(index) != m_ends[index] - start)
      fail(m_files[index], "it changed during the run");
    return start;
  }

  /// Returns the file's frames.
  std::int64_t switch_to(std::size_t index) {
    std::unique_ptr<Reader> reader = m_open(m_files[index]);
    const Contents found = reader->contents();
    if (!same_frame_size(found.shape, m_contents.shape) || found.type != m_contents.type) {
      fail(m_files[index], "its frames are ", frame_size(found.shape), " of ", found.type, ", but those of ",
           m_files.front().string(), " are ", frame_size(m_contents.shape), " of ", m_contents.type);
    }
    m_reader = std::move(reader);
    m_current = index;
    return found.shape.frames;
  }

  std::vector<Path> m_files;
  std::function<std::unique_ptr<Reader>(const Path&)> m_open;
  std::unique_ptr<Reader> m_reader;
  std::size_t m_current = 0;
  Contents m_contents;
  /// The frames up to the end of each file.
  std::vector<std::int64_t> m_ends;
};

}  // namespace

std::shared_ptr<Reader> read_series(std::vector<Path> files,
                                    std::function<std::unique_ptr<Reader>(const Path&)> open) {
  return std::make_shared<Series>(std::move(files), std::move(open));
}

}  // namespace kopix::io
