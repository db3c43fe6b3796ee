#pragma once

#include <CLI/CLI.hpp>

#include <algorithm>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <kopix/element_type.hpp>
#include <kopix/options/border.hpp>

#include "io/failure.hpp"
#include "io/parse.hpp"

namespace kopix::cli {

/// Adds an option whose one value goes through `parse`, which gives nothing unless the text is `expected`.
template <class Target, class Parser>
CLI::Option* add_parsed(CLI::App& command, const std::string& name, Target& target, const Parser& parse,
                        const std::string& expected, const std::string& help) {
  const auto store = [name, expected, parse = parse, &target](const std::string& value) {
    const auto parsed = parse(value);
    if (!parsed) throw CLI::ValidationError(name, text("expected ", expected, ", not '", value, "'"));
    target = *parsed;  // NOLINT(bugprone-optional-value-conversion): only some targets are optional
  };
  return command.add_option_function<std::string>(name, store, help);
}

template <class Value>
using Choices = std::vector<std::pair<std::string, Value>>;

template <class Target, class Value>
CLI::Option* add_choice(CLI::App& command, const std::string& name, Target& target,
                        const Choices<Value>& choices, const std::string& help) {
  std::string names;
  for (const auto& choice : choices) names += (names.empty() ? "" : "|") + choice.first;
  const auto find = [choices](const std::string& given) -> std::optional<Value> {
    for (const auto& [word, value] : choices) {
      if (word == given) return value;
    }
    return std::nullopt;
  };
  return add_parsed(command, name, target, find, names, help)->type_name(names);
}

template <class Number>
CLI::Option* add_number(CLI::App& command, const std::string& name, Number& target, const std::string& help) {
  return add_parsed(command, name, target, parse_number, "a finite number", help)->type_name("NUMBER");
}

inline CLI::Option* add_count(CLI::App& command, const std::string& name, std::int64_t& target,
                              const std::string& help) {
  const auto parse_positive = [](const std::string& value) {
    const std::optional<std::int64_t> count = parse_integer(value);
    return count > 0 ? count : std::nullopt;
  };
  return add_parsed(command, name, target, parse_positive, "a whole number above 0", help)->type_name("N");
}

/// A number of bytes, with a unit in powers of 1024.
inline CLI::Option* add_size(CLI::App& command, const std::string& name, std::optional<std::int64_t>& target,
                             const std::string& help) {
  std::map<std::string, double> units{{"b", 1}};
  double bytes = 1;
  for (const std::string letter : {"k", "m", "g", "t"}) {
    bytes *= 1024;
    for (const char* ending : {"", "b", "ib"}) units[letter + ending] = bytes;
  }
  const auto parse_bytes = [](const std::string& value) {
    const std::optional<double> size = parse_number(value);
    return size >= 1 ? std::optional(static_cast<std::int64_t>(std::min(*size, 0x1p56))) : std::nullopt;
  };
  // CLI11 would take a unit alone, as an unset variable leaves it, for one of them.
  const auto in_bytes = [with_unit = CLI::AsNumberWithUnit(units)](std::string& value) {
    return value.find_first_of("0123456789") == std::string::npos ? "" : with_unit(value);
  };
  return add_parsed(command, name, target, parse_bytes, "a size above 0, such as 256M", help)
      ->transform(CLI::Validator(in_bytes, ""))
      ->type_name("SIZE");
}

template <class Target>
CLI::Option* add_file(CLI::App& command, const std::string& name, Target& target, const std::string& help) {
  const auto parse_path = [](const std::string& given) {
    return given.empty() ? std::nullopt : std::optional<std::filesystem::path>(given);
  };
  return add_parsed(command, name, target, parse_path, "a file", help)->type_name("FILE");
}

template <class Options>
void add_border(CLI::App& command, Options& options, const std::string& by_default = "(default reflect)") {
  const Choices<Border> borders{{"reflect", Border::reflect},
                                {"mirror", Border::mirror},
                                {"nearest", Border::nearest},
                                {"wrap", Border::wrap},
                                {"constant", Border::constant}};
  add_choice(command, "--border", options.border, borders,
             "What lies past the edges, as in SciPy " + by_default);
  add_number(command, "--border-value", options.border_value, "The value of a constant border (default 0)");
}

template <class Options>
void check_border(const Options& options) {
  if (options.border_value != 0 && options.border != Border::constant) {
    throw CLI::ValidationError("--border-value", "needs --border constant");
  }
}

inline Choices<ElementType> type_choices() {
  Choices<ElementType> choices;
  for (const ElementType type : element_types) choices.emplace_back(name_of(type), type);
  return choices;
}

}  // namespace kopix::cli
