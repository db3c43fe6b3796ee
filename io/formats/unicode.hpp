#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

// Text for the headers of TIFF and PNG files.

namespace kopix::io {

/// Decodes UTF-8. A byte that is no part of a valid sequence is taken for Latin-1, as older programs write
/// it.
inline std::u32string code_points(std::string_view text) {
  std::u32string points;
  while (!text.empty()) {
    const auto lead = static_cast<unsigned char>(text.front());
    const std::size_t length = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;
    const char32_t least = length == 4 ? 0x10000 : length == 3 ? 0x800 : 0x80;
    char32_t point = lead & (0x7fU >> length);
    bool is_valid = lead >= 0xc2 && lead <= 0xf4 && length <= text.size();
    for (std::size_t at = 1; is_valid && at < length; ++at) {
      is_valid = (text[at] & 0xc0) == 0x80;
      point = point << 6 | (text[at] & 0x3f);
    }
    is_valid = is_valid && point >= least && point <= 0x10ffff && (point < 0xd800 || point > 0xdfff);
    points += is_valid ? point : lead;
    text.remove_prefix(is_valid ? length : 1);
  }
  return points;
}

inline std::u16string utf16_of(std::string_view text) {
  std::u16string units;
  for (const char32_t point : code_points(text)) {
    if (point > 0xffff) units += static_cast<char16_t>(0xd800 + ((point - 0x10000) >> 10));
    units += static_cast<char16_t>(point > 0xffff ? 0xdc00 + (point & 0x3ff) : point);
  }
  return units;
}

/// Half a surrogate pair becomes the replacement character.
inline std::string utf8_of(std::u16string_view units) {
  std::string text;
  for (std::size_t at = 0; at < units.size(); ++at) {
    char32_t point = units[at];
    if (point >> 10 == 0xd800 >> 10 && at + 1 < units.size() && units[at + 1] >> 10 == 0xdc00 >> 10) {
      point = 0x10000 + ((point & 0x3ff) << 10 | (units[++at] & 0x3ff));
    } else if (point >> 11 == 0xd800 >> 11) {
      point = 0xfffd;
    }
    const int more = point < 0x80 ? 0 : point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
    text += static_cast<char>(more == 0 ? point : 0xff80U >> more | point >> 6 * more);
    for (int left = more - 1; left >= 0; --left) text += static_cast<char>(0x80 | (point >> 6 * left & 0x3f));
  }
  return text;
}

inline std::string valid_utf8(std::string_view text) {
  return utf8_of(utf16_of(text));
}

/// One line of UTF-8 for each entry. Control characters in an entry are spelled out, as in \x0a.
inline std::string as_lines(const std::vector<std::string>& entries) {
  std::string lines;
  for (const std::string& entry : entries) {
    if (!lines.empty()) lines += '\n';
    for (const char letter : valid_utf8(entry)) {
      if (letter >> 5 == 0) {
        lines += {'\\', 'x', "01"[letter / 16], "0123456789abcdef"[letter % 16]};
      } else {
        lines += letter;
      }
    }
  }
  return lines;
}

/// Without the empty ones.
inline std::vector<std::string> lines_of(std::string_view text) {
  std::vector<std::string> lines;
  while (!text.empty()) {
    const std::size_t length = std::min(text.find_first_of("\r\n"), text.size());
    if (length > 0) lines.push_back(valid_utf8(text.substr(0, length)));
    text.remove_prefix(std::min(length + 1, text.size()));
  }
  return lines;
}

}  // namespace kopix::io
