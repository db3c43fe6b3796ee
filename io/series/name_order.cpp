#include "io/series/name_order.hpp"

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <numeric>
#include <set>
#include <string_view>
#include <tuple>

#include "common/failure.hpp"

namespace kopix::io {
namespace {

constexpr std::string_view digits = "0123456789";

/// A name is a list of these. The last has only text.
struct Part {
  std::string_view text;
  bool is_negative = false;
  std::string_view whole = {};
  std::string_view fraction = {};
  /// The whole number, its fraction and its exponent.
  std::string_view magnitude = {};

  /// Whether the digits after the point could be a second counter, as in a version number.
  [[nodiscard]] bool could_count() const {
    return !fraction.empty() && !is_negative && magnitude.end() == fraction.end();
  }
};

using Parts = std::vector<Part>;

std::string_view leading_digits(std::string_view text) {
  return text.substr(0, text.find_first_not_of(digits));
}

/// The digits after `mark` at the start of the text, if there are any.
std::string_view digits_after(std::string_view mark, std::string_view text) {
  return text.starts_with(mark) ? leading_digits(text.substr(mark.size())) : std::string_view();
}

Parts parts_of(std::string_view name) {
  Parts parts;
  for (std::size_t start = name.find_first_of(digits); start != std::string_view::npos;
       start = name.find_first_of(digits)) {
    Part part{.text = name.substr(0, start)};
    name.remove_prefix(start);
    part.whole = leading_digits(name);
    std::size_t length = part.whole.size();
    // A chain of three numbers with points between them is a date or a version.
    const std::string_view next = digits_after(".", name.substr(length));
    if (!next.empty() && (parts.empty() || part.text != ".") &&
        digits_after(".", name.substr(length + 1 + next.size())).empty()) {
      part.fraction = next;
      length += 1 + next.size();
    }
    for (const std::string_view mark : {"e-", "e+", "E-", "E+"}) {
      // Other letters e end words, or are hexadecimal.
      const std::size_t exponent = digits_after(mark, name.substr(length)).size();
      if (part.whole.size() == 1 && (exponent == 1 || exponent == 2)) length += mark.size() + exponent;
    }
    part.magnitude = name.substr(0, length);
    name.remove_prefix(length);
    parts.push_back(part);
  }
  parts.push_back({.text = name});
  return parts;
}

/// Takes the signs out of the texts. A hyphen is a sign where it follows another separator, as in tilt_-20,
/// or where some name lacks it, as in t-20 beside t20. In scan-1 and scan-2 it is none.
void find_signs(const std::vector<std::string>& names, std::vector<Parts>& parsed) {
  const auto folder_of = [&](std::size_t name) {
    return std::string_view(names[name]).substr(0, names[name].rfind('/') + 1);
  };
  // A number in a file's own name is compared only with those in the same folder.
  const auto context_of = [&](std::size_t name, const Part& part) {
    const std::string_view folder = folder_of(name);
    return part.whole.data() >= folder.data() + folder.size() ? folder : std::string_view();
  };
  std::set<std::tuple<std::string_view, std::size_t, std::string_view>> without_hyphen;
  for (std::size_t name = 0; name < names.size(); ++name) {
    for (std::size_t index = 0; index + 1 < parsed[name].size(); ++index) {
      Part& part = parsed[name][index];
      if (part.text.ends_with('+')) part.text.remove_suffix(1);
      without_hyphen.emplace(context_of(name, part), index, part.text);
    }
  }
  for (std::size_t name = 0; name < names.size(); ++name) {
    for (std::size_t index = 0; index + 1 < parsed[name].size(); ++index) {
      Part& part = parsed[name][index];
      if (!part.text.ends_with('-')) continue;
      const std::string_view before = part.text.substr(0, part.text.size() - 1);
      const bool follows_separator =
          before.empty() ? index == 0 : before.find_last_of("_-=/ ,(") == before.size() - 1;
      part.is_negative =
          follows_separator || without_hyphen.contains({context_of(name, part), index, before});
      if (part.is_negative) part.text = before;
    }
  }
}

long double value_of(std::string_view number) {
  long double value = 0;
  std::from_chars(number.data(), number.data() + number.size(), value);
  return value;
}

enum class Point : std::uint8_t { decimal, separator };

/// The places of the names, in order.
std::vector<std::size_t> order_of(const std::vector<std::string>& names, const std::vector<Parts>& parsed,
                                  Point point) {
  using Key = std::vector<std::tuple<std::string, long double, long double>>;
  std::vector<Key> keys(names.size());
  for (std::size_t index = 0; index < names.size(); ++index) {
    for (const Part& part : parsed[index]) {
      const bool counts = point == Point::separator && part.could_count();
      // Among the characters of the text, a number sorts as a digit does.
      keys[index].emplace_back(std::string(part.text) + (part.whole.empty() ? "" : "0"),
                               (part.is_negative ? -1 : 1) * value_of(counts ? part.whole : part.magnitude),
                               counts ? value_of(part.fraction) : 0);
    }
  }
  std::vector<std::size_t> order(names.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::size_t index) { return std::tie(keys[index], names[index]); });
  return order;
}

/// Counters of unequal length have no leading zeros, and are not all halves, quarters and the like.
bool are_surely_decimals(const std::vector<Parts>& names) {
  bool all_end_in_5 = true;
  for (const Parts& parts : names) {
    for (const Part& part : parts) {
      if (!part.could_count() || part.fraction.size() == 1) continue;
      if (part.fraction.starts_with('0')) return true;
      all_end_in_5 &= part.fraction.ends_with('5');
    }
  }
  return all_end_in_5;
}

}  // namespace

std::vector<Path> in_natural_order(const Path& pattern, const std::vector<std::string>& names) {
  std::vector<Parts> parsed(names.size());
  std::ranges::transform(names, parsed.begin(), parts_of);
  find_signs(names, parsed);
  const std::vector<std::size_t> order = order_of(names, parsed, Point::decimal);
  if (!are_surely_decimals(parsed)) {
    const std::vector<std::size_t> counted = order_of(names, parsed, Point::separator);
    if (const auto [one, other] = std::ranges::mismatch(order, counted); one != order.end()) {
      fail(pattern, "its order is ambiguous: ", names[*one], " comes before ", names[*other],
           " as a decimal number, but after it as two counters; give all names as many digits after the "
           "point");
    }
  }
  std::vector<Path> files(names.size());
  std::ranges::transform(order, files.begin(), [&](std::size_t index) { return names[index]; });
  return files;
}

}  // namespace kopix::io
