#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "common/buffer.hpp"
#include "job/part.hpp"
#include "job/resources.hpp"
#include "job/sink.hpp"

namespace kopix::job {

/// Takes whole rows of a stack, and gives another sink the stack whose frames and rows have changed places.
/// Each row would be a write of its own, so it gathers the same rows of neighbouring frames, which are
/// neighbours there.
class SwappingSink final : public Sink {
 public:
  /// `stack` is what it takes. It gathers in `bytes`, and messages call that `input`.
  SwappingSink(Sink& swapped, const Contents& stack, std::int64_t bytes, const Path& input, Workers& workers);

  /// More would make no write faster.
  [[nodiscard]] static std::int64_t useful_bytes(const Contents& stack);

  [[nodiscard]] std::int64_t writer_bytes() const override { return m_swapped.writer_bytes(); }
  void write(std::int64_t first, std::span<const std::byte> elements) override;
  /// Passes on what it holds.
  void flush();

 private:
  void take(std::int64_t frame, const IndexRange& rows, std::span<const std::byte> bytes);
  /// `runs` has a run of the part's frames for each of its rows, `pitch` frames apart.
  void pass_on(const Part& part, std::span<const std::byte> runs, std::int64_t pitch);
  /// How many frames of that many rows it can hold.
  [[nodiscard]] std::int64_t capacity(std::int64_t rows) const;

  Sink& m_swapped;
  Shape m_shape;
  std::int64_t m_row_bytes;
  Workers& m_workers;
  Buffer m_gathered;
  Part m_held;
};

}  // namespace kopix::job
