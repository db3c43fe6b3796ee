#include "io/series/series.hpp"

#include <algorithm>
#include <utility>

#include "common/failure.hpp"
#include "io/series/series_metadata.hpp"

namespace kopix::io {
namespace {

class Series final : public Reader {
 public:
  Series(std::shared_ptr<Workers> workers, std::vector<Path> files,
         std::function<std::unique_ptr<Reader>(const Path&)> open)
      : m_workers(std::move(workers)),
        m_files(std::move(files)),
        m_open(std::move(open)),
        m_reader(m_open(m_files.front())),
        m_contents(m_reader->contents()) {
    m_ends.push_back(m_contents.shape.frames);
    SeriesMetadata metadata(m_contents);
    // What a file says of itself may be long, so only some are known at a time.
    constexpr std::int64_t at_once = 256;
    IndexRange{1, std::ssize(m_files) - 1}.for_each_piece(at_once, [&](const IndexRange& some) {
      std::vector<Contents> found(some.count);
      m_workers->for_each(some.count, file_bytes(), [&](std::int64_t index, Lane& /*lane*/) {
        found[index] = open_alike(some.first + index)->contents();
      });
      for (std::int64_t index = 0; index < some.count; ++index) {
        m_ends.push_back(m_ends.back() + found[index].shape.frames);
        take_in(m_files[some.first + index], found[index]);
        metadata.add(m_files[some.first + index], found[index]);
      }
    });
    // Short files are read side by side, each by one thread. A plain one is soon read by all of them
    // together.
    m_contents.reads_concurrently = m_files.size() > 1 && m_ends.back() == std::ssize(m_files);
    if (m_contents.is_packed() && m_ends.back() < 2 * std::ssize(m_files))
      m_contents.task_bytes = m_contents.frame_bytes();
    if (m_files.size() > 1) m_contents.metadata = metadata.of_all(m_files, m_ends, m_open);
    m_contents.shape.frames = m_ends.back();
    m_contents.has_frame_axis = true;
    // Opening a file takes about as long as reading this many bytes.
    constexpr std::int64_t opening_bytes = 1 << 20;
    m_contents.least_read_bytes =
        std::max(m_contents.least_read_bytes, (std::ssize(m_files) - 1) * opening_bytes / m_ends.back());
    // The first file stays open while the others are looked at.
    m_contents.reader_bytes *= 2;
  }

  [[nodiscard]] Contents contents() const override { return m_contents; }

  void read(std::int64_t first, std::span<std::byte> frames) override {
    const std::int64_t frame_bytes = m_contents.frame_bytes();
    const std::int64_t end = first + std::ssize(frames) / frame_bytes;
    const std::int64_t first_file = file_of(first);
    const std::int64_t last_file = file_of(end - 1);
    // A file of one frame is not read again, so it is not kept open, and calls share nothing.
    const bool keeps_last = !m_contents.reads_concurrently;
    std::unique_ptr<Reader> held = keeps_last ? std::move(m_reader) : nullptr;
    const std::int64_t held_file = keeps_last ? std::exchange(m_current, last_file) : -1;
    if (held_file < first_file || held_file > last_file) held.reset();
    m_workers->for_each(last_file - first_file + 1, file_bytes(), [&](std::int64_t task, Lane& /*lane*/) {
      const std::int64_t file = first_file + task;
      std::unique_ptr<Reader> reader = file == held_file && held ? std::move(held) : reopen(file);
      const std::int64_t from = std::max(first, start_of(file));
      const std::int64_t count = std::min(end, m_ends[file]) - from;
      reader->read(from - start_of(file), frames.subspan((from - first) * frame_bytes, count * frame_bytes));
      if (keeps_last && file == last_file) m_reader = std::move(reader);
    });
  }

  void read_rows(std::int64_t frame, std::int64_t first_row, std::span<std::byte> rows) override {
    const std::int64_t file = file_of(frame);
    if (std::exchange(m_current, file) != file) m_reader.reset();
    if (!m_reader) m_reader = reopen(file);
    m_reader->read_rows(frame - start_of(file), first_row, rows);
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
           "its ROWORDER is the opposite of an earlier file's, so they form no stack; take each kind by "
           "itself");
    }
  }

  [[nodiscard]] std::int64_t file_of(std::int64_t frame) const {
    return std::ranges::upper_bound(m_ends, frame) - m_ends.begin();
  }
  [[nodiscard]] std::int64_t start_of(std::int64_t file) const { return file == 0 ? 0 : m_ends[file - 1]; }

  /// The memory of one open file. Its library takes some that the reader does not count.
  [[nodiscard]] std::int64_t file_bytes() const { return m_contents.reader_bytes + (1 << 20); }

  [[nodiscard]] std::unique_ptr<Reader> open_alike(std::int64_t file) const {
    std::unique_ptr<Reader> reader = m_open(m_files[file]);
    const Contents found = reader->contents();
    if (!same_frame_size(found.shape, m_contents.shape) || found.type != m_contents.type) {
      fail(m_files[file], "its frames are ", frame_size(found.shape), " of ", found.type, ", but those of ",
           m_files.front().string(), " are ", frame_size(m_contents.shape), " of ", m_contents.type);
    }
    return reader;
  }

  [[nodiscard]] std::unique_ptr<Reader> reopen(std::int64_t file) const {
    std::unique_ptr<Reader> reader = open_alike(file);
    const std::int64_t gained = reader->contents().shape.frames - (m_ends[file] - start_of(file));
    if (gained < 0 || (gained > 0 && !m_contents.is_growing))
      fail(m_files[file], "it changed during the run");
    return reader;
  }

  std::shared_ptr<Workers> m_workers;
  std::vector<Path> m_files;
  std::function<std::unique_ptr<Reader>(const Path&)> m_open;
  /// Of the file that was read last, if that went well.
  std::unique_ptr<Reader> m_reader;
  std::int64_t m_current = 0;
  Contents m_contents;
  /// The frames up to the end of each file.
  std::vector<std::int64_t> m_ends;
};

}  // namespace

std::shared_ptr<Reader> read_series(std::shared_ptr<Workers> workers, std::vector<Path> files,
                                    std::function<std::unique_ptr<Reader>(const Path&)> open) {
  return std::make_shared<Series>(std::move(workers), std::move(files), std::move(open));
}

}  // namespace kopix::io
