#include <limits>

#include "guarded_image.hpp"

namespace testing {
namespace {

using enum kopix::ElementType;
constexpr double nan = std::numeric_limits<double>::quiet_NaN();

}  // namespace

TEST_SUITE_BEGIN("refusals");

TEST_CASE("unlike shapes are refused by name and size, before anything is written") {
  const GuardedImage image(f32, {2, 4, 6, 3});
  const GuardedImage narrow(f32, {2, 4, 5, 3});
  const GuardedImage longer(f32, {3, 4, 6, 3});
  const GuardedImage bytes(u8, {2, 4, 6, 3});
  CHECK_REFUSED(kopix::convert(Exec(), narrow.view(), image.view()),
                "kopix::convert: source is 2x4x5x3 but destination is 2x4x6x3");
  CHECK_REFUSED(kopix::add(Exec(), image.view(), longer.view(), image.view()), "right is 3x4x6x3");
  CHECK_REFUSED(kopix::correct(Exec(), image.view(), bytes.view(), narrow.view(), image.view()),
                "flat is 2x4x5x3");
  CHECK_REFUSED(kopix::gaussian(Exec(), narrow.view(), image.view()), "kopix::gaussian: source is 2x4x5x3");
  CHECK_REFUSED(kopix::box(Exec(), image.view(), narrow.view(), {.origin = kopix::Origin{0, 2}}),
                "at origin (0, 2)");
  CHECK_REFUSED(kopix::copy(Exec(), bytes.view(), image.view()), "holds u8 but destination holds f32");
  image.check_untouched();
  narrow.check_untouched();
}

TEST_CASE("overlap is refused, but neighbours and separate channels are not") {
  Random random(40);
  const GuardedImage parent(u16, {1, 6, 6, 2}, {}, random);
  const auto view = parent.view();
  CHECK_REFUSED(kopix::copy(Exec(), view.roi(0, 0, 6, 4), view.roi(0, 1, 6, 4)), "overlaps source");
  CHECK_REFUSED(kopix::copy(Exec(), view.transposed(), view), "overlaps");
  CHECK_REFUSED(kopix::copy(Exec(), view.flipped_horizontally(), view), "overlaps");
  CHECK_REFUSED(kopix::add(Exec(), view, view.channel(0), view), "overlaps right");
  CHECK_REFUSED(kopix::filter(Exec(), view, view, {.horizontal = {1, 2, 1}}), "cannot run in place");
  CHECK_REFUSED(kopix::fill(Exec(), view.channel(0).broadcast_to(view.shape()), 1), "twice");
  parent.check_untouched();

  kopix::box(Exec(), view.channel(0), view.channel(1), {.size = 1});
  kopix::copy(Exec(), view.roi(0, 0, 6, 3), view.roi(0, 3, 6, 3));
  parent.check([&](const Position& at) {
    return reference::exactly(reference::get(parent.original(), {0, at.row, at.col % 3, 0}));
  });
}

TEST_CASE("bad numbers are refused") {
  const GuardedImage from(u32, {1, 4, 6, 3});
  const GuardedImage to(u8, {1, 4, 6, 3});
  const auto source = from.view();
  const auto destination = to.view();
  CHECK_REFUSED(kopix::gaussian(Exec(), source, destination, {.sigma = nan}), "sigma is nan");
  CHECK_REFUSED(kopix::gaussian(Exec(), source, destination, {.sigma = -1}), "sigma is -1");
  CHECK_REFUSED(kopix::gaussian(Exec(), source, destination, {.sigma = 1e300}), "between 0 and 8192");
  CHECK_REFUSED(kopix::gaussian(Exec(), source, destination, {.sigma = 9}),
                "73 taps on one axis; more than 65 take a kopix::FilterPlan");
  CHECK_REFUSED(kopix::box(Exec(), source, destination, {.size = 0}), "size is 0");
  CHECK_REFUSED(kopix::filter(Exec(), source, destination, {.vertical = {1, nan}}), "a tap is nan");
  CHECK_REFUSED(kopix::filter(Exec(), source, destination, {.divisor = 0}), "divisor is 0");
  CHECK_REFUSED(kopix::filter(Exec(), source, destination, {.vertical = {1e7}}), "exact only below 2^52");
  CHECK_REFUSED(kopix::convert(Exec(), source, destination, {.scale = nan}), "scale is nan");
  CHECK_REFUSED(kopix::convert(Exec(), source, destination, {.channel_scales = {1, 2}}),
                "2 values but destination has 3 channels");
  CHECK_REFUSED(kopix::FilterPlan(Exec(), source.shape(), {.vertical = Values(70000, 1.0)}),
                "limit is 65537");
  const kopix::FilterPlan plan(Exec(), {1, 4, 5, 3}, {.vertical = Values(70, 1.0)});
  CHECK_REFUSED(kopix::filter(Exec(), source, destination, plan), "the plan needs 1x4x5x3");
  to.check_untouched();
}

TEST_CASE("an image too large for memory is refused, and the next call works") {
  CHECK_REFUSED(kopix::Image<double>("huge", {1 << 20, 1 << 15, 1 << 15}), "too little");
  const GuardedImage image = row_of(u8, {1});
  kopix::fill(Exec(), image.view(), 5);
  CHECK(image.values() == Values{5});
}

TEST_CASE("an empty image is no error") {
  for (const Shape& shape :
       {Shape{1, 0, 7, 1}, Shape{1, 7, 0, 1}, Shape{1, 0, 0, 1}, Shape{0, 3, 3, 1}, Shape{1, 3, 3, 0}}) {
    const GuardedImage source(u8, shape);
    const GuardedImage destination(f32, shape);
    const kopix::Image<float> owned("owned", shape);
    kopix::fill(Exec(), destination.view(), 1);
    kopix::convert(Exec(), source.view(), destination.view(), {.rounding = kopix::Rounding::truncate});
    kopix::correct(Exec(), source.view(), source.view(), owned, destination.view());
    kopix::gaussian(Exec(), source.view(), destination.view());
    kopix::filter(Exec(), source.view(), destination.view(),
                  kopix::FilterPlan(Exec(), shape, {.vertical = Values(99, 1.0)}));
    kopix::download(Exec(), destination.view(), owned.mirror());
    destination.check_untouched();
  }
}

TEST_SUITE_END();

}  // namespace testing
