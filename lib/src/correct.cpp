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
    using Mixed = Signature<Any, Any, Any, Any>;
    const FlatField<Working> formula{static_cast<Working>(options.fill)};
    constexpr ElementType working = element_type_of<Working>;
    if (dark.type != working || flat.type != working || destination.type != working) {
      return run_map<Mixed>(exec, "correct", walk, formula);
    }
    // Averaged darks and flats have the working type. Knowing that frees registers for more threads.
    using Typed = Exactly<Working>;
    run_map<Signature<Typed, Any, Typed, Typed>, Mixed>(exec, "correct", walk, formula);
  });
}

#define KOPIX_INSTANTIATE(Exec)                                                                      \
  template void run_correct(const Exec&, const Region&, const Region&, const Region&, const Region&, \
                            const CorrectOptions&);
KOPIX_FOR_EACH_SPACE(KOPIX_INSTANTIATE)

}  // namespace kopix::detail
