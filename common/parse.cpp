#include "common/parse.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <system_error>

namespace kopix {
namespace {

template <class Number>
std::optional<Number> parse_whole(std::string_view text) {
  while (text.starts_with(' ')) text.remove_prefix(1);
  while (text.ends_with(' ')) text.remove_suffix(1);
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  Number value{};
  const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || stop != text.data() + text.size()) return std::nullopt;
  return value;
}

template <class Number>
std::optional<std::vector<Number>> parse_list(std::string_view text, std::string_view separators,
                                              std::optional<Number> (*parse_item)(std::string_view)) {
  std::vector<Number> items;
  for (;;) {
    const std::size_t separator = text.find_first_of(separators);
    const std::optional<Number> item = parse_item(text.substr(0, separator));
    if (!item) return std::nullopt;
    items.push_back(*item);
    if (separator == std::string_view::npos) return items;
    text.remove_prefix(separator + 1);
  }
}

template <class Number>
std::optional<PerSide<Number>> per_side(const std::optional<std::vector<Number>>& numbers) {
  if (!numbers || numbers->size() > 3) return std::nullopt;
  if (numbers->size() < 3) return PerSide<Number>{numbers->front(), numbers->back()};
  return PerSide<Number>{(*numbers)[1], (*numbers)[2], (*numbers)[0]};
}

}  // namespace

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return lower;
}

std::optional<std::int64_t> parse_integer(std::string_view text) {
  return parse_whole<std::int64_t>(text);
}

std::optional<double> parse_number(std::string_view text) {
  const std::optional<double> number = parse_whole<double>(text);
  return number && std::isfinite(*number) ? number : std::nullopt;
}

std::optional<std::vector<double>> parse_numbers(std::string_view text) {
  return parse_list(text, ",", parse_number);
}

std::optional<std::vector<std::int64_t>> parse_extents(std::string_view text) {
  auto extents = parse_list(text, ",x", parse_integer);
  if (!extents || extents->size() < 2 || extents->size() > 4 || std::ranges::min(*extents) < 1)
    return std::nullopt;
  return extents;
}

std::optional<PerSide<double>> parse_per_side(std::string_view text) {
  return per_side(parse_list(text, "x", parse_number));
}

std::optional<PerSide<std::int64_t>> parse_counts_per_side(std::string_view text) {
  return per_side(parse_list(text, "x", parse_integer));
}

std::optional<Sides> parse_sides(std::string_view text) {
  const auto sides = parse_counts_per_side(text);
  if (!sides || std::min({sides->rows, sides->cols, sides->frames.value_or(1)}) < 1) return std::nullopt;
  return Sides{sides->rows, sides->cols, sides->frames.value_or(1)};
}

std::optional<Slice> parse_slice(std::string_view text) {
  // No axis is longer, and sums and products with an extent then cannot overflow.
  constexpr std::int64_t furthest = std::int64_t{1} << 50;
  std::vector<std::optional<std::int64_t>> parts;
  for (std::size_t start = 0; start <= text.size();) {
    const std::string_view part = text.substr(start, text.find(':', start) - start);
    const std::optional<std::int64_t> number = parts.emplace_back(parse_integer(part));
    if (!part.empty() && (number < -furthest || number > furthest)) return std::nullopt;
    start += part.size() + 1;
  }
  if (text.empty() || parts.size() > 3) return std::nullopt;
  if (parts.size() == 1) return Slice{.start = parts[0], .is_index = true};
  parts.resize(3);
  const Slice slice{parts[0], parts[1], parts[2].value_or(1)};
  if (slice.step == 0) return std::nullopt;
  const std::int64_t start = slice.start.value_or(slice.step > 0 ? 0 : -1);
  if (!slice.stop || (start < 0) != (*slice.stop < 0)) return slice;
  return (slice.step > 0 ? *slice.stop > start : *slice.stop < start) ? std::optional(slice) : std::nullopt;
}

std::string spelled(const Slice& slice) {
  const auto end = [](const std::optional<std::int64_t>& index) {
    return index ? std::to_string(*index) : "";
  };
  if (slice.is_index) return end(slice.start);
  return end(slice.start) + ':' + end(slice.stop) + (slice.step == 1 ? "" : ':' + end(slice.step));
}

std::optional<ValidRange> parse_valid_range(std::string_view text) {
  const std::size_t colon = text.find(':');
  if (colon == std::string_view::npos || text.size() == 1) return std::nullopt;
  const ValidRange all;
  const std::optional<double> low = colon == 0 ? all.low : parse_number(text.substr(0, colon));
  const std::optional<double> high =
      colon + 1 == text.size() ? all.high : parse_number(text.substr(colon + 1));
  if (!low || !high || *low > *high) return std::nullopt;
  return ValidRange{*low, *high};
}

std::optional<ElementType> parse_type(std::string_view text) {
  std::string name = lower_case(text);
  for (const std::string_view kind : {"uint", "int", "float", "complex"}) {
    if (name.starts_with(kind)) name.erase(1, kind.size() - 1);
  }
  for (const ElementType real : element_types) {
    for (const ElementType type : {real, complex_type(real)}) {
      if (name_of(type) == name) return type;
    }
  }
  return std::nullopt;
}

}  // namespace kopix
