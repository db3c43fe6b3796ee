#include "cli/arguments/history.hpp"

#include <algorithm>
#include <cctype>
#include <set>
#include <utility>

namespace kopix::cli {
namespace {

std::string for_shell(const std::string& word) {
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter > 127 ||
           std::string_view("_-+=.,:/%@").find(static_cast<char>(letter)) != std::string_view::npos;
  };
  if (!word.empty() && std::ranges::all_of(word, is_plain)) return word;
  std::string quoted = "'";
  for (const char letter : word) quoted += letter == '\'' ? "'\\''" : std::string(1, letter);
  return quoted + '\'';
}

}  // namespace

std::string command_for_history(std::span<char* const> arguments, const Request& request) {
  constexpr std::size_t most_inputs = 8;
  std::set<std::string> left_out;
  if (request.inputs.size() > most_inputs)
    left_out.insert(request.inputs.begin() + 1, request.inputs.end() - 1);
  const std::string& output = request.output.native();
  // The input comes first, and may have the same name.
  bool is_input = !request.output_is_named && request.inputs.front() == request.output;
  std::string command = "kopix";
  std::string previous;
  for (const std::string word : arguments.subspan(1)) {
    const std::string option = std::exchange(previous, word);
    const auto is_or_follows = [&](std::string_view name) {
      return word.starts_with(name) || option == name;
    };
    if (word == "--explain" || is_or_follows("--memory") || is_or_follows("--threads")) continue;
    const bool may_be_output = !request.output_is_named || option == "-o" || option == "--output";
    if (word == output && may_be_output && !std::exchange(is_input, false)) {
      command += " OUTPUT";
    } else if (word == "-o" + output || word == "--output=" + output) {
      command += " -o OUTPUT";
    } else if (!left_out.contains(word)) {
      command += ' ' + for_shell(word);
    } else if (!command.ends_with(" ...")) {
      command += " ...";
    }
  }
  return command;
}

}  // namespace kopix::cli
