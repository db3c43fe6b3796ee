#include "io/formats/hdf5/hdf5_text.hpp"

#include <algorithm>
#include <bit>
#include <cctype>
#include <sstream>

namespace kopix::io {
namespace {

/// The bytes of the UTF-8 character at the front, or 0 if there is none.
std::size_t character_length(std::string_view bytes) {
  const auto lead = static_cast<unsigned char>(bytes[0]);
  if (lead < 0x80) return 1;
  const std::size_t length = std::countl_one(lead);
  if (length < 2 || length > std::min<std::size_t>(4, bytes.size())) return 0;
  char32_t code = lead & (0x7f >> length);
  for (const char byte : bytes.substr(1, length - 1)) {
    if ((byte & 0xc0) != 0x80) return 0;
    code = code << 6 | (byte & 0x3f);
  }
  const std::size_t shortest = code < 0x80 ? 1 : code < 0x800 ? 2 : code < 0x10000 ? 3 : 4;
  const bool is_surrogate = code >= 0xd800 && code < 0xe000;
  return length == shortest && !is_surrogate && code <= 0x10ffff ? length : 0;
}

}  // namespace

std::string as_utf8(std::string_view bytes) {
  std::string valid;
  while (!bytes.empty()) {
    const std::size_t length = character_length(bytes);
    const auto byte = static_cast<unsigned char>(bytes[0]);
    if (length == 0) valid += {static_cast<char>(0xc0 | byte >> 6), static_cast<char>(byte & 0xbf)};
    valid += bytes.substr(0, length);
    bytes.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return valid;
}

std::vector<std::string> words_in(std::string_view name) {
  std::vector<std::string> words;
  unsigned char last = ' ';
  for (const unsigned char letter : name) {
    if (std::isalpha(letter) != 0) {
      if (std::isalpha(last) == 0 || (std::islower(last) != 0 && std::isupper(letter) != 0))
        words.emplace_back();
      words.back() += static_cast<char>(std::tolower(letter));
    }
    last = letter;
  }
  return words;
}

std::vector<std::string> axis_names_in(std::vector<std::string> texts, std::size_t rank) {
  if (texts.size() == 1) {
    std::string whole = texts[0];
    texts.clear();
    if (whole.find_first_not_of("tzcyxTZCYX") == std::string::npos) {
      for (const char letter : whole) texts.emplace_back(1, letter);
    } else {
      for (const char separator : {':', ',', '[', ']'}) std::ranges::replace(whole, separator, ' ');
      std::istringstream words(whole);
      for (std::string word; words >> word;) texts.push_back(word);
    }
  }
  if (texts.size() != rank) texts.clear();
  return texts;
}

}  // namespace kopix::io
