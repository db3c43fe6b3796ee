// The README's example: correct, blur and convert one frame.

#include <Kokkos_Core.hpp>
#include <cstdint>
#include <iostream>

#include <kopix/kopix.hpp>

namespace {

using Frame = Kokkos::View<std::uint16_t**>;
using Preview = Kokkos::View<std::uint8_t**>;

void make_preview(const Frame& raw, const Frame& dark, const Frame& flat, const Preview& preview) {
  const Kokkos::DefaultExecutionSpace exec;
  const kopix::Shape shape = kopix::image(raw).shape();
  const kopix::Image<float> clean("clean", shape);
  const kopix::Image<float> smooth("smooth", shape);
  kopix::correct(exec, raw, dark, flat, clean);
  kopix::gaussian(exec, clean, smooth, {.sigma = 2.0});
  kopix::convert(exec, smooth, preview, {.scale = 255.0});
  exec.fence();
}

}  // namespace

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const auto frame_of = [](std::uint16_t counts) {
    Frame frame("frame", 480, 640);
    Kokkos::deep_copy(frame, counts);
    return frame;
  };
  const Preview preview("preview", 480, 640);
  make_preview(frame_of(500), frame_of(100), frame_of(1100), preview);

  // 255 * (500 - 100) / (1100 - 100)
  constexpr int expected = 102;
  const int pixel = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), preview)(240, 320);
  std::cout << "the middle pixel is " << pixel << '\n';
  return pixel == expected ? 0 : 1;
}
