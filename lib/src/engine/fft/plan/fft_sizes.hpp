#pragma once

#include <cstdint>
#include <utility>
#include <vector>

namespace kopix::detail {

/// The radices that have a butterfly. A kernel tests for them in this order, so the likeliest come first.
using FftRadices = std::integer_sequence<int, 16, 8, 10, 12, 9, 15, 6, 5, 4, 7, 11, 13, 3, 2>;
inline constexpr int largest_radix = 16;

/// The product of the prime factors that have no butterfly. A length is smooth if that is 1.
std::int64_t rough_part(std::int64_t length);

/// The fewest radices whose product is a smooth length, largest first. None exceeds `largest`, unless a prime
/// factor does.
std::vector<int> radices_of(int length, int largest = largest_radix);

/// Splits a length into `count` factors of at most `largest`, as nearly equal as can be, largest first. The
/// result is empty if that is impossible.
std::vector<int> even_factors(int length, int count, int largest);

/// The least smooth length that is no shorter.
std::int64_t next_smooth(std::int64_t length);

/// The cheapest smooth length, of at most `longest`, for Bluestein's convolution; 0 if there is none.
int convolution_length(int length, int longest);

}  // namespace kopix::detail
