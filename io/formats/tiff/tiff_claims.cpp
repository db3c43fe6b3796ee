#include "io/formats/tiff/tiff_claims.hpp"

#include <functional>
#include <numeric>
#include <string_view>
#include <vector>

#include "common/parse.hpp"
#include "io/formats/tiff/tiff_handle.hpp"

namespace kopix::io {
namespace {

std::string_view description_of(TIFF* tiff) {
  return tiff_tag<const char*>(tiff, TIFFTAG_IMAGEDESCRIPTION, "");
}

/// What follows the first `key`, up to any of `ends`.
std::string_view value_after(std::string_view text, std::string_view key, std::string_view ends) {
  const std::size_t position = text.find(key);
  if (position == std::string_view::npos) return {};
  text.remove_prefix(position + key.size());
  return text.substr(0, text.find_first_of(ends));
}

}  // namespace

std::optional<std::int64_t> claimed_frames(TIFF* tiff) {
  // MetaMorph's tag has one entry per frame.
  constexpr std::uint32_t metamorph_planes = 33629;
  std::uint32_t count = 0;
  const void* entries = nullptr;
  if (TIFFGetField(tiff, metamorph_planes, &count, &entries) != 0) return count;
  const std::string_view description = description_of(tiff);
  if (!description.starts_with("ImageJ=")) return std::nullopt;
  return parse_integer(value_after(description, "\nimages=", "\r\n"));
}

bool only_states_shape(TIFF* tiff) {
  const std::string_view description = description_of(tiff);
  return description.starts_with(R"({"shape": [)") && description.substr(description.find(']') + 1) == "}";
}

double claimed_samples(TIFF* tiff) {
  const std::string_view description = description_of(tiff);
  if (description.starts_with(R"({"shape": [)")) {
    const auto extents = parse_numbers(value_after(description, "[", "]")).value_or(std::vector{0.0});
    return std::accumulate(extents.begin(), extents.end(), 1.0, std::multiplies{});
  }
  // An OME series with UUID elements may go on in other files.
  if (description.find("<UUID") != std::string_view::npos) return 0;
  const std::string_view pixels = value_after(description, "<Pixels", ">");
  double samples = 1;
  for (const char* key : {" SizeX=\"", " SizeY=\"", " SizeZ=\"", " SizeC=\"", " SizeT=\""}) {
    samples *= parse_number(value_after(pixels, key, "\"")).value_or(0);
  }
  return samples;
}

}  // namespace kopix::io
