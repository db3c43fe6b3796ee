#pragma once

#include <string>
#include <string_view>
#include <vector>

// Text for the headers of files.

namespace kopix::io {

/// Decodes UTF-8. A byte that is no part of a character is taken for Latin-1, in which older programs write a
/// micro sign.
std::u16string utf16_of(std::string_view text);
/// Half a surrogate pair becomes the replacement character.
std::string utf8_of(std::u16string_view units);
std::string valid_utf8(std::string_view text);

/// One line of UTF-8 for each entry. Control characters in an entry are spelled out, as in \x0a.
std::string as_lines(const std::vector<std::string>& entries);
/// Without the empty ones.
std::vector<std::string> lines_of(std::string_view text);

}  // namespace kopix::io
