#include "common/selection.hpp"

#include <utility>

namespace kopix {
namespace {

class Selection final : public Reader {
 public:
  Selection(std::shared_ptr<Reader> stack, std::int64_t frames,
            std::function<std::int64_t(std::int64_t)> number_of)
      : m_stack(std::move(stack)), m_number_of(std::move(number_of)), m_contents(m_stack->contents()) {
    m_contents.shape.frames = frames;
  }

  [[nodiscard]] Contents contents() const override { return m_contents; }

  void read(std::int64_t first, std::span<std::byte> frames) override {
    const std::int64_t frame_bytes = m_contents.frame_bytes();
    while (!frames.empty()) {
      const std::int64_t start = m_number_of(first);
      std::int64_t run = 1;
      while (run * frame_bytes < std::ssize(frames) && m_number_of(first + run) == start + run) ++run;
      m_stack->read(start, frames.first(run * frame_bytes));
      frames = frames.subspan(run * frame_bytes);
      first += run;
    }
  }

  void read_rows(std::int64_t frame, std::int64_t first_row, std::span<std::byte> rows) override {
    m_stack->read_rows(m_number_of(frame), first_row, rows);
  }

 private:
  std::shared_ptr<Reader> m_stack;
  std::function<std::int64_t(std::int64_t)> m_number_of;
  Contents m_contents;
};

}  // namespace

std::unique_ptr<Reader> read_selection(std::shared_ptr<Reader> stack, std::int64_t frames,
                                       std::function<std::int64_t(std::int64_t)> number_of) {
  return std::make_unique<Selection>(std::move(stack), frames, std::move(number_of));
}

Source selection_of(const Source& stack, std::vector<std::int64_t> frames) {
  Source selected = stack;
  selected.contents.shape.frames = std::ssize(frames);
  selected.reader =
      read_selection(stack.reader, selected.contents.shape.frames,
                     [frames = std::move(frames)](std::int64_t index) { return frames[index]; });
  return selected;
}

}  // namespace kopix
