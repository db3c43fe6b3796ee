#include <kopix/copy.hpp>

#include <kopix/engine/map.hpp>
#include <kopix/planner/checks.hpp>

#include "dispatch.hpp"

namespace kopix::detail {
namespace {

/// Moving bits needs one kernel per element size, not per type.
template <class T>
using BitsOf =
    std::conditional_t<sizeof(T) == 2, std::uint16_t, std::conditional_t<sizeof(T) == 4, std::uint32_t, T>>;

template <class T>
struct Constant {
  T value;

  KOPIX_INLINE T operator()() const { return value; }
};

}  // namespace

template <class Exec>
void run_copy(const Exec& exec, std::string_view operation, const Region& source, const Region& destination) {
  check_same_type(operation, source, destination);
  const Walk walk = pointwise_walk(operation, {{"source", source}}, destination);
  with_type(destination.type, [&](auto zero) {
    using Bits = Exactly<BitsOf<decltype(zero)>>;
    run_map<Signature<Bits, Bits>>(exec, operation, walk, Identity{});
  });
}

template <class Exec>
void run_fill(const Exec& exec, const Region& destination, double value) {
  const Walk walk = pointwise_walk("fill", {}, destination);
  with_type(destination.type, [&](auto zero) {
    using Bits = BitsOf<decltype(zero)>;
    run_map<Signature<Exactly<Bits>>>(exec, "fill", walk,
                                      Constant<Bits>{same_bits<Bits>(narrow<decltype(zero)>(value))});
  });
}

#define KOPIX_INSTANTIATE(Exec)                                                        \
  template void run_copy(const Exec&, std::string_view, const Region&, const Region&); \
  template void run_fill(const Exec&, const Region&, double);
KOPIX_FOR_EACH_SPACE(KOPIX_INSTANTIATE)

}  // namespace kopix::detail
