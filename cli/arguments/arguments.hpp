#pragma once

#include <CLI/CLI.hpp>

#include <algorithm>
#include <map>
#include <optional>
#include <string>

#include "job/params.hpp"

// Makes CLI11's options of params.

namespace kopix::cli {

inline CLI::Option* add_param(CLI::App& command, const job::Param& param) {
  const std::string name = "--" + param.name;
  const auto store = [name, param](const std::string& value) {
    if (!param.set(value))
      throw CLI::ValidationError(name, text("expected ", param.expected, ", not '", value, "'"));
  };
  CLI::Option* option =
      param.value_name.empty()
          ? command.add_flag_callback(
                name, [store] { store(""); }, param.help)
          : command.add_option_function<std::string>(name, store, param.help)->type_name(param.value_name);
  if (!param.needs.empty()) option->needs("--" + param.needs);
  if (!param.excludes.empty()) option->excludes("--" + param.excludes);
  return option->required(param.is_required);
}

/// Makes the image that a path names.
using OpenerFor = std::function<job::ImageOpener(const Path&)>;

inline void add_params(CLI::App& command, const job::Params& params, const OpenerFor& opener_for = {}) {
  for (job::Param param : params.all()) {
    if (param.set_image) {
      param.set = [set = param.set, set_image = param.set_image, opener_for](const std::string& path) {
        if (set && set(path)) return true;
        set_image(opener_for(path));
        return !path.empty();
      };
    }
    add_param(command, param);
  }
}

inline job::Given given_of(const CLI::App& command, const job::Params& params) {
  job::Given given;
  for (const job::Param& param : params.all()) {
    if (command.count("--" + param.name) > 0) given.insert(param.name);
  }
  return given;
}

/// A number of bytes, with a unit in powers of 1024.
inline void add_size(CLI::App& command, const std::string& name, std::optional<std::int64_t>& target,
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
  job::Params params;
  params.parsed(name, target, parse_bytes, "SIZE", "a size above 0, such as 256M", help);
  add_param(command, params.all().front())->transform(CLI::Validator(in_bytes, ""));
}

}  // namespace kopix::cli
