#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>

#include "common/work_file.hpp"
#include "io/file/output_file.hpp"
#include "io/formats.hpp"
#include "job/ranks/ranks.hpp"
#include "job/sink.hpp"

namespace kopix::cli {

/// A file that all ranks fill together. Formats that only take whole rows in order get them at the end,
/// from a hidden raw file, unless they come that way. All ranks make it, and all call finish().
class FileSink final : public job::Sink {
 public:
  FileSink(const job::Ranks& ranks, const io::Output& target, const Contents& contents);

  [[nodiscard]] const Contents& contents() const { return m_contents; }

  [[nodiscard]] std::int64_t writer_bytes() const override;
  void keep_only(const std::vector<std::int64_t>& frames) override;
  job::SharedFile make_shared_file() override;
  void write(std::int64_t first, std::span<const std::byte> elements) override;
  void finish();

 private:
  void open();
  [[nodiscard]] Path make_interim();
  void append_array(const Path& file);

  const job::Ranks& m_ranks;
  io::Output m_target;
  Contents m_contents;
  /// Only the first rank has these two.
  std::unique_ptr<io::Writer> m_writer;
  std::optional<io::OutputFile> m_interim;
  std::optional<WorkFile> m_array;
  std::int64_t m_offset = 0;
  /// The elements that the writer has had.
  std::int64_t m_appended = 0;
};

}  // namespace kopix::cli
