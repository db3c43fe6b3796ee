#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <utility>

#include "common/work_file.hpp"
#include "job/memory/allocator.hpp"

namespace kopix::job {

/// A frame that a step lays on its input. If it is too large for the device, it waits in a temporary file,
/// and not in the files that it was made of: those would be averaged again for each frame of the input.
class HeldRows {
 public:
  HeldRows() = default;
  /// A frame that is on the device already.
  explicit HeldRows(OwnedFrames whole) : m_image(std::move(whole)), m_rows(m_image.rows()) {}
  /// One of which the device holds `band_rows` at a time, or else all. Messages call it `of`.
  HeldRows(Allocator& memory, const Path& of, ElementType type, const Shape& frame,
           std::optional<std::int64_t> band_rows);

  /// Where to put that many rows before `keep`.
  [[nodiscard]] Frames room(std::int64_t count) const { return rows_of(m_image.view(), {0, count}); }
  /// Takes what is in the room for these rows. It waits.
  void keep(const Exec& exec, const IndexRange& rows) const;

  /// With bands they may pass the edges, as those of a wrapping window do. They last until the next call.
  [[nodiscard]] Frames rows(const Exec& exec, const IndexRange& wanted) const;

 private:
  [[nodiscard]] HostFrames on_host(const IndexRange& rows) const;
  [[nodiscard]] std::int64_t offset_of(std::int64_t row) const;

  OwnedFrames m_image;
  std::int64_t m_rows = 0;
  /// These two are null without bands.
  std::shared_ptr<const Buffer> m_buffer;
  std::shared_ptr<const WorkFile> m_file;
};

}  // namespace kopix::job
