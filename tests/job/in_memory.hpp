#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <random>
#include <span>
#include <vector>

#include "common/source.hpp"
#include "job/sink.hpp"

// A job's input and output without any file.

namespace kopix::job {

/// Whole numbers from `low` to `low` + 255 as f32, so that small sums of them are exact.
class MemoryReader : public Reader {
 public:
  explicit MemoryReader(const Shape& shape, float low = 0)
      : values(shape.elements()),
        m_contents{.shape = shape, .type = ElementType::f32, .has_plain_rows = true} {
    std::minstd_rand random(7);
    std::ranges::generate(values, [&] { return low + static_cast<float>(random() % 256); });
  }

  [[nodiscard]] Contents contents() const override { return m_contents; }
  void read(std::int64_t first, std::span<std::byte> frames) override { read_rows(first, 0, frames); }
  void read_rows(std::int64_t frame, std::int64_t first_row, std::span<std::byte> rows) override {
    const auto rest = std::as_bytes(std::span(values).subspan(m_contents.element_at(frame, first_row)));
    if (rows.size() > rest.size()) throw std::logic_error("a read passes the end of the stack");
    std::copy_n(rest.begin(), rows.size(), rows.begin());
    ++reads;
  }

  std::vector<float> values;
  int reads = 0;

 private:
  Contents m_contents;
};

inline Source source_of(const std::shared_ptr<MemoryReader>& reader) {
  return {"memory", reader, reader->contents()};
}

class MemorySink : public Sink {
 public:
  explicit MemorySink(const Contents& result) : values(result.shape.elements(), -1), m_result(result) {}

  [[nodiscard]] std::int64_t writer_bytes() const override { return 0; }
  void keep_only(const std::vector<std::int64_t>& frames) override {
    values.resize(m_result.element_at(std::ssize(frames), 0));
  }
  void write(std::int64_t first, std::span<const std::byte> elements) override {
    const auto rest = std::as_writable_bytes(std::span(values).subspan(first));
    if (elements.size() > rest.size()) throw std::logic_error("a write passes the end of the result");
    std::ranges::copy(elements, rest.begin());
  }

  std::vector<float> values;

 private:
  Contents m_result;
};

}  // namespace kopix::job
