#include "io/formats/tiff/shaped.hpp"

#include <cctype>
#include <nlohmann/json.hpp>

#include "common/failure.hpp"

namespace kopix::io {

std::optional<ShapedDescription> parse_shaped(std::string description) {
  if (!description.starts_with('{')) return std::nullopt;
  // Python writes these words, which JSON lacks, for numbers that are not finite.
  for (const std::string_view word : {" NaN", "[NaN", " Infinity", "[Infinity", "-Infinity"}) {
    for (std::size_t at = description.find(word); at != std::string::npos; at = description.find(word, at))
      description.replace(at + 1, word.size() - 1, "0" + std::string(word.size() - 2, ' '));
  }
  const auto json = nlohmann::json::parse(description, nullptr, false);
  const auto text_at = [&](const char* key) {
    return json.contains(key) && json[key].is_string() ? json[key].get<std::string>() : "";
  };
  if (!json.contains("shape") || !json["shape"].is_array()) return std::nullopt;
  const nlohmann::json& shape = json["shape"];
  std::string letters = text_at("axes");
  const bool has_letters = letters.size() == shape.size();
  if (!has_letters) letters.assign(shape.size(), 'Q');
  ShapedDescription found{
      .axes = {}, .name = text_at("name"), .says_more = json.size() > (has_letters ? 2U : 1U)};
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const std::int64_t extent = shape[axis].is_number_integer() ? shape[axis].get<std::int64_t>() : 0;
    if (extent < 1) return std::nullopt;
    const auto letter = static_cast<char>(std::toupper(static_cast<unsigned char>(letters[axis])));
    if (extent > 1) found.axes.push_back({letter, extent});
  }
  return found;
}

std::string shaped_text(const StackAxes& axes) {
  std::string shape;
  std::string letters;
  for (const StackAxis& axis : axes) {
    shape += text(shape.empty() ? "" : ", ", axis.extent);
    letters += axis.letter;
  }
  return text(R"({"shape": [)", shape, R"(], "axes": ")", letters, R"("})");
}

}  // namespace kopix::io
