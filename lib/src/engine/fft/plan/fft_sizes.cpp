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

template <int... Radices>
bool is_among(std::integer_sequence<int, Radices...> /*radices*/, int factor) {
  return ((factor == Radices) || ...);
}

template <class Allowed>
std::vector<int> evenest(int length, int count, int largest, const Allowed& allowed) {
  if (count == 1) return length <= largest && allowed(length) ? std::vector{length} : std::vector<int>{};
  const int least = std::max(static_cast<int>(std::pow(length, 1.0 / count)), 2);
  for (int first = least; first <= std::min(largest, length / 2); ++first) {
    if (length % first != 0 || !allowed(first)) continue;
    std::vector<int> factors = evenest(length / first, count - 1, first, allowed);
    if (factors.empty()) continue;
    factors.insert(factors.begin(), first);
    return factors;
  }
  return {};
}

std::int64_t least_product(std::int64_t at_least, std::int64_t product, std::span<const int> primes) {
  if (product >= at_least) return product;
  if (primes.empty()) return std::numeric_limits<std::int64_t>::max();
  return std::min(least_product(at_least, product * primes.back(), primes),
                  least_product(at_least, product, primes.first(primes.size() - 1)));
}

}  // namespace

std::int64_t rough_part(std::int64_t length) {
  for (const int prime : small_primes) {
    while (length % prime == 0) length /= prime;
  }
  return length;
}

std::vector<int> radices_of(int length, int largest) {
  for (const int prime : small_primes) {
    if (length % prime == 0) largest = std::max(largest, prime);
  }
  // Powers of two start with radix 16, because the first step then has twice as many loads in flight as with
  // radix 8.
  if (largest >= largest_radix && length >= 4 * largest_radix &&
      std::has_single_bit(static_cast<unsigned>(length))) {
    std::vector<int> radices = radices_of(length / largest_radix);
    radices.insert(radices.begin(), largest_radix);
    return radices;
  }
  std::vector<int> radices;
  for (int count = 1; length > 1 && radices.empty(); ++count) {
    radices = evenest(length, count, std::min(largest, largest_radix),
                      [](int factor) { return is_among(FftRadices{}, factor); });
  }
  return radices;
}

std::vector<int> even_factors(int length, int count, int largest) {
  return evenest(length, count, largest, [](int /*factor*/) { return true; });
}

std::int64_t next_smooth(std::int64_t length) {
  return least_product(length, 1, small_primes);
}

int convolution_length(int length, int longest) {
  const auto cost = [](int padded) { return padded * std::ssize(radices_of(padded)); };
  int best = 0;
  for (int padded = 2 * length - 1; padded <= std::min(longest, 3 * length); ++padded) {
    if (rough_part(padded) == 1 && (best == 0 || cost(padded) < cost(best))) best = padded;
  }
  return best;
}

}  // namespace kopix::detail
