#include "common/metadata.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "common/parse.hpp"

namespace kopix {
namespace {

/// In small letters.
std::string singular_of(std::string_view unit) {
  std::string word = lower_case(unit);
  if (word.ends_with('s')) word.pop_back();
  return word;
}

}  // namespace

bool is_count(std::string_view unit) {
  static const std::set<std::string> counts{"adu", "count",    "ct",      "dn", "e",
                                            "e-",  "electron", "neutron", "ph", "photon"};
  return counts.contains(singular_of(unit));
}

std::optional<double> metres_in(std::string_view unit) {
  // Unicode has a micro sign beside the Greek mu, and an angstrom sign beside the letter.
  static const std::map<std::string_view, double> symbols{
      {"m", 1},          {"cm", 1e-2},   {"mm", 1e-3},  {"um", 1e-6}, {"\u00b5m", 1e-6},
      {"\u03bcm", 1e-6}, {"nm", 1e-9},   {"pm", 1e-12}, {"A", 1e-10}, {"\u00c5", 1e-10},
      {"\u212b", 1e-10}, {"in", 0.0254}, {"km", 1e3}};
  static const std::map<std::string_view, double> words{
      {"metre", 1},     {"centimetre", 1e-2}, {"millimetre", 1e-3}, {"micrometre", 1e-6},
      {"micron", 1e-6}, {"nanometre", 1e-9},  {"picometre", 1e-12}, {"angstrom", 1e-10},
      {"inch", 0.0254}, {"inche", 0.0254},    {"kilometre", 1e3}};
  if (const auto symbol = symbols.find(unit); symbol != symbols.end()) return symbol->second;
  std::string word = singular_of(unit);
  if (word.ends_with("meter")) std::swap(word[word.size() - 1], word[word.size() - 2]);
  const auto found = words.find(word);
  return found == words.end() ? std::nullopt : std::optional(found->second);
}

const std::shared_ptr<const Metadata>& no_metadata() {
  static const auto none = std::make_shared<const Metadata>();
  return none;
}

}  // namespace kopix
