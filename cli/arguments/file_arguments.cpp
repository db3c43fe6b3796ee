#include "cli/arguments/file_arguments.hpp"

#include <algorithm>
#include <cctype>
#include <system_error>

#include "common/failure.hpp"
#include "io/series/name_order.hpp"

namespace kopix::cli {
namespace {

std::vector<std::string> words_of(const CLI::App& command) {
  const CLI::Option* const files = command.get_option_no_throw("FILES");
  return files != nullptr ? files->results() : std::vector<std::string>();
}

bool has_output(const CLI::App& command) {
  return command.get_option_no_throw("-o") != nullptr;
}

/// A shell puts scan_10 before scan_2. It takes ten files for that to happen, and nobody types so many in
/// that order.
void require_meant_order(const std::vector<std::string>& names) {
  constexpr std::size_t least_from_shell = 10;
  if (names.size() < least_from_shell) return;
  // By its locale, a shell may or may not skip punctuation.
  const auto letters_of = [](std::string name) {
    std::erase_if(name, [](unsigned char letter) { return std::ispunct(letter) != 0; });
    return name;
  };
  if (!std::ranges::is_sorted(names) && !std::ranges::is_sorted(names, {}, letters_of)) return;
  const std::vector<Path> by_value = io::in_natural_order(names.front(), names);
  const auto [given, meant] = std::ranges::mismatch(names, by_value, {}, {}, &Path::native);
  if (given == names.end()) return;
  fail<UsageError>(
      *given, "it comes before ", meant->string(),
      ", as a shell sorts names; put the pattern in quotes, and kopix sorts its numbers by value");
}

}  // namespace

void FileArguments::add_inputs(CLI::App& command) {
  // CLI11 offers a step's name to the list of files when the step comes a second time.
  const auto is_no_step = [&command](const std::string& word) -> std::string {
    const auto is_named = [&](const CLI::App* step) { return step->get_name() == word; };
    return std::ranges::any_of(command.get_subcommands(), is_named) ? "is a step" : "";
  };
  command.validate_positionals()
      ->add_option("FILES",
                   "The inputs, whose frames make one stack: TIFF, PNG, NPY, raw, FITS, HDF5 or MRC files, "
                   "perhaps with a :part, or quoted patterns such as 'scan_*.tif'")
      ->expected(0, CLI::detail::expected_max_vector_size)
      ->allow_extra_args()
      ->check(is_no_step)
      ->type_name("");
}

void FileArguments::add_output(CLI::App& command) {
  command
      .add_option_function<std::string>(
          "-o,--output", [this](const std::string& name) { m_outputs.push_back(name); },
          "Its extension sets the format: .tif, .png, .npy, .raw, .fits, .h5, .nxs or .mrc. A name such as "
          "slice_%04d.tif gives a file per frame. After a single input, -o may be left out")
      ->trigger_on_parse()
      ->type_name("FILE");
}

std::vector<std::string> FileArguments::surplus(const CLI::App& command) const {
  const std::vector<std::string> words = words_of(command);
  if (has_output(command) && m_outputs.empty())
    return {words.begin() + std::min<std::ptrdiff_t>(std::ssize(words), 2), words.end()};
  const auto is_no_file = [](const std::string& word) {
    std::error_code absent;
    return word.find_first_of("./:*?[") == std::string::npos && !exists(Path(word), absent);
  };
  return {std::find_if(words.begin() + (words.empty() ? 0 : 1), words.end(), is_no_file), words.end()};
}

void FileArguments::fill_in(const CLI::App& command, Request& request) const {
  std::vector<std::string> inputs = words_of(command);
  std::vector<std::string> named = m_outputs;
  request.output_is_named = !named.empty();
  if (named.size() > 1) throw UsageError("-o is given more than once (see --help)");
  if (has_output(command) && named.empty() && inputs.size() == 2) {
    named.push_back(inputs.back());
    inputs.pop_back();
  }
  if (inputs.empty() || (has_output(command) && named.empty())) {
    throw UsageError(text(command.get_name(), " needs an INPUT", has_output(command) ? " and an OUTPUT" : "",
                          command.get_name() == "run" ? " before its steps" : "", " (see --help)"));
  }
  if (command.get_name() != "combine" && command.get_name() != "info") require_meant_order(inputs);
  request.inputs.assign(inputs.begin(), inputs.end());
  if (!named.empty()) request.output = named.front();
}

}  // namespace kopix::cli
