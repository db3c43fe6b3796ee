#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <kopix/element_type.hpp>

// Each parser takes the whole text, in decimal, or gives nothing.

namespace kopix {

/// As in Python: half-open, from 0, and counted from the far end if negative.
struct Slice {
  std::optional<std::int64_t> start = {};
  std::optional<std::int64_t> stop = {};
  std::int64_t step = 1;
  /// Whether it is the one item at `start`.
  bool is_index = false;

  friend bool operator==(const Slice&, const Slice&) = default;
};

/// The values that are measurements, with both ends. Any other is a marker, as for a gap or a dead pixel.
struct ValidRange {
  double low = -std::numeric_limits<double>::infinity();
  double high = std::numeric_limits<double>::infinity();
};

/// A number for each axis of a window. Unless the frames have one, the stack is no volume.
template <class Number>
struct PerSide {
  Number rows;
  Number cols;
  std::optional<Number> frames = {};
};

/// The size of a window.
struct Sides {
  std::int64_t rows;
  std::int64_t cols;
  std::int64_t frames = 1;
};

std::string lower_case(std::string_view text);

std::optional<std::int64_t> parse_integer(std::string_view text);
/// A finite number.
std::optional<double> parse_number(std::string_view text);
/// "1,2,1".
std::optional<std::vector<double>> parse_numbers(std::string_view text);
/// "100,22,26" or "100x22x26": two to four positive extents.
std::optional<std::vector<std::int64_t>> parse_extents(std::string_view text);
/// "5" for rows and columns, "3x5" for each of them, or "2x3x5" for frames too. A comma might be a decimal
/// one.
std::optional<PerSide<double>> parse_per_side(std::string_view text);
/// The same, with whole numbers.
std::optional<PerSide<std::int64_t>> parse_counts_per_side(std::string_view text);
/// The same, and all are positive.
std::optional<Sides> parse_sides(std::string_view text);
/// "A", "A:B" or "A:B:STEP", where any part beside a colon may be left out. It is not empty on every axis.
std::optional<Slice> parse_slice(std::string_view text);
/// As parse_slice takes it.
std::string spelled(const Slice& slice);
/// "LOW:HIGH" with LOW <= HIGH; either may be left out.
std::optional<ValidRange> parse_valid_range(std::string_view text);
/// "u16" or NumPy's "uint16", in either case.
std::optional<ElementType> parse_type(std::string_view text);

}  // namespace kopix
