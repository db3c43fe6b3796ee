#include "guarded_image.hpp"

namespace testing {
namespace {

Values corner_of(const kopix::ImageView<std::uint8_t>& image) {
  const GuardedImage corner(ElementType::u8, {.rows = 2, .cols = 2});
  kopix::copy(Exec(), image.roi(image.rows() - 2, image.cols() - 2, 2, 2), corner.view());
  return corner.values();
}

}  // namespace

TEST_SUITE_BEGIN("large");

TEST_CASE("offsets pass 2^31 and 2^32") {
  for (const std::int64_t side : {46341, 65537}) {
    const Kokkos::View<std::uint8_t**, Kokkos::LayoutRight> view(
        Kokkos::view_alloc(Kokkos::WithoutInitializing, "large"), side, side);
    const auto image = kopix::image(view);
    kopix::fill(Exec(), image, 0);
    kopix::fill(Exec(), image.roi(side - 1, side - 1, 1, 1), 7);
    CHECK(corner_of(image) == Values{0, 0, 0, 7});
    const kopix::Statistics all = kopix::statistics(Exec(), image).total;
    CHECK(all.sum == 7);
    CHECK(all.count == side * side);
    CHECK(all.max_at == kopix::Position{0, side - 1, side - 1, 0});
    kopix::convert(Exec(), image, image, {.scale = 2, .offset = 1});
    CHECK(corner_of(image) == Values{1, 1, 1, 15});

    const Kokkos::View<std::int64_t*> counts("counts", 2);
    kopix::histogram(Exec(), image, counts, {0, 16});
    CHECK(kopix::values_on_host(Exec(), counts) == std::vector<std::int64_t>{side * side - 1, 1});

    // Tall regions of the one allocation span as much as the whole image does.
    const auto left = image.roi(0, 0, side, 40);
    const auto right = image.roi(0, side - 40, side, 40);
    const kopix::Image<std::uint8_t> turned("turned", right.transposed().shape());
    kopix::transpose(Exec(), right, turned);
    CHECK(corner_of(turned) == Values{1, 1, 1, 15});
    kopix::column_profile(Exec(), right, turned.roi(39, side - 40, 1, 40), {kopix::Combination::min});
    CHECK(corner_of(turned) == Values{1, 1, 1, 1});
    kopix::column_profile(Exec(), right, turned.roi(38, side - 40, 1, 40), {kopix::Combination::max});
    CHECK(corner_of(turned) == Values{1, 15, 1, 1});
    kopix::median(Exec(), right, left, {.border = kopix::Border::constant, .border_value = 9});
    CHECK(corner_of(left) == Values{1, 1, 1, 9});
    kopix::filter(Exec(), right, left,
                  {.horizontal = {1, 1, 1}, .vertical = {1, 1, 1}, .border = kopix::Border::constant});
    CHECK(corner_of(left) == Values{23, 20, 20, 18});
    kopix::copy(Exec(), left.flipped_horizontally(), right.flipped_horizontally().flipped_vertically());
    CHECK(corner_of(right.flipped_vertically()) == Values{23, 20, 20, 18});
  }
}

TEST_SUITE_END();

}  // namespace testing
