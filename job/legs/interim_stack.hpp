#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "common/buffer.hpp"
#include "common/reader.hpp"
#include "common/work_file.hpp"
#include "job/resources.hpp"
#include "job/sink.hpp"

namespace kopix::job {

/// The stack between two legs. It takes no room until it is opened. One process keeps it in memory or in a
/// temporary file, and several ranks share a file beside the output.
class InterimStack final : public Sink, public Reader {
 public:
  /// Messages call it `input`.
  InterimStack(Path input, const Contents& contents, const Resources& resources);

  [[nodiscard]] std::int64_t bytes() const { return m_contents.shape.frames * m_contents.frame_bytes(); }
  [[nodiscard]] std::int64_t bytes_in_memory() const { return std::ssize(m_memory.all()); }

  /// All ranks call these two: before a leg first writes it, and when each leg has.
  void open(bool in_memory, Sink& output);
  void publish();

  [[nodiscard]] std::int64_t writer_bytes() const override { return 0; }
  void write(std::int64_t first, std::span<const std::byte> elements) override;

  [[nodiscard]] Contents contents() const override { return m_contents; }
  void read(std::int64_t first, std::span<std::byte> frames) override { read_rows(first, 0, frames); }
  void read_rows(std::int64_t frame, std::int64_t first_row, std::span<std::byte> rows) override;

 private:
  Path m_input;
  Contents m_contents;
  const Resources& m_resources;
  Buffer m_memory;
  std::optional<SharedFile> m_shared;
  std::optional<WorkFile> m_file;
};

}  // namespace kopix::job
