#include "job/traversal/read_ahead.hpp"

#include <algorithm>
#include <condition_variable>
#include <exception>
#include <future>
#include <mutex>
#include <vector>

namespace kopix::job {
namespace {

class AheadReader final : public Reader {
 public:
  AheadReader(const Source& input, const Stride& frames, std::int64_t count, std::int64_t slots,
              Workers& workers)
      : m_input(input), m_frames(frames), m_count(count), m_workers(workers), m_slots(slots) {}

  ~AheadReader() override {
    change([&] { m_is_ending = true; });
    if (m_unpacking.valid()) m_unpacking.wait();
  }

  [[nodiscard]] Contents contents() const override { return m_input.contents; }

  void read(std::int64_t first, std::span<std::byte> frames) override {
    const std::int64_t frame_bytes = m_input.contents.frame_bytes();
    for (; !frames.empty(); ++first, frames = frames.subspan(frame_bytes)) {
      const bool is_next = m_taken < m_count && first == m_frames.at(m_taken);
      is_next ? take_next(frames.first(frame_bytes)) : m_input.reader->read(first, frames.first(frame_bytes));
    }
  }

  void read_rows(std::int64_t frame, std::int64_t first_row, std::span<std::byte> rows) override {
    const Timer timer(m_workers.timings(), Activity::reading);
    m_input.reader->read_rows(frame, first_row, rows);
  }

 private:
  struct Slot {
    Buffer pixels;
    bool is_ready = false;
    std::exception_ptr failure;
  };

  /// Ends the workers' loop.
  struct Ended : std::exception {};

  template <class Change>
  void change(const Change& make) {
    {
      const std::scoped_lock lock(m_mutex);
      make();
    }
    m_changed.notify_all();
  }

  void unpack_all() {
    const std::int64_t lane_bytes = m_input.contents.reader_bytes;
    const int lanes = m_workers.lanes_for(lane_bytes);
    m_workers.for_each(m_count, lane_bytes, [&](std::int64_t index, Lane& /*lane*/) {
      {
        std::unique_lock lock(m_mutex);
        m_changed.wait(lock, [&] { return index < m_taken + std::ssize(m_slots) || m_is_ending; });
        if (m_is_ending) throw Ended();
      }
      Slot& slot = m_slots[index % m_slots.size()];
      try {
        const Timer timer(m_workers.timings(), Activity::reading, lanes);
        if (slot.pixels.all().empty()) slot.pixels = Buffer(m_input.path, m_input.contents.frame_bytes());
        m_input.reader->read(m_frames.at(index), slot.pixels.all());
      } catch (...) {
        slot.failure = std::current_exception();
      }
      change([&] { slot.is_ready = true; });
    });
  }

  void take_next(std::span<std::byte> frame) {
    if (!m_unpacking.valid()) m_unpacking = std::async(std::launch::async, &AheadReader::unpack_all, this);
    Slot& slot = m_slots[m_taken % m_slots.size()];
    {
      std::unique_lock lock(m_mutex);
      m_changed.wait(lock, [&] { return slot.is_ready; });
    }
    if (slot.failure) std::rethrow_exception(slot.failure);
    // One thread copies about as fast as eight unpack.
    const std::int64_t pieces = pieces_for(m_workers.threads(), 8);
    const std::int64_t length = pieces_for(std::ssize(frame), pieces);
    m_workers.for_each(pieces, 0, [&](std::int64_t piece, Lane& /*lane*/) {
      const IndexRange bytes = IndexRange{piece * length, length}.within({0, std::ssize(frame)});
      std::copy_n(slot.pixels.data() + bytes.first, bytes.count, frame.data() + bytes.first);
    });
    change([&] {
      slot.is_ready = false;
      ++m_taken;
    });
  }

  Source m_input;
  Stride m_frames;
  std::int64_t m_count;
  Workers& m_workers;
  std::vector<Slot> m_slots;
  std::mutex m_mutex;
  std::condition_variable m_changed;
  std::int64_t m_taken = 0;
  bool m_is_ending = false;
  std::future<void> m_unpacking;
};

bool is_read_ahead(const Contents& input, const Resources& resources) {
  // Smaller frames come by the dozen in a block, which evens their times out.
  constexpr std::int64_t least_frame_bytes = 1 << 19;
  return input.reads_concurrently && input.is_packed() && resources.workers->threads() > 1 &&
         input.task_bytes >= input.frame_bytes() && input.frame_bytes() >= least_frame_bytes;
}

}  // namespace

std::int64_t block_frames_for(const Contents& input, const Resources& resources) {
  return is_read_ahead(input, resources) ? pieces_for(resources.workers->threads(), 8)
                                         : resources.busy_frames(input);
}

Source reading_ahead(const Source& input, const Stride& frames, std::int64_t count,
                     const Resources& resources) {
  Workers& workers = *resources.workers;
  const std::int64_t slots = std::min(
      {count, workers.threads() * std::int64_t{3} / 2, workers.spare_bytes() / input.contents.frame_bytes()});
  if (!is_read_ahead(input.contents, resources) || slots < 2) return input;
  Source ahead = input;
  ahead.reader = std::make_shared<AheadReader>(input, frames, count, slots, workers);
  ahead.timings = nullptr;
  return ahead;
}

}  // namespace kopix::job
