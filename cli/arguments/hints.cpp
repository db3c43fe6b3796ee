#include "cli/arguments/hints.hpp"

#include <algorithm>
#include <cctype>
#include <numeric>
#include <string_view>
#include <vector>

#include "common/failure.hpp"

namespace kopix::cli {
namespace {

/// The fewest letters to add, remove or change. A name that begins with the word is nearest of all.
std::size_t distance(std::string_view word, std::string_view name) {
  if (word.size() > 2 && name.starts_with(word)) return 0;
  std::vector<std::size_t> row(name.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : word) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 1; i < row.size(); ++i) {
      const std::size_t changed = diagonal + (letter == name[i - 1] ? 0 : 1);
      diagonal = row[i];
      row[i] = std::min({changed, row[i] + 1, row[i - 1] + 1});
    }
  }
  return row.back();
}

std::string nearest(const std::string& word, const std::vector<std::string>& names) {
  const std::string lower = CLI::detail::to_lower(word);
  return std::ranges::min(names, {}, [&](const std::string& name) { return distance(lower, name); });
}

/// The options of a command, and of the steps that were given to it.
void add_option_names(const CLI::App& command, std::vector<std::string>& names) {
  for (const CLI::Option* option : command.get_options()) {
    for (const std::string& name : option->get_lnames()) names.push_back("--" + name);
  }
  for (const CLI::App* given : command.get_subcommands()) add_option_names(*given, names);
}

bool is_like_step(const CLI::App& app, const std::string& word) {
  return app.got_subcommand("run") && word.find_first_of("./") == std::string::npos &&
         std::isalpha(static_cast<unsigned char>(word[0])) != 0;
}

std::string hint_for(const CLI::App& app, const std::string& word) {
  constexpr std::size_t few_slips = 2;
  std::vector<std::string> names;
  const CLI::App& command = app.get_subcommands().empty() ? app : *app.get_subcommands().front();
  if (word.starts_with("--")) {
    add_option_names(command, names);
    const std::string option = word.substr(0, word.find('='));
    const std::string meant = nearest(option, names);
    if (meant == option)
      return "options of the input stand before the first step, and a step's after its name";
    return distance(option, meant) <= few_slips ? "did you mean " + meant + '?'
                                                : "there is no such option here";
  }
  for (const CLI::App* each : command.get_subcommands({})) names.push_back(each->get_name());
  const bool could_be_file = word.find_first_of("./") != std::string::npos;
  if (names.empty() || could_be_file) return "a pattern of names needs quotes, or -o before the output";
  return text("the nearest ", &command == &app ? "command" : "step", " is ", nearest(word, names));
}

}  // namespace

std::string unexpected_arguments(const CLI::App& app, std::vector<std::string> extras) {
  constexpr std::size_t most_shown = 4;
  // The value of an unknown option passes for a file, so such an option comes before all but a mistyped step.
  const std::vector<std::string> options = app.remaining(true);
  const bool starts_with_step = !extras.empty() && is_like_step(app, extras.front());
  extras.insert(extras.begin() + (starts_with_step ? 1 : 0), options.begin(), options.end());
  if (extras.empty()) return {};
  const std::size_t count = extras.size();
  extras.resize(std::min(count, most_shown));
  return text("unexpected arguments: ", CLI::detail::join(extras, " "),
              count > most_shown ? text(" and ", count - most_shown, " more") : "", "; ",
              hint_for(app, extras.front()));
}

}  // namespace kopix::cli
