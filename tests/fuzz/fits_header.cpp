// A FITS header is refused with a message, or gives an output's header of whole, printable cards after any
// step.

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <optional>
#include <span>

#include "common/failure.hpp"
#include "io/formats/fits/header.hpp"
#include "io/formats/fits/scaling.hpp"

namespace kopix::io::fits {
namespace {

void write_after_steps(const Unit& unit) {
  const InputLayout layout(unit.extents, unit.cards, {});
  const std::size_t rank = layout.extents.size();
  if (rank > 4) return;
  const std::string_view letters = rank == 2 ? "hw" : layout.own.letters;
  Contents contents{.shape = {3, 5, 4, letters.find('c') == std::string_view::npos ? 1 : 3},
                    .has_frame_axis = rank > 2};
  describe(contents, with_inherited(unit.cards, unit.cards), layout.roles(letters));
  for (const Changes& changes : {
           Changes{},
           Changes{.pixels = PixelMap{.offset = {1, 2}}, .frames = Stride{2, -1}},
           Changes{.pixels = PixelMap::scaling(2, 3), .is_resampled = true, .joining = Joining::sum},
           Changes{.pixels = PixelMap{.matrix = {{{0, 1}, {-1, 0}}}}, .frames = std::nullopt},
           Changes{.pixels = PixelMap{.matrix = {{{0.6, 0.8}, {-0.8, 0.6}}}}},
       }) {
    contents.changes = changes;
    const std::string lines = ResultHeader(contents).lines;
    const auto is_printable = [](char letter) { return letter >= ' ' && letter <= '~'; };
    if (lines.size() % card_bytes != 0 || !std::ranges::all_of(lines, is_printable)) std::abort();
  }
}

void read_all(std::span<const std::byte> file) {
  const ReadAt read = [file](std::int64_t offset, std::span<std::byte> bytes) {
    const auto rest = file.subspan(std::min<std::size_t>(offset, file.size()));
    return std::copy_n(rest.begin(), std::min(rest.size(), bytes.size()), bytes.begin()) - bytes.begin();
  };
  for (std::optional<Unit> unit = next_unit({}, read, nullptr); unit; unit = next_unit({}, read, &*unit)) {
    if (unit->standard_header().size() % block_bytes != 0) std::abort();
    if (unit->extents.empty()) continue;
    // Scaling makes at most 8 bytes of 1.
    std::array<std::byte, 64> samples{};
    Scaling({}, *unit).apply(file.last(8), samples.data());
    write_after_steps(*unit);
  }
}

}  // namespace
}  // namespace kopix::io::fits

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    kopix::io::fits::read_all(std::as_bytes(std::span(data, size)));
  } catch (const kopix::Failure&) {
    return 0;
  }
  return 0;
}
