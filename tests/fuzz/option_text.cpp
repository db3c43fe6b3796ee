// Whatever a parser of shapes, sizes, ranges or numbers accepts is within its stated bounds, and parses to
// the same again when it is printed.

#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <iomanip>
#include <string>

#include "cli/arguments/arguments.hpp"
#include "common/parse.hpp"

namespace kopix::cli {
namespace {

void expect(bool holds) {
  if (!holds) std::abort();
}

template <class Number>
std::string listed(const std::vector<Number>& numbers) {
  std::string list;
  for (const Number number : numbers) list += text(list.empty() ? "" : ",", std::setprecision(17), number);
  return list;
}

void try_lists(const std::string& given) {
  if (const auto extents = parse_extents(given)) {
    expect(extents->size() >= 2 && extents->size() <= 4 && std::ranges::min(*extents) > 0);
    expect(parse_extents(listed(*extents)) == extents);
  }
  if (const auto numbers = parse_numbers(given)) {
    expect(std::ranges::all_of(*numbers, [](double number) { return std::isfinite(number); }));
    expect(parse_numbers(listed(*numbers)) == numbers);
  }
}

void try_ranges(const std::string& given) {
  if (const std::optional<Slice> slice = parse_slice(given))
    expect(slice->step != 0 && (slice->start || !slice->is_index) && parse_slice(spelled(*slice)) == slice);
  if (const std::optional<ValidRange> range = parse_valid_range(given)) expect(range->low <= range->high);
  if (const std::optional<ElementType> type = parse_type(given)) expect(parse_type(name_of(*type)) == type);
}

void try_size(const std::string& given) {
  CLI::App command;
  std::optional<std::int64_t> size;
  add_size(command, "memory", size, "");
  try {
    command.parse(std::vector<std::string>{given, "--memory"});
  } catch (const CLI::ParseError&) {
    return;
  }
  expect(size > 0);
}

}  // namespace
}  // namespace kopix::cli

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string given(reinterpret_cast<const char*>(data), size);
  kopix::cli::try_lists(given);
  kopix::cli::try_ranges(given);
  kopix::cli::try_size(given);
  return 0;
}
