#include "common/selection.hpp"

#include <utility>

namespace kopix {
namespace {

class Selection final : public Reader {
 public:
  Selection(const Source& stack, std::vector<std::int64_t> frames)
      : m_stack(stack.reader), m_frames(std::move(frames)), m_contents(stack.contents) {
    m_contents.shape.frames = std::ssize(m_frames);
    m_contents.has_plain_rows = false;
  }

  [[nodiscard]] Contents contents() const override { return m_contents; }

  void read(std::int64_t first, std::span<std::byte> frames) override {
    const std::int64_t frame_bytes = m_contents.frame_bytes();
    while (!frames.empty()) {
      std::int64_t run = 1;
      while (run * frame_bytes < std::ssize(frames) && m_frames[first + run] == m_frames[first] + run) ++run;
      m_stack->read(m_frames[first], frames.first(run * frame_bytes));
      frames = frames.subspan(run * frame_bytes);
      first += run;
    }
  }

 private:
  std::shared_ptr<Reader> m_stack;
  std::vector<std::int64_t> m_frames;
  Contents m_contents;
};

}  // namespace

Source selection_of(const Source& stack, std::vector<std::int64_t> frames) {
  const auto reader = std::make_shared<Selection>(stack, std::move(frames));
  return {stack.path, reader, reader->contents()};
}

}  // namespace kopix
