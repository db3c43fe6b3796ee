#include "io/location.hpp"

#include <glob.h>

#include <algorithm>
#include <memory>
#include <string_view>
#include <system_error>
#include <utility>

#include "common/failure.hpp"
#include "io/series/name_order.hpp"

namespace kopix::io {
namespace {

bool is_there(const Path& path) {
  std::error_code unreadable;
  return exists(symlink_status(path, unreadable));
}

bool is_pattern(std::string_view name) {
  return name.find_first_of("*?[") != std::string_view::npos;
}

/// The pattern in which the first `length` characters' brackets stand for themselves.
std::string with_plain_brackets(std::string_view pattern, std::size_t length) {
  std::string plain;
  for (const char letter : pattern.substr(0, length)) plain += letter == '[' ? "[[]" : std::string(1, letter);
  return plain.append(pattern.substr(length));
}

std::vector<std::string> names_matching(const std::string& pattern) {
  glob_t found{};
  const std::unique_ptr<glob_t, decltype(&globfree)> owner(&found, globfree);
  const int status = glob(pattern.c_str(), GLOB_NOESCAPE, nullptr, &found);
  if (status != 0 && status != GLOB_NOMATCH) fail(pattern, "cannot list the files that match it");
  return {found.gl_pathv, found.gl_pathv + found.gl_pathc};
}

/// Brackets are text in a folder's name, and in a file's if any file has them. Otherwise they hold a choice.
std::vector<Path> matches_of(const std::string& pattern) {
  std::vector<std::string> names = names_matching(with_plain_brackets(pattern, pattern.size()));
  if (names.empty()) names = names_matching(with_plain_brackets(pattern, pattern.rfind('/') + 1));
  return in_natural_order(pattern, names);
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

}  // namespace kopix::io
