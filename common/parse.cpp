#include "common/parse.hpp"

#include <algorithm>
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

}  // namespace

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

std::optional<Range> parse_range(std::string_view text) {
  const std::size_t colon = text.find(':');
  if (colon == std::string_view::npos) return std::nullopt;
  const std::optional<std::int64_t> begin = colon == 0 ? 0 : parse_integer(text.substr(0, colon));
  if (!begin || *begin < 0) return std::nullopt;
  if (colon + 1 == text.size()) return Range{.begin = *begin, .end = std::nullopt};
  const std::optional<std::int64_t> end = parse_integer(text.substr(colon + 1));
  if (!end || *end <= *begin) return std::nullopt;
  return Range{.begin = *begin, .end = end};
}

}  // namespace kopix
