#include "cli/console/readable.hpp"

#include <algorithm>
#include <sstream>

namespace kopix::cli {
namespace {

std::string shortened(const std::string& words, std::size_t longest) {
  if (words.size() <= longest) return words;
  // Cuts between the characters of UTF-8, not inside one.
  const auto character_at = [&](std::size_t place) {
    while (place > 0 && (static_cast<unsigned char>(words[place]) & 0xC0U) == 0x80U) --place;
    return place;
  };
  return words.substr(0, character_at(longest / 2)) + "..." +
         words.substr(character_at(words.size() - longest / 2));
}

}  // namespace

std::string readable(const std::string& message) {
  constexpr std::size_t longest_word = 200;
  constexpr std::size_t longest_message = 600;
  std::istringstream words(message);
  std::string line;
  for (std::string word; std::getline(words, word, ' ');)
    line += (line.empty() ? "" : " ") + shortened(word, longest_word);
  std::ranges::replace(line, '\n', ' ');
  return shortened(line, longest_message);
}

}  // namespace kopix::cli
