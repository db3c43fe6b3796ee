#include <kopix/levels.hpp>

#include <array>

#include <kopix/arithmetic.hpp>
#include <kopix/chain.hpp>

#include "backend/dispatch.hpp"

// The operations of one image and some numbers. Each is a chain of one step.

namespace kopix::detail {
namespace {

template <class Exec>
void run_link(const Exec& exec, std::string_view operation, const Region& source, const Region& destination,
              const Link& link) {
  ChainSpec chain;
  chain.add(operation, link);
  run_chain(exec, operation, source, destination, chain);
}

Link link_for(Arithmetic kind, double number, bool number_is_left) {
  if (kind == Arithmetic::divide)
    return {number_is_left ? Link::Kind::reciprocal : Link::Kind::quotient, number};
  if (kind == Arithmetic::multiply) return Link::product(number);
  if (kind == Arithmetic::add) return Link::sum(number);
  return number_is_left ? Link{Link::Kind::affine, -1, number} : Link::sum(-number);
}

}  // namespace

template <class Exec>
void run_with_number(const Exec& exec, Arithmetic kind, const Region& source, double number,
                     bool number_is_left, const Region& destination) {
  constexpr std::array<std::string_view, 4> names{"add", "subtract", "multiply", "divide"};
  run_link(exec, names.at(static_cast<std::size_t>(kind)), source, destination,
           link_for(kind, number, number_is_left));
}

template <class Exec>
void run_clip(const Exec& exec, const Region& source, const Region& destination, const ClipOptions& options) {
  run_link(exec, "clip", source, destination, {Link::Kind::clip, options.low, options.high});
}

template <class Exec>
void run_threshold(const Exec& exec, const Region& source, const Region& destination, double above) {
  run_link(exec, "threshold", source, destination, {Link::Kind::threshold, above});
}

template <class Exec>
void run_logarithm(const Exec& exec, const Region& source, const Region& destination, double floor,
                   bool negates) {
  run_link(exec, negates ? "minus_log" : "logarithm", source, destination,
           {Link::Kind::logarithm, floor, negates ? -1.0 : 1.0});
}

#define KOPIX_INSTANTIATE(Exec)                                                                       \
  template void run_with_number(const Exec&, Arithmetic, const Region&, double, bool, const Region&); \
  template void run_clip(const Exec&, const Region&, const Region&, const ClipOptions&);              \
  template void run_threshold(const Exec&, const Region&, const Region&, double);                     \
  template void run_logarithm(const Exec&, const Region&, const Region&, double, bool);
KOPIX_FOR_EACH_SPACE(KOPIX_INSTANTIATE)
#undef KOPIX_INSTANTIATE

}  // namespace kopix::detail
