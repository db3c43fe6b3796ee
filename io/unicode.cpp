#include "io/unicode.hpp"

#include <algorithm>
#include <locale>

namespace kopix::io {
namespace {

using Converter = std::codecvt<char16_t, char8_t, std::mbstate_t>;

/// Calls the converter's `in` or `out` on all of `text`. Where that stops, mend(unit) stands for one unit.
template <class To, class From, class Convert, class Mend>
std::basic_string<To> converted(std::basic_string_view<From> text, Convert convert, const Mend& mend) {
  const auto& converter = std::use_facet<Converter>(std::locale::classic());
  std::basic_string<To> result(3 * text.size(), 0);
  const From* from = text.data();
  const From* const end = from + text.size();
  To* to = result.data();
  while (from != end) {
    std::mbstate_t state{};
    (converter.*convert)(state, from, end, from, to, result.data() + result.size(), to);
    if (from != end) to = std::ranges::copy(mend(*from++), to).out;
  }
  result.resize(to - result.data());
  return result;
}

}  // namespace

std::u16string utf16_of(std::string_view text) {
  const std::u8string bytes(text.begin(), text.end());
  return converted<char16_t, char8_t>(bytes, &Converter::in,
                                      [](char8_t byte) { return std::u16string(1, byte); });
}

std::string utf8_of(std::u16string_view units) {
  const std::u8string bytes = converted<char8_t>(
      units, &Converter::out, [](char16_t /*half*/) { return std::u8string_view(u8"\ufffd"); });
  return {bytes.begin(), bytes.end()};
}

std::string valid_utf8(std::string_view text) {
  return utf8_of(utf16_of(text));
}

std::string as_lines(const std::vector<std::string>& entries) {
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

std::vector<std::string> lines_of(std::string_view text) {
  std::vector<std::string> lines;
  while (!text.empty()) {
    const std::size_t length = std::min(text.find_first_of("\r\n"), text.size());
    if (length > 0) lines.push_back(valid_utf8(text.substr(0, length)));
    text.remove_prefix(std::min(length + 1, text.size()));
  }
  return lines;
}

}  // namespace kopix::io
