// The tags of a TIFF page and any description are made out or refused, and what kopix writes reads back.

#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <cstdlib>
#include <string>

#include "common/failure.hpp"
#include "io/formats/tiff/imagej.hpp"
#include "io/formats/tiff/ome.hpp"
#include "io/formats/tiff/shaped.hpp"
#include "io/formats/tiff/tiff_directory.hpp"
#include "io/unicode.hpp"

namespace kopix::io {
namespace {

void require(bool holds) {
  if (!holds) std::abort();
}

void try_description(const std::string& description) {
  if (const auto imagej = parse_imagej(description)) {
    const auto again = parse_imagej(to_text(*imagej));
    require(again && !again->says_more && count_of(again->axes()) == count_of(imagej->axes()));
  }
  if (const auto shaped = parse_shaped(description)) require(count_of(shaped->axes) >= 1);
  if (const auto ome = parse_ome(description)) {
    for (const OmeImage& image : ome->images) require(count_of(image.axes) >= 1 && !image.data.empty());
  }
  const std::string valid = valid_utf8(description);
  require(valid_utf8(valid) == valid && lines_of(as_lines({description})).size() <= 1);
  require(parse_labels(labels_for({description, ""}, 2), 2).channel_names.at(0) == valid);
}

void try_tags(const std::string& bytes) {
  static const int descriptor = memfd_create("fuzzed", 0);
  require(ftruncate(descriptor, 0) == 0 &&
          pwrite(descriptor, bytes.data(), bytes.size(), 0) == std::ssize(bytes));
  const InputFile file(text("/proc/self/fd/", descriptor));
  const TiffDirectory page(file);
  constexpr std::uint16_t description_tag = 270;
  for (const std::string& description : page.texts(description_tag)) try_description(description);
  ImageJBlocks blocks{.bytes = page.bytes(imagej_blocks_tag), .lengths = {}};
  for (const double length : page.numbers(imagej_lengths_tag))
    blocks.lengths.push_back(length >= 0 && length < 1e9 ? static_cast<std::int64_t>(length) : -1);
  require(parse_labels(blocks, 2).channel_names.size() % 2 == 0);
}

}  // namespace
}  // namespace kopix::io

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string bytes(data, data + size);
  kopix::io::try_description(bytes);
  try {
    kopix::io::try_tags(bytes);
  } catch (const kopix::Failure&) {
    return 0;
  }
  return 0;
}
