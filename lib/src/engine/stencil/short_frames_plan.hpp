#pragma once

#include <cstdint>
#include <optional>

#include <kopix/detail/plan/filter_spec.hpp>
#include <kopix/detail/plan/walk.hpp>

namespace kopix::detail {

/// A filter on frames with so few rows that a team holds all rows in scratch. An image is one channel of one
/// frame, and a piece is a range of its columns.
struct ShortFramesPlan {
  static constexpr int max_rows = 32;
  /// Results that a thread makes at once, along a row or down a column.
  static constexpr int run = 8;
  /// Runs along rows that a team's scratch holds.
  static constexpr int max_runs = 512;

  FilterSpec spec;
  /// Walks the first pixels of the images.
  Walk images;
  /// The source's rows, plus one row of the border value if the border is constant.
  int lines = 0;
  int runs_per_line = 0;
  std::int64_t pieces_per_image = 0;
  std::int64_t pieces = 0;
  int pieces_per_team = 0;
};

/// Returns nothing unless the job is large and would leave the separable kernel's tiles mostly empty.
std::optional<ShortFramesPlan> plan_short_frames(const FilterSpec& spec);

}  // namespace kopix::detail
