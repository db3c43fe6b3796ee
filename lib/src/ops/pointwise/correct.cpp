#include <kopix/correct.hpp>

#include <kopix/detail/map/map.hpp>

#include "backend/dispatch.hpp"
#include "ops/pointwise/formulas.hpp"

namespace kopix::detail {
namespace {

template <class Working>
using Mixed = Signature<AnyTypeAs<Working>, AnyTypeAs<Working>, AnyTypeAs<Working>, AnyTypeAs<Working>>;

template <class Working, class Raw, class Master, class Result>
using Typed = LeanSignature<Access<Working, Result>, Access<Working, Raw>, Access<Working, Master>,
                            Access<Working, Master>>;

/// With every type known, a kernel needs fewer registers, and so runs more threads. Such kernels serve the
/// usual mixtures: a result in f32, and a dark and a flat that are averages in f32 or frames like the raw
/// ones.
bool has_usual_types(const Walk& walk) {
  const ElementType raw = walk.sources()[0].type;
  const ElementType master = walk.sources()[1].type;
  return walk.operands[0].type == ElementType::f32 && raw != ElementType::f64 &&
         walk.sources()[2].type == master && (master == raw || master == ElementType::f32);
}

template <class Working, class Exec, class RawTypes, class Formula>
void correct_usual(const Exec& exec, const Walk& walk, RawTypes raw_types, const Formula& formula) {
  const ElementType raw = walk.sources()[0].type;
  const ElementType master = walk.sources()[1].type;
  with_type_in(raw_types, raw, [&](auto zero) {
    using Raw = decltype(zero);
    if (master == raw)
      return run_map<Typed<Working, Raw, Raw, float>, Mixed<Working>>(exec, "correct", walk, formula);
    run_map<Typed<Working, Raw, float, float>, Mixed<Working>>(exec, "correct", walk, formula);
  });
}

}  // namespace

template <class Exec>
void run_correct(const Exec& exec, const Region& raw, const Region& dark, const Region& flat,
                 const Region& destination, const CorrectOptions& options, FlatKind kind) {
  const Walk walk = pointwise_walk("correct", {{"raw", raw}, {"dark", dark}, {"flat", flat}}, destination);
  if (working_type(raw.type, dark.type, flat.type, destination.type) == ElementType::f32) {
    const FlatField<float> formula(options.fill, kind);
    if (has_usual_types(walk)) return correct_usual<float>(exec, walk, SingleTypes{}, formula);
    return run_map<Mixed<float>>(exec, "correct", walk, formula);
  }
  if (has_usual_types(walk)) {
    return correct_usual<double>(exec, walk, TypeList<std::uint32_t, std::int32_t>{},
                                 Correction<double, true>{{}, {options.fill, kind}});
  }
  const Correction<double> correction{{}, {options.fill, kind}};
  using Any = AnyTypeAs<double>;
  if (dark.type == ElementType::f64 && flat.type == ElementType::f64) {
    // A CalibrationPlan for 32-bit counts has these.
    return run_map<Signature<Any, Any, Exactly<double>, Exactly<double>>, Mixed<double>>(exec, "correct",
                                                                                         walk, correction);
  }
  run_map<Mixed<double>>(exec, "correct", walk, correction);
}

#define KOPIX_INSTANTIATE(Exec)                                                                      \
  template void run_correct(const Exec&, const Region&, const Region&, const Region&, const Region&, \
                            const CorrectOptions&, FlatKind);
KOPIX_FOR_EACH_SPACE(KOPIX_INSTANTIATE)
#undef KOPIX_INSTANTIATE

}  // namespace kopix::detail
