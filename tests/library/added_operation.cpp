// The operation that docs/internals.md adds, built as that page says.

#include <kopix/detail/map/map.hpp>

#include "backend/dispatch.hpp"
#include "guarded_image.hpp"

namespace kopix::detail {

template <class Working>
struct Square {
  KOPIX_INLINE Working operator()(Working value) const { return value * value; }
};

template <class Exec>
void run_square(const Exec& exec, const Region& source, const Region& destination) {
  const Walk walk = pointwise_walk("square", {{"source", source}}, destination);
  with_working_type(working_type(source.type, destination.type), [&](auto zero) {
    using Any = AnyTypeAs<decltype(zero)>;
    run_map<Signature<Any, Any>>(exec, "square", walk, Square<decltype(zero)>{});
  });
}

#define KOPIX_INSTANTIATE(Exec) template void run_square(const Exec&, const Region&, const Region&);
KOPIX_FOR_EACH_SPACE(KOPIX_INSTANTIATE)

}  // namespace kopix::detail

namespace kopix {

template <class Exec, class Source, class Destination>
void square(const Exec& exec, const Source& source, const Destination& destination) {
  detail::run_square(detail::precompiled(exec), detail::readable<Exec>(source),
                     detail::writable<Exec>(destination));
}

}  // namespace kopix

namespace testing {

TEST_SUITE_BEGIN("map");

TEST_CASE("an operation added as the docs say takes any types, and saturates") {
  const GuardedImage source = row_of(ElementType::i16, {3, -4, 15, -16});
  for (const ElementType type : kopix::element_types) {
    const GuardedImage result(type, source.view().shape());
    kopix::square(Exec(), source.view(), result.view());
    CHECK(result.values() == Values{9, 16, 225, type == ElementType::u8 ? 255.0 : 256.0});
  }
}

TEST_SUITE_END();

}  // namespace testing
