#include <numeric>

#include "property.hpp"

namespace testing {
namespace {

/// Sends a region of a host image to the device and back into a second one, which must change nowhere else.
template <class HostSpace>
void check_round_trip(Random& random, bool staged) {
  const kopix::Staging staging(random.one_of(std::to_array({4096U, 5001U, 1U << 20U})));
  const std::int64_t side = random.one_of(std::to_array({9, 150}));
  const Shape whole{random.integer(1, 2), side, side, random.integer(1, 3)};
  const auto channels = random.one_of(std::to_array({kopix::Channels::interleaved, kopix::Channels::planar}));
  const kopix::Image<std::uint16_t, HostSpace> sent("sent", whole, channels);
  const kopix::Image<std::uint16_t, HostSpace> received("received", whole, channels);
  const auto pixel = [](const auto& image, const Position& at) -> std::uint16_t& {
    return image(at.frame, at.row, at.col, at.channel);
  };
  reference::for_each_position(whole, [&](const Position& at) {
    pixel(sent, at) = static_cast<std::uint16_t>(random.integer(1, 65535));
    pixel(received, at) = 0;
  });
  const std::int64_t cols = random.one_of(std::array<std::int64_t, 3>{1, 3, side - 2});
  const int degrees = random.one_of(std::to_array({0, 0, 90, 180}));
  const auto part = [&](const auto& image) { return image.roi(1, 2, side - 1, cols).rotated(degrees); };
  const GuardedImage device(ElementType::u16, part(sent).shape(), random.placement());
  INFO(device, ", turned by ", degrees, ", staged ", staged);

  if (staged) {
    kopix::upload(Exec(), part(sent), device.view(), staging);
    kopix::download(Exec(), device.view(), part(received), staging);
  } else {
    kopix::upload(Exec(), part(sent), device.view());
    kopix::download(Exec(), device.view(), part(received));
  }
  device.check(
      [from = part(sent), &pixel](const Position& at) { return reference::exactly(pixel(from, at)); });
  std::int64_t wrong = 0;
  reference::for_each_position(whole, [&](const Position& at) {
    const bool inside = at.row >= 1 && at.col >= 2 && at.col < 2 + cols;
    wrong += pixel(received, at) == (inside ? pixel(sent, at) : 0) ? 0 : 1;
  });
  CHECK(wrong == 0);
}

}  // namespace

TEST_SUITE_BEGIN("transfer");

TEST_CASE("any region is uploaded and downloaded, between any layouts") {
  Random random(30);
  for (const Layout device_layout : all_layouts) {
    for (const Layout host_layout : all_layouts) {
      const Shape shape{random.integer(1, 2), random.integer(1, 6), random.integer(1, 9),
                        random.integer(1, 3)};
      const GuardedImage host(random.type(), shape, {host_layout, random.integer(0, 17)}, random);
      const Region& pixels = host.original();
      const kopix::ImageView<void, Kokkos::HostSpace> host_view(
          pixels.data, pixels.type, shape,
          {pixels.strides[0], pixels.strides[1], pixels.strides[2], pixels.strides[3]});
      const GuardedImage device(pixels.type, shape, {device_layout, random.integer(0, 17)});
      kopix::upload(Exec(), host_view, device.view());
      REQUIRE(device.values() == host.values());

      reference::for_each_position(shape, [&](const Position& at) { reference::set(pixels, at, 0); });
      kopix::download(Exec(), device.view(), host_view);
      Exec().fence();
      // This compares the host's pixels with their earlier copy, and checks the guards of that copy.
      host.check_untouched();
    }
  }
}

TEST_CASE("a download writes nothing round its host region") {
  Random random(31);
  const Shape parent_shape{3, 12, 12, 3};
  for (const Layout layout : all_layouts) {
    for (const bool turned : {false, true}) {
      const GuardedImage device(ElementType::u8, {2, 7, 7, random.integer(1, 3)}, {layout, 1}, random);
      std::vector<double> expected(parent_shape.elements(), 171);
      std::vector<std::uint8_t> actual(expected.begin(), expected.end());
      const auto region_in = [&](auto& pixels) {
        const kopix::ImageView<std::remove_cvref_t<decltype(pixels[0])>, Kokkos::HostSpace> parent(
            pixels.data(), parent_shape);
        const auto part = parent.frame_range(1, 2).roi(2, 3, 7, 7).channel_range(0, device.view().channels());
        return turned ? part.transposed() : part;
      };
      reference::for_each_position(device.view().shape(), [&](const Position& at) {
        region_in(expected)(at.frame, at.row, at.col, at.channel) = reference::get(device.original(), at);
      });
      kopix::download(Exec(), device.view(), region_in(actual));
      Exec().fence();
      CHECK(Values(actual.begin(), actual.end()) == expected);
    }
  }
}

TEST_CASE("a subview that deep_copy refuses is downloaded") {
  Values ramp(20);
  std::iota(ramp.begin(), ramp.end(), 0.0);
  const GuardedImage device(ElementType::i32, {.rows = 4, .cols = 5}, ramp);
  const Kokkos::View<std::int32_t**, Kokkos::LayoutLeft, Kokkos::HostSpace> host("host", 2, 3);
  kopix::download(Exec(), device.view().roi(1, 1, 2, 3), host);
  Exec().fence();
  CHECK(Values(host.data(), host.data() + 6) == Values{6, 11, 7, 12, 8, 13});
}

PROPERTY("regions cross in any layout, pinned or not, staged or not", 32, 80) {
  check_round_trip<Kokkos::HostSpace>(random, round % 2 == 0);
  check_round_trip<Kokkos::SharedHostPinnedSpace>(random, round % 2 == 0);
}

TEST_CASE("an Image and its mirror exchange every pixel, but their regions spare the columns between") {
  const kopix::Image<std::uint8_t> device("device", {2, 50, 37});
  const auto host = device.mirror();
  const auto each = [&](const auto& visit) {
    reference::for_each_position(host.shape(),
                                 [&](const Position& at) { visit(host(at.frame, at.row, at.col, 0), at); });
  };
  each([](std::uint8_t& value, const Position& at) { value = static_cast<std::uint8_t>(at.row + at.frame); });
  kopix::upload(Exec(), host, device);
  Exec().fence();
  each([](std::uint8_t& value, const Position&) { value = 200; });
  kopix::upload(Exec(), host.roi(0, 0, 50, 30), device.roi(0, 0, 50, 30));
  kopix::download(Exec(), device, host);
  Exec().fence();
  std::int64_t wrong = 0;
  each([&](std::uint8_t value, const Position& at) {
    wrong += value == (at.col < 30 ? 200 : at.row + at.frame) ? 0 : 1;
  });
  CHECK(wrong == 0);
}

TEST_CASE("staging that could hold next to nothing is refused") {
  CHECK_REFUSED(kopix::Staging(7), "at least 4096");
}

TEST_SUITE_END();

}  // namespace testing
