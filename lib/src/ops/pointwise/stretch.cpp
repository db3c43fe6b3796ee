#include <kopix/levels.hpp>

#include <cmath>
#include <limits>
#include <utility>

#include <kopix/detail/map/map.hpp>

#include "backend/dispatch.hpp"
#include "ops/pointwise/formulas.hpp"

namespace kopix::detail {

struct Stretching {
  double black;
  double scale;
  bool bends;
  Affine<double> to_range;

  KOPIX_INLINE double operator()(double value) const {
    const double part = (value - black) * scale;
    return to_range(bends ? Kokkos::asinh(part) : part);
  }
};

template <class Exec>
void run_stretch(const Exec& exec, const Region& source, const Region& destination,
                 const StretchOptions& options) {
  // The curve is nearly straight over the darkest tenth of the range, as Astropy's is by default.
  const double steepness = options.curve == Curve::asinh ? 10 : 1;
  const double scale = steepness / (options.white - options.black);
  if (!std::isnormal(scale))
    fail("stretch", "black is ", options.black, " and white is ", options.white,
         ", but they must be finite, and differ");
  const auto [least, greatest] = with_type(destination.type, []<class T>(T /*zero*/) {
    using Limits = std::numeric_limits<T>;
    return Limits::is_integer ? std::pair<double, double>(Limits::lowest(), Limits::max())
                              : std::pair(0.0, 1.0);
  });
  const bool bends = options.curve == Curve::asinh;
  const Affine<double> to_range{(greatest - least) / (bends ? std::asinh(steepness) : 1), least};
  using Any = AnyTypeAs<double>;
  run_map<Signature<Any, Any>>(exec, "stretch", pointwise_walk("stretch", {{"source", source}}, destination),
                               Stretching{options.black, scale, bends, to_range});
}

#define KOPIX_INSTANTIATE(Exec) \
  template void run_stretch(const Exec&, const Region&, const Region&, const StretchOptions&);
KOPIX_FOR_EACH_SPACE(KOPIX_INSTANTIATE)
#undef KOPIX_INSTANTIATE

}  // namespace kopix::detail
