#pragma once

#include <string_view>
#include <vector>

#include "guarded_image.hpp"

namespace testing {

/// Draws one case, runs it and compares it with the reference. `round` is any number from 0.
struct Property {
  std::string_view name;
  int rounds;
  void (*check)(Random& random, int round);
};

inline std::vector<Property>& all_properties() {
  static std::vector<Property> properties;
  return properties;
}

}  // namespace testing

#define KOPIX_PROPERTY_NAMED(check, name, seed, rounds)                               \
  static void check(testing::Random& random, int round);                              \
  static const testing::Property DOCTEST_CAT(check, _listed) =                        \
      testing::all_properties().emplace_back(testing::Property{name, rounds, check}); \
  TEST_CASE(name) {                                                                   \
    testing::Random random(seed);                                                     \
    for (int round = 0; round < (rounds); ++round) check(random, round);              \
  }                                                                                   \
  static void check(testing::Random& random, [[maybe_unused]] int round)

/// A test case of `rounds` draws. The "property" suite draws more from all of them.
#define PROPERTY(name, seed, rounds) KOPIX_PROPERTY_NAMED(DOCTEST_ANONYMOUS(property_), name, seed, rounds)
