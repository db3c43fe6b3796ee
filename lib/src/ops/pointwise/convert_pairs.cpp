#include "ops/pointwise/convert_pairs.hpp"

#include <kopix/detail/map/map.hpp>

#include "backend/dispatch.hpp"
#include "ops/pointwise/formulas.hpp"

namespace kopix::detail {
namespace {

template <class From, class To, class Exec>
void convert_typed(const Exec& exec, std::string_view operation, const Walk& walk, double scale,
                   double offset) {
  using Working = WorkingType<From, To>;
  run_map<Signature<Access<Working, To>, Access<Working, From>>,
          Signature<AnyTypeAs<Working>, AnyTypeAs<Working>>>(
      exec, operation, walk, Affine<Working>{static_cast<Working>(scale), static_cast<Working>(offset)});
}

}  // namespace

template <class Exec>
void convert_pair(const Exec& exec, std::string_view operation, const Walk& walk, double scale,
                  double offset) {
  with_type(walk.operands[1].type, [&](auto from) {
    with_type(walk.operands[0].type, [&](auto to) {
      convert_typed<decltype(from), decltype(to)>(exec, operation, walk, scale, offset);
    });
  });
}

#define KOPIX_INSTANTIATE(Exec) \
  template void convert_pair(const Exec&, std::string_view, const Walk&, double, double);
KOPIX_FOR_EACH_SPACE(KOPIX_INSTANTIATE)
#undef KOPIX_INSTANTIATE

}  // namespace kopix::detail
