#include "property.hpp"

#include <cstdlib>
#include <string>

namespace testing {
namespace {

int setting(const char* name, int otherwise) {
  const char* const value = std::getenv(name);
  return value != nullptr ? std::stoi(value) : otherwise;
}

}  // namespace

TEST_SUITE_BEGIN("property");

TEST_CASE("operations, shapes, strides, offsets and types drawn at random agree with the references") {
  std::vector<const Property*> tickets;
  for (const Property& property : all_properties()) tickets.insert(tickets.end(), property.rounds, &property);
  const int first = setting("KOPIX_SEED", 1000);
  const int cases = setting("KOPIX_CASES", 1000);
  // Each case has a seed of its own, so that a failure can be run alone.
  for (int seed = first; seed < first + cases; ++seed) {
    Random random(seed);
    const Property& property = *random.one_of(tickets);
    INFO(property.name, "; to repeat it, set KOPIX_SEED=", seed, " KOPIX_CASES=1");
    property.check(random, random.integer(0, 9999));
  }
}

TEST_SUITE_END();

}  // namespace testing
