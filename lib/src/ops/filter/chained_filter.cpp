#include "backend/dispatch.hpp"
#include "engine/stencil/either_stencil.hpp"
#include "ops/filter/direct_filter.hpp"
#include "ops/pointwise/program.hpp"

namespace kopix::detail {

template <class Working>
struct ProgramFinish {
  Program<Working> program;

  template <class Values, class Wanted>
  KOPIX_INLINE Values operator()(const Values& values, const Wanted& /*wanted*/) const {
    return program(values);
  }
};

template <class Exec>
void run_chained_filter(const Exec& exec, const FilterSpec& spec, const ChainSpec& before,
                        const ChainSpec& after) {
  constexpr std::string_view operation = "pipeline";
  const ElementType working = spec.ends.loaded;
  with_working_type(working, [&](auto zero) {
    using Working = decltype(zero);
    using Any = AnyTypeAs<Working>;
    run_either_stencil<Working, Any, Any, Any, Any>(
        exec, operation, spec, Program<Working>(operation, before, spec.sources[0].type, working),
        ProgramFinish<Working>{Program<Working>(operation, after, working, spec.destination.type)});
  });
}

#define KOPIX_INSTANTIATE(Exec) \
  template void run_chained_filter(const Exec&, const FilterSpec&, const ChainSpec&, const ChainSpec&);
KOPIX_FOR_EACH_SPACE(KOPIX_INSTANTIATE)
#undef KOPIX_INSTANTIATE

}  // namespace kopix::detail
