// A filter refuses packed bytes, or stays within its room. The first three bytes choose it and its
// parameters.

#include <array>
#include <cstdint>
#include <cstdlib>
#include <vector>

#include "io/codecs/filters.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace kopix::io;
  using Id = Filter::Id;
  constexpr std::array ids{Id::bitshuffle, Id::lz4, Id::shuffle, Id::fletcher32};
  if (size < 3) return 0;
  const Filter filter{ids[data[0] % ids.size()], {data[1], 0, data[1], data[2] / 4U, data[2] % 4U}};
  std::vector<std::byte> room(4099);
  try {
    const Room result = filter.undo(std::as_bytes(std::span(data, size)).subspan(3), room);
    if (result.data() != room.data() || result.size() > room.size()) std::abort();
  } catch (const DamagedBytes&) {
    return 0;
  }
  return 0;
}
