#include <kopix/correct.hpp>

#include <kopix/engine/map.hpp>

#include "dispatch.hpp"
#include "formulas.hpp"

namespace kopix::detail {

template <class Exec>
void run_correct(const Exec& exec, const Region& raw, const Region& dark, const Region& flat,
                 const Region& destination, const CorrectOptions& options) {
  const Walk walk = pointwise_walk("correct", {{"raw", raw}, {"dark", dark}, {"flat", flat}}, destination);
  with_working_type(working_type(raw.type, dark.type, flat.type, destination.type), [&](auto zero) {
    using Working = decltype(zero);
    using Any = AnyTypeAs<Working>;
    run_map<Signature<Any, Any, Any, Any>>(exec, "correct", walk,
                                           FlatField<Working>{static_cast<Working>(options.fill)});
  });
}

#define KOPIX_INSTANTIATE(Exec)                                                                      \
  template void run_correct(const Exec&, const Region&, const Region&, const Region&, const Region&, \
                            const CorrectOptions&);
KOPIX_FOR_EACH_SPACE(KOPIX_INSTANTIATE)

}  // namespace kopix::detail
