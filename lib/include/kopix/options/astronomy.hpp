#pragma once

#include <cstdint>
#include <optional>

namespace kopix {

/// The one value that stands for many pixels. NaN is skipped.
enum class Average : std::uint8_t { median, mean };

/// Overscan columns give a level for each row, and overscan rows one for each column.
enum class OverscanAxis : std::uint8_t { cols, rows };

struct OverscanOptions {
  /// The columns, or rows, that no light reaches.
  std::int64_t first = 0;
  std::int64_t count = 0;
  OverscanAxis axis = OverscanAxis::cols;
  Average method = Average::median;
};

struct NormaliseOptions {
  Average method = Average::median;
  /// The level that every frame gets. By default it is that of the call's first frame.
  std::optional<double> level = {};
};

}  // namespace kopix
