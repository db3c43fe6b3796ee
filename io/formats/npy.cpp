#include <regex>
#include <string>

#include "common/failure.hpp"
#include "common/parse.hpp"
#include "io/arrays/axes.hpp"
#include "io/file/input_file.hpp"
#include "io/formats.hpp"
#include "io/formats/array.hpp"

// An NPY file is a signature, a version, a header length, a Python dictionary, and the samples.

namespace kopix::io {
namespace {

constexpr std::string_view signature = "\x93NUMPY";
constexpr std::int64_t length_offset = 8;
/// NumPy's letters, in the order of SampleType::Kind.
constexpr std::string_view kind_letters = "uifc";

std::string entry(const Path& path, const std::string& header, const char* key, const char* value_pattern) {
  std::smatch match;
  if (!std::regex_search(header, match, std::regex(text("['\"]", key, R"(['"]\s*:\s*)", value_pattern)))) {
    fail(path, "damaged NPY header: no valid '", key, "'");
  }
  return match[1];
}

SampleType sample_type(const Path& path, const std::string& description) {
  if (description == "[") fail(path, "structured arrays are not supported");
  std::smatch parts;
  if (!std::regex_match(description, parts, std::regex(R"(['"]([<>|=]?)([uifcb])(\d\d?)['"])"))) {
    fail(path, "the NumPy type ", description, " is not supported: pixels must be numbers");
  }
  const char letter = parts[2] == "b" ? 'u' : *parts[2].first;
  return {.kind = static_cast<SampleType::Kind>(kind_letters.find(letter)),
          .size = std::stoi(parts[3]),
          .big_endian = parts[1] == ">"};
}

std::vector<std::int64_t> extents(const Path& path, const std::string& tuple) {
  std::vector<std::int64_t> values;
  const std::regex number("\\d+");
  for (std::sregex_iterator match(tuple.begin(), tuple.end(), number), end; match != end; ++match) {
    const std::optional<std::int64_t> value = parse_integer(match->str());
    if (!value) fail(path, "damaged NPY header: an axis of length ", match->str());
    values.push_back(*value);
  }
  return values;
}

StoredArray read_header(const InputFile& file) {
  // NumPy's own default limit. It also bounds the depth of the regular expressions' recursion.
  constexpr std::int64_t longest_header = 10000;
  const Path& path = file.path();
  const std::uint64_t version = file.read_unsigned(std::ssize(signature), 1, false);
  if (version < 1 || version > 3) fail(path, "NPY version ", version, " is not supported");
  const int length_size = version == 1 ? 2 : 4;
  const auto length = static_cast<std::int64_t>(file.read_unsigned(length_offset, length_size, false));
  if (length > longest_header)
    fail(path, "its NPY header claims ", length, " bytes; the limit is ", longest_header);
  const std::string header = file.read(length_offset + length_size, length);
  // Python 2 wrote long integers with an L.
  return {
      .extents = extents(path, entry(path, header, "shape", R"(\(((?:\s*\d+L?\s*,)*\s*(?:\d+L?\s*)?)\))")),
      .sample = sample_type(path, entry(path, header, "descr", R"((\[|['"][!-~]{1,20}?['"]))")),
      .fortran_order = entry(path, header, "fortran_order", "(True|False)") == "True",
      .offset = length_offset + length_size + length};
}

std::string header_for(const Contents& contents) {
  constexpr std::size_t alignment = 64;
  std::string shape;
  for (const std::int64_t extent : extents_of(contents)) shape += text(shape.empty() ? "" : ", ", extent);
  const SampleType sample = sample_type_of(contents.type);
  std::string dictionary =
      text("{'descr': '", sample.size == 1 ? '|' : '<', kind_letters[static_cast<std::size_t>(sample.kind)],
           sample.size, "', 'fortran_order': False, 'shape': (", shape, "), }");
  const std::size_t unpadded = length_offset + 2 + dictionary.size() + 1;
  dictionary += std::string((alignment - unpadded % alignment) % alignment, ' ') + '\n';
  return text(signature, '\1', '\0', static_cast<char>(dictionary.size() % 256),
              static_cast<char>(dictionary.size() / 256), dictionary);
}

}  // namespace

std::unique_ptr<Reader> read_npy(const Path& path, const ReadOptions& options) {
  return read_array(path, read_header(InputFile(path)), options);
}

std::unique_ptr<Writer> write_npy(const Output& output, const Contents& contents) {
  return write_array(output, header_for(contents));
}

}  // namespace kopix::io
