#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "common/source.hpp"
#include "common/work_file.hpp"
#include "job/progress.hpp"

namespace kopix::job {

/// A rank's elements of every frame, cut into bands.
struct Bands {
  IndexRange elements;
  std::int64_t length = 1;

  [[nodiscard]] bool are_read_directly(const Source& input) const;
};

/// Reads one band after another through all frames.
class BandReader {
 public:
  /// To `sort`, it first copies the bands to a temporary file, each in one piece.
  BandReader(const Source& input, const Bands& bands, bool sort, Progress& progress);

  void read(const IndexRange& band, std::int64_t first_frame, std::span<std::byte> bands) const;

 private:
  [[nodiscard]] std::int64_t offset_of(const IndexRange& band, std::int64_t frame) const;

  const Source& m_input;
  Bands m_bands;
  std::optional<WorkFile> m_sorted;
};

}  // namespace kopix::job
