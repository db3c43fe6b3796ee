#include "io/formats/hdf5/library/hdf5_text.hpp"

#include <algorithm>
#include <cctype>
#include <sstream>

namespace kopix::io {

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
