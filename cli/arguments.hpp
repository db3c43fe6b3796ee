#pragma once

#include <CLI/CLI.hpp>

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <kopix/element_type.hpp>

#include "failure.hpp"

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

inline Choices<ElementType> type_choices() {
  Choices<ElementType> choices;
  for (const ElementType type : element_types) choices.emplace_back(name_of(type), type);
  return choices;
}

}  // namespace kopix::cli
