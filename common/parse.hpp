#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

// Each parser takes the whole text, in decimal, or gives nothing.

namespace kopix {

/// Half-open, from 0. Without an end it runs to the edge of the image.
struct Range {
  std::int64_t begin = 0;
  std::optional<std::int64_t> end;
};

std::optional<std::int64_t> parse_integer(std::string_view text);
/// A finite number.
std::optional<double> parse_number(std::string_view text);
/// "1,2,1".
std::optional<std::vector<double>> parse_numbers(std::string_view text);
/// "100,22,26" or "100x22x26": two to four positive extents.
std::optional<std::vector<std::int64_t>> parse_extents(std::string_view text);
/// "A:B" with 0 <= A < B; either may be left out.
std::optional<Range> parse_range(std::string_view text);

}  // namespace kopix
