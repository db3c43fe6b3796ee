#include "io/codecs/shuffle.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <utility>

namespace kopix::io {
namespace {

/// Every 64-bit processor has registers of this size, and an instruction for each operation below.
using Vector = std::uint8_t __attribute__((vector_size(16)));
using Words = std::uint64_t __attribute__((vector_size(16)));
constexpr std::size_t lanes = sizeof(Vector);

template <std::size_t count>
using Vectors = std::array<Vector, count>;

/// The bytes of two vectors in turn, from number `first` of each.
template <std::size_t first, std::size_t... lane>
[[gnu::always_inline]] inline Vector zipped(Vector one, Vector other, std::index_sequence<lane...> /*all*/) {
#ifdef __clang__
  return __builtin_shufflevector(one, other, (first + lane / 2 + lane % 2 * lanes)...);
#else
  return __builtin_shuffle(one, other, Vector{(first + lane / 2 + lane % 2 * lanes)...});
#endif
}

/// Makes byte i of vector k into byte count * i + k of them all.
template <std::size_t count>
[[gnu::always_inline]] inline void interleave(Vectors<count>& vectors) {
  // Each round is a perfect shuffle of the two halves.
  for (std::size_t round = 1; round < count; round *= 2) {
    const Vectors<count> before = vectors;
    for (std::size_t k = 0; k < count / 2; ++k) {
      vectors[2 * k] = zipped<0>(before[k], before[k + count / 2], std::make_index_sequence<lanes>());
      vectors[2 * k + 1] =
          zipped<lanes / 2>(before[k], before[k + count / 2], std::make_index_sequence<lanes>());
    }
  }
}

/// Makes bit i of each byte of vector k into bit k of that byte of vector i, by swapping ever smaller
/// squares.
[[gnu::always_inline]] inline void transpose_bits(Vectors<8>& rows) {
  const auto swap_squares = [&](std::size_t side, std::uint64_t mask) {
    for (std::size_t row = 0; row < 8; ++row) {
      if ((row & side) != 0) continue;
      const auto upper = reinterpret_cast<Words>(rows[row]);
      const auto lower = reinterpret_cast<Words>(rows[row + side]);
      const Words differing = ((upper >> side) ^ lower) & mask;
      rows[row] = reinterpret_cast<Vector>(upper ^ (differing << side));
      rows[row + side] = reinterpret_cast<Vector>(lower ^ differing);
    }
  };
  swap_squares(4, 0x0F0F0F0F0F0F0F0F);
  swap_squares(2, 0x3333333333333333);
  swap_squares(1, 0x5555555555555555);
}

/// Interleaves `count` rows of `length` bytes, after change(vectors) has seen the same part of each.
template <std::size_t count, class Change>
void interleave_rows(const std::byte* rows, std::size_t length, std::byte* result, const Change& change) {
  const auto take = [&](std::size_t start, std::size_t some) __attribute__((always_inline)) {
    Vectors<count> vectors{};
    for (std::size_t row = 0; row < count; ++row)
      std::memcpy(&vectors[row], rows + row * length + start, some);
    change(vectors);
    interleave(vectors);
    for (std::size_t k = 0; k < count && k * lanes < count * some; ++k)
      std::memcpy(result + count * start + k * lanes, &vectors[k], std::min(lanes, count * some - k * lanes));
  };
  std::size_t start = 0;
  for (; start + lanes <= length; start += lanes) take(start, lanes);
  if (start < length) take(start, length - start);
}

}  // namespace

void unshuffle_bytes(Bytes shuffled, std::size_t element_size, Room elements) {
  const std::size_t count = shuffled.size() / element_size;
  const auto as_they_are = [](auto& /*vectors*/) {};
  if (element_size == 1) {
    std::ranges::copy(shuffled, elements.begin());
  } else if (element_size == 2) {
    interleave_rows<2>(shuffled.data(), count, elements.data(), as_they_are);
  } else if (element_size == 4) {
    interleave_rows<4>(shuffled.data(), count, elements.data(), as_they_are);
  } else if (element_size == 8) {
    interleave_rows<8>(shuffled.data(), count, elements.data(), as_they_are);
  } else {
    for (std::size_t byte = 0; byte < element_size && count > 0; ++byte) {
      for (std::size_t index = 0; index < count; ++index)
        elements[index * element_size + byte] = shuffled[byte * count + index];
    }
  }
  std::ranges::copy(shuffled.subspan(count * element_size), elements.subspan(count * element_size).begin());
}

void shuffle_bytes(Bytes elements, std::size_t element_size, Room shuffled) {
  const std::size_t length = shuffled.size() / element_size;
  const std::size_t count = elements.size() / element_size;
  const auto shuffle = [&](auto size) {
    for (std::size_t byte = 0; byte < size; ++byte) {
      std::byte* const __restrict row = &shuffled[byte * length];
      for (std::size_t index = 0; index < count; ++index) row[index] = elements[index * size + byte];
      std::fill(row + count, row + length, std::byte{});
    }
  };
  // A constant size lets the compiler use vectors.
  if (element_size == 2) return shuffle(std::integral_constant<std::size_t, 2>());
  if (element_size == 4) return shuffle(std::integral_constant<std::size_t, 4>());
  shuffle(element_size);
}

void unshuffle_bits(Bytes shuffled, std::size_t element_size, Room scratch, Room elements) {
  const std::size_t count = shuffled.size() / element_size;
  // Eight rows of bits make a row of bytes. In small counts the higher rows are empty.
  for (std::size_t start = 0; start < shuffled.size(); start += count) {
    const std::byte* const rows = &shuffled[start];
    if (rows[0] == std::byte{} && std::memcmp(rows, rows + 1, count - 1) == 0) {
      std::memset(&scratch[start], 0, count);
    } else {
      interleave_rows<8>(rows, count / 8, &scratch[start],
                         [](Vectors<8>& bits) __attribute__((always_inline)) { transpose_bits(bits); });
    }
  }
  unshuffle_bytes(scratch, element_size, elements);
}

}  // namespace kopix::io
