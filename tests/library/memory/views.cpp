#include <numeric>

#include "guarded_image.hpp"

namespace testing {
namespace {

using kopix::Strides;
using HostView = kopix::ImageView<std::int32_t, Kokkos::HostSpace>;

Values values_of(const HostView& view) {
  Values values;
  reference::for_each_position(view.shape(), [&](const Position& at) {
    values.push_back(view(at.frame, at.row, at.col, at.channel));
  });
  return values;
}

template <class ViewLayout>
void check_views_of_layout() {
  const Kokkos::View<float**, ViewLayout> parent("parent", 6, 7);
  const auto patch = Kokkos::subview(parent, Kokkos::pair(1, 3), Kokkos::pair(2, 5));
  const GuardedImage values(ElementType::u8, {.rows = 2, .cols = 3}, Values{1, 2, 3, 4, 5, 6});
  kopix::convert(Exec(), values.view(), patch);
  const auto host = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), parent);
  CHECK(host(1, 2) == 1);
  CHECK(host(1, 4) == 3);
  CHECK(host(2, 2) == 4);
  CHECK(std::accumulate(host.data(), host.data() + host.span(), 0.0F) == 21);
}

}  // namespace

TEST_SUITE_BEGIN("views");

TEST_CASE("a rank-2 View or subview is (row, column) in every layout") {
  check_views_of_layout<Kokkos::LayoutRight>();
  check_views_of_layout<Kokkos::LayoutLeft>();
  const Kokkos::View<const float**, Kokkos::LayoutStride> strided =
      Kokkos::View<float**, Kokkos::LayoutStride>("strided", Kokkos::LayoutStride(4, 20, 5, 3));
  CHECK(kopix::image(strided).shape() == Shape{1, 4, 5, 1});
  CHECK(kopix::image(strided).strides() == Strides{0, 20, 3, 0});
}

TEST_CASE("higher ranks have their axes named") {
  const Kokkos::View<std::uint8_t***, Kokkos::LayoutRight> cube("cube", 2, 3, 5);
  CHECK(kopix::as_nhw(cube).shape() == Shape{2, 3, 5, 1});
  CHECK(kopix::as_hwc(cube).shape() == Shape{1, 2, 3, 5});
  CHECK(kopix::as_chw(cube).shape() == Shape{1, 3, 5, 2});
  CHECK(kopix::as_chw(cube).strides() == Strides{0, 5, 1, 15});
  const Kokkos::View<double****, Kokkos::LayoutLeft> batch("batch", 2, 3, 5, 7);
  CHECK(kopix::as_nhwc(batch).strides() == Strides{1, 2, 6, 30});
  CHECK(kopix::as_nchw(batch).shape() == Shape{2, 5, 7, 3});
  CHECK(kopix::as_nchw(batch).strides() == Strides{1, 6, 30, 2});
}

TEST_CASE("methods select and reorder pixels without moving them") {
  std::array<std::int32_t, 24> pixels{};
  std::iota(pixels.begin(), pixels.end(), 0);
  const HostView all(pixels.data(), {2, 2, 3, 2});
  const HostView plane = all.frame(1).channel(1);
  CHECK(values_of(plane) == Values{13, 15, 17, 19, 21, 23});
  CHECK(values_of(plane.roi(1, 1, 1, 2)) == Values{21, 23});
  CHECK(values_of(plane.transposed()) == Values{13, 19, 15, 21, 17, 23});
  CHECK(values_of(plane.flipped_horizontally()) == Values{17, 15, 13, 23, 21, 19});
  CHECK(values_of(plane.flipped_vertically()) == Values{19, 21, 23, 13, 15, 17});
  CHECK(values_of(plane.stepped(2, 2)) == Values{13, 17});
  CHECK(values_of(all.roi(0, 0, 1, 1).flipped_channels()) == Values{1, 0, 13, 12});
  CHECK(values_of(plane.roi(0, 0, 1, 2).broadcast_to({1, 2, 2, 1})) == Values{13, 15, 13, 15});
  CHECK(plane.roi(2, 3, 0, 0).empty());
}

TEST_CASE("a pointer takes its pitch in bytes") {
  std::array<std::int32_t, 8> pixels{1, 2, 3, -1, 4, 5, 6, -1};
  const HostView view(pixels.data(), {.rows = 2, .cols = 3}, kopix::BytePitch(16));
  CHECK(values_of(view) == Values{1, 2, 3, 4, 5, 6});
  CHECK(view.pitch().bytes() == 16);
  CHECK_REFUSED(HostView(pixels.data(), {.rows = 2, .cols = 3}, kopix::BytePitch(14)), "no multiple");
  CHECK_REFUSED(HostView(pixels.data(), {.rows = 2, .cols = 3}, kopix::BytePitch(8)), "less than a row");
  CHECK_REFUSED(HostView(nullptr, {.rows = 2, .cols = 3}), "null");
  CHECK_REFUSED(HostView(pixels.data(), {.rows = -2, .cols = 3}), "negative");
}

TEST_CASE("an ImageView converts back to a LayoutStride View") {
  std::array<std::int32_t, 24> pixels{};
  std::iota(pixels.begin(), pixels.end(), 0);
  const HostView all(pixels.data(), {2, 2, 3, 2});
  CHECK(kopix::to_view(all.roi(1, 1, 1, 2))(1, 0, 1, 1) == 23);
  CHECK(kopix::to_view_2d(all.frame(0).channel(1).transposed())(2, 1) == 11);
  CHECK_REFUSED(kopix::to_view(all.flipped_vertically()), "flipped");
  CHECK_REFUSED(kopix::to_view_2d(all), "one frame and one channel");
}

TEST_CASE("an Image pads its rows, and its mirror has the same pitch") {
  const kopix::Image<std::uint16_t> image("image", {2, 5, 101, 3});
  CHECK(image.pitch().bytes() == 640);
  CHECK(image.mirror().strides() == image.strides());
  const kopix::Image<void> planes("planes", ElementType::f32, {1, 5, 101, 3}, kopix::Channels::planar);
  CHECK(planes.strides() == Strides{1920, 128, 1, 640});
  CHECK(planes.mirror().strides() == planes.strides());
  CHECK_REFUSED(static_cast<void>(planes.as<double>()), "holds f32, not f64");
}

TEST_CASE("a region outside its parent is refused") {
  const kopix::Image<float> image("image", {2, 5, 7, 3});
  CHECK_REFUSED(static_cast<void>(image.roi(3, 0, 3, 7)), "3 rows from index 3 of an image with 5");
  CHECK_REFUSED(static_cast<void>(image.roi(0, -1, 1, 1)), "columns from index -1");
  CHECK_REFUSED(static_cast<void>(image.frame(2)), "frames");
  CHECK_REFUSED(static_cast<void>(image.channel(3)), "channels");
  CHECK_REFUSED(static_cast<void>(image.stepped(0, 1)), "at least 1");
}

TEST_CASE("two numbers in braces are never an empty image") {
  CHECK(kopix::Image<float>("t", {64, 80}).shape() == Shape{1, 64, 80, 1});
  CHECK(kopix::Image<float>("t", {.rows = 64, .cols = 80}).shape() == Shape{1, 64, 80, 1});
  CHECK(kopix::Image<float>("t", {2, 64, 80}).shape() == Shape{2, 64, 80, 1});
  CHECK(kopix::Image<float>("t", {}).empty());
  const kopix::Image<float> image("t", {64, 80});
  CHECK(kopix::Image<void>("t", kopix::ElementType::u8, Shape{64, 80}).shape() == image.shape());
  CHECK_REFUSED(kopix::Image<float>("t", Shape{64}), "no columns");
  CHECK_REFUSED(kopix::ImageView<float>(image.data(), {64, 80}), "no columns");
  CHECK_REFUSED(kopix::FftPlan(Exec(), {64, 80}, kopix::ElementType::f32), "no columns");
  CHECK_REFUSED(kopix::StatisticsPlan(Exec(), {64, 80}), "no columns");
}

TEST_SUITE_END();

}  // namespace testing
