#include <kopix/correct.hpp>

#include <kopix/detail/map/map.hpp>

#include "backend/dispatch.hpp"
#include "ops/pointwise/formulas.hpp"

namespace kopix::detail {
namespace {

template <class Working>
using Mixed = Signature<AnyTypeAs<Working>, AnyTypeAs<Working>, AnyTypeAs<Working>, AnyTypeAs<Working>>;

}  // namespace

template <class Exec>
void run_correct(const Exec& exec, const Region& raw, const Region& dark, const Region& flat,
                 const Region& destination, const CorrectOptions& options, FlatKind kind) {
  const Walk walk = pointwise_walk("correct", {{"raw", raw}, {"dark", dark}, {"flat", flat}}, destination);
  const ElementType working = working_type(raw.type, dark.type, flat.type, destination.type);
  constexpr ElementType f32 = ElementType::f32;
  if (working == f32 && dark.type == f32 && flat.type == f32 && destination.type == f32) {
    // Averaged darks and flats are floats. Knowing every type frees registers for more threads.
    with_type_in(SingleTypes{}, raw.type, [&](auto zero) {
      using Typed = Signature<Exactly<float>, Access<float, decltype(zero)>, Exactly<float>, Exactly<float>>;
      run_map<Typed, Mixed<float>>(exec, "correct", walk, FlatField<float>(options.fill, kind));
    });
    return;
  }
  with_working_type(working, [&](auto zero) {
    using Working = decltype(zero);
    run_map<Mixed<Working>>(exec, "correct", walk, FlatField<Working>(options.fill, kind));
  });
}

#define KOPIX_INSTANTIATE(Exec)                                                                      \
  template void run_correct(const Exec&, const Region&, const Region&, const Region&, const Region&, \
                            const CorrectOptions&, FlatKind);
KOPIX_FOR_EACH_SPACE(KOPIX_INSTANTIATE)
#undef KOPIX_INSTANTIATE

}  // namespace kopix::detail
