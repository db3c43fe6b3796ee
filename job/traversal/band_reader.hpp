#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "common/source.hpp"
#include "common/work_file.hpp"
#include "job/progress.hpp"
#include "job/traversal/row_exchange.hpp"

namespace kopix::job {

/// This rank's elements of each frame, and how many of them go at a time.
struct Bands {
  IndexRange elements;
  std::int64_t length = 1;

  [[nodiscard]] bool are_read_directly(const Source& input) const;
};

/// How the bands of all frames come from the input.
enum class BandReading : std::uint8_t {
  /// Each is read by itself, or cut from whole frames.
  from_input,
  /// The ranks take turns to unpack the frames, and give each other their one band as they go.
  in_turns,
  /// The input is read once, into a temporary file in which each band is one run.
  sorted,
};

/// All ranks call this, and get the same.
BandReading reading_for(const Source& input, const Bands& bands, const Ranks& ranks);

/// The least memory that it takes to read bands that are not read directly.
std::int64_t cutting_bytes(const Contents& input, const Ranks& ranks);

class BandReader {
 public:
  /// All ranks make it. `block_frames` is the most that read() is asked for.
  BandReader(const Source& input, const Bands& bands, BandReading reading, std::int64_t block_frames,
             const Resources& resources, Progress& progress);

  /// If they take turns, all ranks call this for the same frames, on their main threads.
  void read(const IndexRange& band, std::int64_t first_frame, std::span<std::byte> bands) const;

 private:
  void sort(Progress& progress);
  /// Puts this rank's rows of a part where its bands lie in the temporary file.
  void store(const Part& part, std::span<const std::byte> rows, const WorkFile& sorted) const;
  [[nodiscard]] std::int64_t offset_of(const IndexRange& band, std::int64_t frame) const;

  const Source& m_input;
  const Resources& m_resources;
  Bands m_bands;
  std::optional<RowExchange> m_turns;
  std::optional<WorkFile> m_sorted;
};

}  // namespace kopix::job
