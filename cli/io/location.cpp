#include "io/location.hpp"

#include <glob.h>

#include <algorithm>
#include <memory>
#include <string_view>
#include <system_error>
#include <utility>

#include "failure.hpp"

namespace kopix::cli {
namespace {

bool is_there(const Path& path) {
  std::error_code unreadable;
  return exists(symlink_status(path, unreadable));
}

bool is_pattern(std::string_view name) {
  return name.find_first_of("*?[") != std::string_view::npos;
}

/// Sorts as the name does, but with each run of digits as a number.
std::string natural_key(std::string_view name) {
  constexpr std::size_t longest_number = 255;
  std::string key;
  while (!name.empty()) {
    const std::size_t digits = std::min(name.find_first_not_of("0123456789"), name.size());
    const std::string_view number = name.substr(0, digits);
    const std::string_view value = number.substr(std::min(number.find_first_not_of('0'), digits));
    if (digits > 0)
      key.append({'0', static_cast<char>(std::min(value.size(), longest_number))}).append(value);
    if (digits == 0) key += name.front();
    name.remove_prefix(std::max<std::size_t>(digits, 1));
  }
  return key;
}

std::vector<Path> matches_of(const std::string& pattern) {
  glob_t found{};
  const std::unique_ptr<glob_t, decltype(&globfree)> owner(&found, globfree);
  const int status = glob(pattern.c_str(), GLOB_NOSORT, nullptr, &found);
  if (status != 0 && status != GLOB_NOMATCH) fail(pattern, "cannot list the files that match it");
  std::vector<std::pair<std::string, Path>> keyed;
  for (const char* name : std::span(found.gl_pathv, found.gl_pathc))
    keyed.emplace_back(natural_key(name), name);
  std::ranges::sort(keyed);
  std::vector<Path> files(keyed.size());
  std::ranges::transform(keyed, files.begin(), &std::pair<std::string, Path>::second);
  return files;
}

}  // namespace

Location locate_input(const Path& name) {
  const std::string& whole = name.native();
  // The longest file name first.
  for (std::size_t end = whole.size(); end != 0 && end != std::string::npos;
       end = whole.rfind(':', end - 1)) {
    const std::string file = whole.substr(0, end);
    const std::string part = whole.substr(std::min(end + 1, whole.size()));
    if (is_there(file)) return {.files = {file}, .is_pattern = false, .part = part};
    if (!is_pattern(file)) continue;
    if (std::vector<Path> files = matches_of(file); !files.empty()) {
      return {.files = std::move(files), .is_pattern = true, .part = part};
    }
  }
  if (is_pattern(whole)) fail(name, "no file matches this pattern");
  return {.files = {name}, .is_pattern = false, .part = {}};
}

}  // namespace kopix::cli
