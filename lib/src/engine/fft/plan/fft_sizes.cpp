#include "engine/fft/plan/fft_sizes.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <span>

namespace kopix::detail {
namespace {

constexpr std::array small_primes{2, 3, 5, 7, 11, 13};

std::int64_t least_product(std::int64_t at_least, std::int64_t product, std::span<const int> primes) {
  if (product >= at_least) return product;
  if (primes.empty()) return std::numeric_limits<std::int64_t>::max();
  return std::min(least_product(at_least, product * primes.back(), primes),
                  least_product(at_least, product, primes.first(primes.size() - 1)));
}

}  // namespace

std::int64_t rough_part(std::int64_t length, int largest) {
  for (int factor = 2; factor <= largest; ++factor) {
    while (length % factor == 0) length /= factor;
  }
  return length;
}

std::vector<int> prime_factors(int length) {
  std::vector<int> factors;
  for (int factor = 2; factor * factor <= length; ++factor) {
    for (; length % factor == 0; length /= factor) factors.push_back(factor);
  }
  if (length > 1) factors.push_back(length);
  return factors;
}

std::vector<int> powers_of_generator(int prime, int count) {
  const auto period = [&](int base) {
    int steps = 1;
    for (int power = base; power != 1; power = power * base % prime) ++steps;
    return steps;
  };
  int generator = 2;
  while (period(generator) < prime - 1) ++generator;
  std::vector<int> powers{1};
  while (std::ssize(powers) < count) powers.push_back(powers.back() * generator % prime);
  return powers;
}

std::vector<int> radices_of(int length, int largest) {
  for (const int prime : small_primes) {
    if (length % prime == 0) largest = std::max(largest, prime);
  }
  // Powers of two start with radix 16, because the first step then has twice as many loads in flight as with
  // radix 8.
  if (largest >= largest_plain_radix && length >= 4 * largest_plain_radix &&
      std::has_single_bit(static_cast<unsigned>(length))) {
    std::vector<int> radices = radices_of(length / largest_plain_radix);
    radices.insert(radices.begin(), largest_plain_radix);
    return radices;
  }
  std::vector<int> radices;
  for (int count = 1; length > 1 && radices.empty(); ++count) {
    radices = even_factors(length, count, std::min(largest, largest_plain_radix));
  }
  return radices;
}

std::vector<int> even_factors(int length, int count, int largest) {
  if (count == 1) return length <= largest ? std::vector{length} : std::vector<int>{};
  const int least = std::max(static_cast<int>(std::pow(length, 1.0 / count)), 2);
  for (int first = least; first <= std::min(largest, length / 2); ++first) {
    if (length % first != 0) continue;
    std::vector<int> factors = even_factors(length / first, count - 1, first);
    if (factors.empty()) continue;
    factors.insert(factors.begin(), first);
    return factors;
  }
  return {};
}

std::int64_t next_smooth(std::int64_t length) {
  return least_product(length, 1, small_primes);
}

}  // namespace kopix::detail
