#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include "common/index_range.hpp"
#include "common/reader.hpp"
#include "common/timings.hpp"

namespace kopix {

/// Frames that lie where a job computes.
struct ResidentStack {
  void* data = nullptr;
  ElementType type = ElementType::u8;
  Shape shape;
  Strides strides;
};

/// A stack of frames that can be read, from files or from memory. A failure names the frame at fault.
struct Source {
  /// What messages call it.
  Path path;
  std::shared_ptr<Reader> reader;
  Contents contents;
  /// Where the time of its reads is added, if anywhere.
  Timings* timings = nullptr;
  /// Of a scan: gives the "dark" or the "flat" that its own file holds.
  std::function<Source(std::string_view role, const Shape& shape)> open_own = {};
  /// With this, it needs no reader. Only a ResidentRun takes such a source.
  std::optional<ResidentStack> resident = {};

  /// Fills `frames`.
  void read(std::int64_t first, std::span<std::byte> frames) const;
  void read(const Stride& picked, std::span<std::byte> frames) const;
  /// Fills `rows` from one frame. Only for contents that have rows.
  void read_rows(std::int64_t frame, std::int64_t first_row, std::span<std::byte> rows) const;
  /// Fills `bands` with the same run of elements from each frame.
  void read(std::int64_t first, const IndexRange& band, std::span<std::byte> bands) const;

  /// Whether a band costs no more to read than its size suggests. If not, whole frames are read for it.
  [[nodiscard]] bool reads_directly(const IndexRange& band) const;
};

}  // namespace kopix
