#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace kopix::detail {

/// Every kernel has a butterfly for each radix up to this one, with all that a step can do beside it.
inline constexpr int largest_plain_radix = 16;

/// The largest radix of a prime step, and how many pairs of its results one thread can compute.
inline constexpr int largest_prime = 251;
inline constexpr int fewest_pairs = 4;
inline constexpr int most_pairs = 6;

/// How many threads share a butterfly of a prime step, and the pairs of each.
constexpr int threads_per_prime(int prime) {
  return (prime / 2 + most_pairs - 1) / most_pairs;
}
constexpr int pairs_per_thread(int prime) {
  return std::max((prime / 2 + threads_per_prime(prime) - 1) / threads_per_prime(prime), fewest_pairs);
}
/// The roots that their windows slide over, rounded up to an even number.
constexpr int root_count(int prime) {
  return (prime + most_pairs + 1) & -2;
}

/// In an inner step, a thread takes small butterflies from several of a line's rows at once, since they have
/// the same entry and twiddle factors.
constexpr int rows_per_thread(int rows, int radix) {
  const int together = largest_plain_radix / radix;
  return (radix == 4 || radix == 8) && rows % together == 0 ? together : 1;
}

/// The product of the prime factors above `largest`. A length is smooth if it has none above 13.
std::int64_t rough_part(std::int64_t length, int largest = 13);

/// In ascending order, each as often as it divides the length.
std::vector<int> prime_factors(int length);

/// g^0, g^1, ... modulo an odd prime, for the least g whose powers reach every remainder but 0.
std::vector<int> powers_of_generator(int prime, int count);

/// The fewest radices whose product is a smooth length, largest first. None exceeds `largest`, unless a prime
/// factor does.
std::vector<int> radices_of(int length, int largest = largest_plain_radix);

/// Splits a length into `count` factors of at most `largest`, as nearly equal as can be, largest first. The
/// result is empty if that is impossible.
std::vector<int> even_factors(int length, int count, int largest);

/// The least smooth length that is no shorter.
std::int64_t next_smooth(std::int64_t length);

}  // namespace kopix::detail
