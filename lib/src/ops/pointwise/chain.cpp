#include <kopix/chain.hpp>

#include <kopix/detail/map/map.hpp>

#include "backend/dispatch.hpp"
#include "ops/pointwise/program.hpp"

namespace kopix::detail {

template <class Exec>
void run_chain(const Exec& exec, std::string_view operation, const Region& source, const Region& destination,
               const ChainSpec& chain) {
  const std::vector<Region>& images = chain.images();
  // A single image is passed twice, so that one kernel serves one or two.
  const Walk walk = images.empty() ? pointwise_walk(operation, {{"source", source}}, destination)
                                   : pointwise_walk(operation,
                                                    {{"source", source},
                                                     {"the chain's first image", images.front()},
                                                     {"the chain's second image", images.back()}},
                                                    destination);
  with_working_type(working_type(source.type, destination.type, chain.working()), [&](auto zero) {
    using Working = decltype(zero);
    using Any = AnyTypeAs<Working>;
    const Program<Working> program(operation, chain, source.type, destination.type);
    using WithImages = Signature<Any, Any, Any, Any>;
    if constexpr (std::is_same_v<Working, float> && is_gpu<Exec>) {
      // Master darks and flats are usually f32. With their type fixed, the kernel needs half the registers.
      if (!images.empty() && images.front().type == ElementType::f32 &&
          images.back().type == ElementType::f32)
        return run_map<LeanSignature<Any, Any, Exactly<float>, Exactly<float>>, WithImages>(exec, operation,
                                                                                            walk, program);
      // The mixed kernel's packs are sized for f32, and so are too short for narrower types.
      using Small = decltype(access_to<float>(SmallTypes{}));
      if (images.empty() && size_of(source.type) < 4 && size_of(destination.type) < 4)
        return run_map<Signature<Small, Small>, Signature<Any, Any>>(exec, operation, walk, program);
    }
    if (!images.empty()) return run_map<WithImages>(exec, operation, walk, program);
    run_map<Signature<Any, Any>>(exec, operation, walk, program);
  });
}

#define KOPIX_INSTANTIATE(Exec) \
  template void run_chain(const Exec&, std::string_view, const Region&, const Region&, const ChainSpec&);
KOPIX_FOR_EACH_SPACE(KOPIX_INSTANTIATE)
#undef KOPIX_INSTANTIATE

}  // namespace kopix::detail
