#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>

#include "io/file/output_file.hpp"
#include "io/file/work_file.hpp"
#include "io/formats.hpp"
#include "job/ranks/ranks.hpp"

namespace kopix::cli {

/// An output that all ranks fill together. Formats that only take whole frames in order get them at the end,
/// from a hidden raw file, unless they come that way. All ranks make it, and all call finish().
class Sink {
 public:
  Sink(const Ranks& ranks, const Output& target, const Contents& contents);

  [[nodiscard]] const Contents& contents() const { return m_contents; }
  /// The memory that finish() takes if the frames have come in parts.
  [[nodiscard]] std::int64_t assembly_bytes() const { return m_is_array ? 0 : m_contents.frame_bytes(); }

  /// `first` counts the elements of all frames. Each rank writes in order, and always whole frames or never.
  void write(std::int64_t first, std::span<const std::byte> elements);
  void finish();

 private:
  void append_array(const Path& file);

  const Ranks& m_ranks;
  Path m_path;
  Contents m_contents;
  bool m_is_array;
  /// Only the first rank has these two.
  std::unique_ptr<Writer> m_writer;
  std::optional<OutputFile> m_interim;
  std::optional<WorkFile> m_array;
  std::int64_t m_offset = 0;
};

}  // namespace kopix::cli
