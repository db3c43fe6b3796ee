// Writes a synthetic detector's files to a folder, and times the main job on them.

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <cstdint>
#include <exception>
#include <filesystem>
#include <iomanip>
#include <iostream>
#include <limits>
#include <span>

#include <kopix/kopix.hpp>

#include "io/formats.hpp"
#include "synthetic_detector.hpp"

namespace {

using Exec = Kokkos::DefaultExecutionSpace;
using kopix::Image;
using kopix::Shape;

void save(const std::filesystem::path& path, const Shape& shape, std::span<const std::uint16_t> pixels) {
  const auto writer = kopix::io::Output(path).open({.shape = shape, .type = kopix::ElementType::u16});
  writer->append(std::as_bytes(pixels.first(shape.elements())));
  writer->finish();
}

Image<std::uint16_t> uploaded(const Exec& exec, const Shape& shape, std::span<const std::uint16_t> pixels) {
  Image<std::uint16_t> image("exposure", shape);
  kopix::upload(exec, kopix::ImageView<const std::uint16_t, Kokkos::HostSpace>(pixels.data(), shape), image);
  return image;
}

/// Prints the best of a few runs.
template <class Call>
void report(const Exec& exec, const char* name, std::size_t bytes, const Call& call) {
  double seconds = std::numeric_limits<double>::infinity();
  for (int run = 0; run < 5; ++run) {
    exec.fence();
    const Kokkos::Timer timer;
    call();
    exec.fence();
    seconds = std::min(seconds, timer.seconds());
  }
  std::cout << std::setw(10) << name << std::fixed << std::setprecision(2) << std::setw(9) << 1e3 * seconds
            << " ms" << std::setprecision(1) << std::setw(9) << 1e-9 * static_cast<double>(bytes) / seconds
            << " GB/s\n";
}

void run_demo(const std::filesystem::path& folder) {
  const Shape stack{.frames = 32, .rows = 1024, .cols = 1024};
  const Shape frame{.rows = stack.rows, .cols = stack.cols};
  const demo::Exposures exposures = demo::expose(stack);
  save(folder / "stack.tif", stack, exposures.stack);
  save(folder / "raw.tif", frame, exposures.stack);
  save(folder / "dark.tif", frame, exposures.dark);
  save(folder / "flat.tif", frame, exposures.flat);

  const Exec exec;
  const auto raw = uploaded(exec, stack, exposures.stack);
  const Image<float> dark("dark", frame);
  const Image<float> flat("flat", frame);
  kopix::convert(exec, uploaded(exec, frame, exposures.dark), dark);
  kopix::convert(exec, uploaded(exec, frame, exposures.flat), flat);
  const Image<float> clean("clean", stack);
  const Image<float> smooth("smooth", stack);
  const Image<std::uint8_t> preview("preview", stack);
  const Kokkos::View<float*> from("from", stack.elements());
  const Kokkos::View<float*> to("to", stack.elements());

  std::cout << "Back end: " << Exec::name() << ". " << stack.frames << " frames of " << stack.rows << " x "
            << stack.cols << "; speeds count the bytes read and written.\n";
  report(exec, "a copy", 2 * from.size() * sizeof(float), [&] { Kokkos::deep_copy(exec, to, from); });
  report(exec, "correct", raw.bytes() + dark.bytes() + flat.bytes() + clean.bytes(),
         [&] { kopix::correct(exec, raw, dark, flat, clean); });
  report(exec, "gaussian", clean.bytes() + smooth.bytes(),
         [&] { kopix::gaussian(exec, clean, smooth, {.sigma = 2.0}); });
  report(exec, "convert", smooth.bytes() + preview.bytes(),
         [&] { kopix::convert(exec, smooth, preview, {.scale = 255.0}); });
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2) {
    std::cerr << "Usage: kopix-demo FOLDER\n";
    return 2;
  }
  const Kokkos::ScopeGuard kokkos(Kokkos::InitializationSettings().set_disable_warnings(true));
  run_demo(argv[1]);
  return 0;
} catch (const std::exception& error) {
  std::cerr << "kopix-demo: " << error.what() << '\n';
  return 1;
}
