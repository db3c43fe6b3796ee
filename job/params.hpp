#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include <kopix/element_type.hpp>
#include <kopix/options/astronomy.hpp>
#include <kopix/options/border.hpp>

#include "common/failure.hpp"
#include "common/parse.hpp"
#include "job/step_input.hpp"

// The options of a step or a command, as data from which a front end makes its parser and its help.

namespace kopix::job {

struct Param {
  /// Without leading dashes.
  std::string name;
  std::string help;
  /// What stands for the value in the help, such as "FILE". A flag has none.
  std::string value_name;
  /// Completes "expected ..." in the message for a value that `set` refuses.
  std::string expected;
  /// Stores the value, or returns false.
  std::function<bool(const std::string&)> set;
  /// A param that is an image has this. If it has `set` too, it takes what that refuses.
  std::function<void(const ImageOpener&)> set_image = {};
  /// Whether that image is a kernel or a footprint, which the step reads on the host.
  bool holds_weights = false;
  bool is_required = false;
  /// The names of earlier params that must, or must not, be given with this one.
  std::string needs = {};
  std::string excludes = {};
};

/// The names of the params that the user gave.
using Given = std::set<std::string>;

template <class Value>
using Choices = std::vector<std::pair<std::string, Value>>;

/// Each function adds a param that stores into `target`. Its result is valid until the next is added.
class Params {
 public:
  [[nodiscard]] const std::vector<Param>& all() const { return m_all; }

  /// `parse` gives nothing unless the text is as `expected` says.
  template <class Target, class Parser>
  Param& parsed(const std::string& name, Target& target, const Parser& parse, const std::string& value_name,
                const std::string& expected, const std::string& help) {
    const auto set = [parse = parse, &target](const std::string& given) {
      const auto value = parse(given);
      // NOLINTNEXTLINE(bugprone-optional-value-conversion): only some targets are optional
      if (value) target = *value;
      return value.has_value();
    };
    return m_all.emplace_back(Param{name, help, value_name, expected, set});
  }

  Param& flag(const std::string& name, bool& target, const std::string& help) {
    return parsed(
        name, target, [](const std::string& /*none*/) { return std::optional(true); }, "", "", help);
  }

  template <class Target, class Value>
  Param& choice(const std::string& name, Target& target, const Choices<Value>& choices,
                const std::string& help) {
    std::string words;
    for (const auto& known : choices) words += (words.empty() ? "" : "|") + known.first;
    const auto find = [choices](const std::string& given) -> std::optional<Value> {
      for (const auto& [word, value] : choices) {
        if (word == given) return value;
      }
      return std::nullopt;
    };
    return parsed(name, target, find, words, words, help);
  }

  template <class Target>
  Param& number(const std::string& name, Target& target, const std::string& help) {
    return parsed(name, target, parse_number, "NUMBER", "a finite number", help);
  }

  Param& count(const std::string& name, std::int64_t& target, const std::string& help) {
    const auto parse_positive = [](const std::string& given) {
      const std::optional<std::int64_t> value = parse_integer(given);
      return value > 0 ? value : std::nullopt;
    };
    return parsed(name, target, parse_positive, "N", "a whole number above 0", help);
  }

  Param& sides(const std::string& name, Sides& target, const std::string& help) {
    return parsed(name, target, parse_sides, "N|RxC|FxRxC",
                  "a whole number above 0, ROWSxCOLS such as 3x5, or FRAMESxROWSxCOLS", help);
  }

  template <class Target>
  Param& type(const std::string& name, Target& target, bool takes_complex, const std::string& help) {
    std::string words;
    for (const ElementType each : element_types) words += text(words.empty() ? "" : "|", each);
    if (takes_complex) words += text('|', ElementType::c64, '|', ElementType::c128);
    const auto parse = [takes_complex](const std::string& given) {
      const std::optional<ElementType> found = parse_type(given);
      return found && is_complex(*found) && !takes_complex ? std::nullopt : found;
    };
    return parsed(name, target, parse, words, words + ", or NumPy's name for one", help);
  }

  template <class Target>
  Param& average(const std::string& name, Target& target, const std::string& help) {
    return choice(name, target, Choices<Average>{{"median", Average::median}, {"mean", Average::mean}}, help);
  }

  Param& image(const std::string& name, ImageOpener& target, const std::string& help) {
    return m_all.emplace_back(
        Param{name, help, "FILE", "a file", nullptr, [&target](const ImageOpener& open) { target = open; }});
  }

  Param& weights(const std::string& name, ImageOpener& target, const std::string& help) {
    Param& param = image(name, target, help);
    param.holds_weights = true;
    return param;
  }

  Param& number_or_image(const std::string& name, std::optional<double>& number, ImageOpener& target,
                         const std::string& help) {
    Param& param = parsed(name, number, parse_number, "FILE|NUMBER", "a file or a finite number", help);
    param.set_image = [&target](const ImageOpener& open) { target = open; };
    return param;
  }

  /// Adds the border and its value; check_border has the rule between them.
  template <class Options>
  void border(Options& options, const std::string& by_default = "(default reflect)") {
    const Choices<Border> borders{{"reflect", Border::reflect},
                                  {"mirror", Border::mirror},
                                  {"nearest", Border::nearest},
                                  {"wrap", Border::wrap},
                                  {"constant", Border::constant}};
    choice("border", options.border, borders, "What lies past the edges, as in SciPy " + by_default);
    number("border-value", options.border_value, "The value of a constant border (default 0)");
  }

 private:
  std::vector<Param> m_all;
};

template <class Options>
void check_border(const Options& options) {
  if (options.border_value != 0 && options.border != Border::constant)
    throw UsageError("--border-value: needs --border constant");
}

/// The options of a window, with these sides.
template <class Options>
Options with_sides(Options options, const Sides& sides) {
  options.size = sides.rows;
  if (sides.cols != sides.rows) options.horizontal = sides.cols;
  options.depth = sides.frames;
  return options;
}

/// Throws unless one of `names` was given.
inline void require_one_of(const Given& given, const std::vector<std::string>& names) {
  std::string listed;
  for (const std::string& name : names) {
    if (given.contains(name)) return;
    listed += text(listed.empty() ? "" : (&name == &names.back() ? " or " : ", "), "--", name);
  }
  throw UsageError(listed + " is required");
}

}  // namespace kopix::job
