#include "job/row_reading.hpp"

#include <algorithm>
#include <memory>
#include <optional>

#include "common/buffer.hpp"

namespace kopix::job {
namespace {

class HeldFrameReader : public Reader {
 public:
  explicit HeldFrameReader(Source stack) : m_stack(std::move(stack)) {}

  [[nodiscard]] Contents contents() const override {
    Contents contents = m_stack.contents;
    contents.packed_rows = contents.shape.rows;
    contents.reader_bytes += contents.frame_bytes();
    return contents;
  }

  void read(std::int64_t first, std::span<std::byte> frames) override { m_stack.reader->read(first, frames); }

  void read_rows(std::int64_t frame, std::int64_t first_row, std::span<std::byte> rows) override {
    const Contents& stack = m_stack.contents;
    if (m_pixels.all().empty()) m_pixels = Buffer(m_stack.path, stack.frame_bytes());
    if (m_frame != frame) {
      m_frame.reset();
      read(frame, m_pixels.all());
      m_frame = frame;
    }
    std::copy_n(m_pixels.data() + stack.element_at(0, first_row) * size_of(stack.type), rows.size(),
                rows.data());
  }

 private:
  Source m_stack;
  Buffer m_pixels;
  std::optional<std::int64_t> m_frame;
};

}  // namespace

Source readable_by_rows(const Source& stack) {
  if (stack.contents.has_rows()) return stack;
  Source held = stack;
  held.reader = std::make_shared<HeldFrameReader>(stack);
  held.contents = held.reader->contents();
  return held;
}

std::int64_t least_rows_to_read(const Contents& stack) {
  constexpr std::int64_t most_unpackings = 16;
  return std::max<std::int64_t>(pieces_for(stack.packed_rows, most_unpackings), 1);
}

}  // namespace kopix::job
