#include "io/formats/tiff/tiff_predictor.hpp"

#include <cstring>

namespace kopix::io {
namespace {

template <class Word>
void add_up(std::span<std::byte> rows, std::int64_t row_bytes, std::int64_t pixel_bytes) {
  for (std::int64_t row = 0; row < std::ssize(rows); row += row_bytes) {
    for (std::int64_t channel = 0; channel < pixel_bytes; channel += sizeof(Word)) {
      Word sum = 0;
      for (std::int64_t at = row + channel; at < row + row_bytes; at += pixel_bytes) {
        Word difference = 0;
        std::memcpy(&difference, &rows[at], sizeof difference);
        sum += difference;
        std::memcpy(&rows[at], &sum, sizeof sum);
      }
    }
  }
}

}  // namespace

void add_up_differences(std::span<std::byte> rows, std::int64_t row_bytes, std::int64_t pixel_bytes,
                        std::int64_t size) {
  if (size == 1) add_up<std::uint8_t>(rows, row_bytes, pixel_bytes);
  if (size == 2) add_up<std::uint16_t>(rows, row_bytes, pixel_bytes);
  if (size == 4) add_up<std::uint32_t>(rows, row_bytes, pixel_bytes);
  if (size == 8) add_up<std::uint64_t>(rows, row_bytes, pixel_bytes);
}

}  // namespace kopix::io
