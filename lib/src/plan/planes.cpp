#include <kopix/detail/planes.hpp>

#include <kopix/error.hpp>

#include "plan/overlap.hpp"

namespace kopix::detail {

Planes planes_of(const Region& region) {
  if (!is_complex(region.type)) return {Planes::Kind::real, {region, Region{}}};
  return {Planes::Kind::interleaved, {complex_part(region, 0), complex_part(region, 1)}};
}

Planes planes_of(const Region& real, const Region& imag) {
  if (real.type != imag.type || real.extents != imag.extents) {
    fail("split_complex", "the real plane is ", real.shape(), " of ", real.type,
         " but the imaginary plane is ", imag.shape(), " of ", imag.type);
  }
  return {Planes::Kind::split, {real, imag}};
}

void check_destination(std::string_view operation, const Planes& destination) {
  check_destination(operation, destination.real());
  if (destination.kind != Planes::Kind::split) return;
  check_destination(operation, destination.imag());
  if (overlap(destination.real(), destination.imag())) {
    fail(operation, "the real and imaginary planes of the ", destination.shape(), " destination overlap");
  }
}

void check_overlap(std::string_view operation, std::string_view source_name, const Planes& source,
                   const Planes& destination, InPlace in_place) {
  for (const Region& from : source.present()) {
    for (const Region& to : destination.present()) check_overlap(operation, source_name, from, to, in_place);
  }
}

}  // namespace kopix::detail
