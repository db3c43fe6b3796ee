#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include <kopix/detail/plan/map_plan.hpp>
#include <kopix/detail/sample.hpp>

namespace kopix::detail {

/// Throws unless the mask holds u8 and fits the image; returns it broadcast to that.
Region match_mask(std::string_view operation, const Region& mask, const Region& image);

enum class Grouping : std::uint8_t {
  /// All frames are one group, which may be read in any order.
  whole,
  /// Each frame is a group, and the sweep tracks each element's index in its frame.
  by_frame,
};

/// A run's packs start at multiples of this many bytes. So two copies of a frame are summed in the same order
/// if their addresses are equal modulo this.
inline constexpr int run_alignment = 16;

/// A sweep reads every element of a sample once. Its axis 0 is the run: elements that follow each other in
/// memory at one stride. Each run is cut into chunks, and `lanes` lanes read a chunk together.
struct SweepPlan {
  /// Strides along the sweep's axes, and from one group to the next.
  struct Track {
    PerAxis strides{};
    std::int64_t group = 0;
  };

  const std::byte* source = nullptr;
  /// Null without a mask.
  const std::byte* mask = nullptr;
  Track in_source;
  Track in_mask;
  /// An element's index in its frame, by row, column and channel. It rises along a run.
  Track in_order;
  std::int64_t run_length = 0;
  int lanes = 1;
  std::int64_t chunk_length = 0;
  /// The extent of each axis, except that counts[0] is the number of chunks in a run.
  PerAxis counts{};

  [[nodiscard]] std::int64_t chunks() const { return counts[0] * counts[1] * counts[2] * counts[3]; }
  [[nodiscard]] std::string_view path() const { return in_source.strides[0] == 1 ? "rows" : "general"; }
};

/// Checks the mask, and broadcasts it.
Sample checked(std::string_view operation, const Sample& sample);

/// The sample must come from checked(). Throws if a group has more than max_work_items chunks.
SweepPlan plan_sweep(std::string_view operation, const Sample& sample, Grouping grouping,
                     const ChunkShape& chunk);

}  // namespace kopix::detail
