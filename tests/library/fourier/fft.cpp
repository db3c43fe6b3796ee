#include <cmath>
#include <numbers>
#include <numeric>
#include <string>

#include "property.hpp"
#include "signals.hpp"

namespace testing {
namespace {

using enum ElementType;
using kopix::FftAxes;
using kopix::FftNorm;
using kopix::FftOptions;
using reference::Complex;

enum class Transform : std::uint8_t { fft, ifft, rfft, irfft };

template <class Source, class Destination, class How>
void run(Transform transform, const Source& from, const Destination& to, const How& how) {
  if (transform == Transform::fft) kopix::fft(Exec(), from, to, how);
  if (transform == Transform::ifft) kopix::ifft(Exec(), from, to, how);
  if (transform == Transform::rfft) kopix::rfft(Exec(), from, to, how);
  if (transform == Transform::irfft) kopix::irfft(Exec(), from, to, how);
}

template <class How>
void run(Transform transform, const GuardedSignal& source, const GuardedSignal& destination, const How& how) {
  std::visit([&](const auto& from, const auto& to) { run(transform, from, to, how); }, source.operand(),
             destination.operand());
}

template <class How>
void check_run(Transform transform, const GuardedSignal& source, const GuardedSignal& destination,
               const How& how, const Signal& expected) {
  INFO("transform ", static_cast<int>(transform), " of ", source, " into ", destination);
  run(transform, source, destination, how);
  CHECK(relative_error(destination.signal(), expected) < tolerance(destination.view().type()));
}

/// A signal, its spectrum, and the same for its real part.
struct Known {
  Signal signal;
  Signal spectrum;
  Signal half;

  [[nodiscard]] Known transposed() const {
    return {signal.transposed(), spectrum.transposed(), half.transposed()};
  }
};

/// All four transforms, in both precisions.
void check_known(const Known& known, FftAxes axes, const Placement& placement) {
  const Shape shape = known.signal.shape;
  for (const ElementType type : {c64, c128}) {
    const auto placed = [&](ElementType as, const Signal& signal) {
      return GuardedSignal(as, signal, placement);
    };
    const auto blank = [&](ElementType as, const Shape& of) { return placed(as, GuardedSignal::stale(of)); };
    const kopix::FftPlan plan(Exec(), shape, type, {axes});
    check_run(Transform::fft, placed(type, known.signal), blank(type, shape), plan, known.spectrum);
    check_run(Transform::ifft, placed(type, known.spectrum), blank(type, shape), plan, known.signal);
    const ElementType real = real_type(type);
    const kopix::FftPlan real_plan(Exec(), shape, real, {axes});
    check_run(Transform::rfft, placed(real, known.signal), blank(type, known.half.shape), real_plan,
              known.half);
    check_run(Transform::irfft, placed(type, known.half), blank(real, shape), real_plan, known.signal.real());
  }
}

Known known_at_random(Random& random, const Shape& shape, FftAxes axes) {
  const Signal signal = random_signal(random, shape, c64);
  return {signal, reference::fft(signal, {axes}), reference::rfft(signal.real(), {axes})};
}

/// Transforms a stack of copies of one frame, and compares each result with `expected`.
void check_copies(Transform transform, ElementType from, const Signal& input, ElementType to,
                  const Signal& expected) {
  const auto stack_of = [frames = (1 << 20) / std::ssize(input.values)](ElementType type, Shape shape) {
    shape.frames = frames;
    return kopix::Image<void>("stack", type, shape);
  };
  const auto source = stack_of(from, input.shape);
  const auto destination = stack_of(to, expected.shape);
  kopix::copy(Exec(), GuardedSignal(from, input).view(), source);
  run(transform, source, destination, FftOptions{});

  // The least and the greatest value of each pixel bound all the frames.
  for (const kopix::Combination method : {kopix::Combination::min, kopix::Combination::max}) {
    const GuardedSignal bound(to, GuardedSignal::stale(expected.shape));
    if (is_complex(to)) {
      kopix::combine(Exec(), destination.real(), bound.view().real(), {method});
      kopix::combine(Exec(), destination.imag(), bound.view().imag(), {method});
    } else {
      kopix::combine(Exec(), destination, bound.view(), {method});
    }
    CHECK(relative_error(bound.signal(), expected) < tolerance(to));
  }
  CHECK(kopix::statistics(Exec(), is_complex(to) ? destination.real() : destination.view()).total.nan_count ==
        0);
}

Signal signal_of(const Shape& shape, const std::vector<Complex>& values) {
  Signal signal(shape);
  signal.values = values;
  return signal;
}

Shape random_shape(Random& random) {
  const auto side = [&] {
    return random.integer(0, 1) == 0
               ? random.integer(1, 24)
               : random.one_of(std::to_array({1, 2, 16, 29, 32, 34, 37, 48, 64, 70, 100, 128}));
  };
  return {random.integer(1, 3), side(), side(), random.one_of(std::to_array({1, 1, 1, 3}))};
}

/// A scrambled placement in which this axis has the least stride. It must have more than one element.
Placement with_fastest(int axis, ElementType type, const Shape& shape) {
  for (Placement placement{Layout::scrambled};; ++placement.offset) {
    if (std::abs(GuardedImage(type, shape, placement).original().strides[axis]) == 1) return placement;
  }
}

FftOptions random_options(Random& random) {
  return {
      random.one_of(std::to_array({FftAxes::both, FftAxes::both, FftAxes::horizontal, FftAxes::vertical})),
      static_cast<FftNorm>(random.integer(0, 2))};
}

}  // namespace

TEST_SUITE_BEGIN("fft lengths");

TEST_CASE("every length from 1 to 512 along each axis matches the direct sum") {
  // In parts, which can run side by side under a slow checker.
  constexpr int part = 64;
  for (int first = 1; first <= 512; first += part) {
    SUBCASE(("from " + std::to_string(first)).c_str()) {
      Random random(first);
      for (int length = first; length < first + part; ++length) {
        const Known known = known_at_random(random, {1, 3, length}, FftAxes::horizontal);
        check_known(known, FftAxes::horizontal, {});
        check_known(known.transposed(), FftAxes::vertical, {});
      }
    }
  }
}

TEST_CASE("every side from 1 to 72 works beside every way of folding the other") {
  Random random(2);
  for (int side = 1; side <= 72; ++side) {
    const Shape shape{1, side, random.integer(1, 100)};
    check_known(known_at_random(random, shape, FftAxes::both), FftAxes::both, {});
  }
}

TEST_SUITE_END();
TEST_SUITE_BEGIN("fft");

// A GPU fills its tiles only if the job has lines for all of its multiprocessors.
TEST_CASE("long stacks of small frames come out like single frames") {
  Random random(10);
  for (const std::int64_t cols : {2, 3, 4, 7, 8, 12, 16, 17, 25, 32, 34, 60, 64, 101, 128, 170, 200, 256}) {
    const Known known = known_at_random(random, {1, random.integer(1, 33), cols}, FftAxes::both);
    INFO(known.signal.shape);
    for (const ElementType type : {c64, c128}) {
      check_copies(Transform::fft, type, known.signal, type, known.spectrum);
      check_copies(Transform::rfft, real_type(type), known.signal.real(), type, known.half);
      check_copies(Transform::irfft, type, known.half, real_type(type), known.signal.real());
    }
  }
}

PROPERTY("any layout, type, batch, axes and norm", 3, 240) {
  const auto transform = static_cast<Transform>(round % 4);
  const Shape shape = random_shape(random);
  const FftOptions options = random_options(random);
  const Shape half = kopix::half_spectrum_shape(shape, options.axes);
  const bool real_source = transform == Transform::rfft || (transform == Transform::fft && round % 3 == 0);
  const ElementType from = real_source ? random.type() : random.one_of(std::to_array({c64, c64, c128}));
  const ElementType complex = random.integer(0, 3) == 0 ? c128 : complex_type(from);
  const Signal input = random_signal(random, transform == Transform::irfft ? half : shape, from);
  const Signal expected = transform == Transform::fft    ? reference::fft(input, options)
                          : transform == Transform::ifft ? reference::ifft(input, options)
                          : transform == Transform::rfft ? reference::rfft(input, options)
                                                         : reference::irfft(input, shape, options);
  INFO("axes ", static_cast<int>(options.axes), ", norm ", static_cast<int>(options.norm));
  const GuardedSignal source(from, input, random);
  const GuardedSignal destination(transform == Transform::irfft ? real_type(complex) : complex,
                                  GuardedSignal::stale(expected.shape), random);
  check_run(transform, source, destination, options, expected);
  CHECK(relative_error(source.signal(), input) == 0);
}

TEST_CASE("frames, rows or columns may be the fastest axis of the signal, and of the spectrum") {
  using kopix::detail::col_axis, kopix::detail::frame_axis, kopix::detail::row_axis;
  Random random(12);
  for (const Shape& shape : {Shape{8, 16, 64}, Shape{5, 21, 34}, Shape{6, 37, 15, 2}, Shape{4, 2, 1200}}) {
    const Known known = known_at_random(random, shape, FftAxes::both);
    const kopix::FftPlan plan(Exec(), shape, c64);
    const kopix::FftPlan real_plan(Exec(), shape, f32);
    for (const int signal_axis : {frame_axis, row_axis, col_axis}) {
      for (const int spectrum_axis : {frame_axis, row_axis, col_axis}) {
        const auto placed = [](int axis, ElementType type, const Signal& signal) {
          return GuardedSignal(type, signal, with_fastest(axis, type, signal.shape));
        };
        const Signal stale = GuardedSignal::stale(shape);
        check_run(Transform::fft, placed(signal_axis, c64, known.signal), placed(spectrum_axis, c64, stale),
                  plan, known.spectrum);
        const GuardedSignal half = placed(spectrum_axis, c64, GuardedSignal::stale(known.half.shape));
        check_run(Transform::rfft, placed(signal_axis, f32, known.signal), half, real_plan, known.half);
        check_run(Transform::irfft, half, placed(signal_axis, f32, stale), real_plan, known.signal.real());
      }
    }
  }
}

PROPERTY("complex transforms run in place", 4, 40) {
  const ElementType type = round % 4 == 0 ? c128 : c64;
  const Signal input = random_signal(random, random_shape(random), type);
  const FftOptions options = random_options(random);
  const GuardedSignal data(type, input, random);
  check_run(Transform::fft, data, data, options, reference::fft(input, options));
  check_run(Transform::ifft, data, data, options, input);
}

PROPERTY("filtering equals transform, product and inverse", 5, 120) {
  const bool real = round % 2 == 0;
  const Shape shape = random_shape(random);
  const FftOptions options = random_options(random);
  const ElementType from = real ? random.type() : random.one_of(std::to_array({c64, c128, u16}));
  const ElementType to = real ? working_type(from) : complex_type(from);
  const Signal input = random_signal(random, shape, from);
  const Signal spectrum = real ? reference::rfft(input, options) : reference::fft(input, options);
  Shape gains = spectrum.shape;
  if (round % 3 > 0) gains.frames = gains.channels = 1;
  const ElementType gain_type = random.one_of(std::to_array({f32, c64}));
  const Signal gain = random_signal(random, gains, gain_type);
  const Signal product =
      Signal::of(spectrum.shape, [&](const Position& at) { return spectrum[at] * gain[at]; });

  const GuardedSignal source(from, input, random);
  const GuardedSignal transfer(gain_type, gain, random);
  const GuardedSignal destination =
      from == to && round % 5 < 2 ? source : GuardedSignal(to, GuardedSignal::stale(shape), random);
  INFO(source, " by ", transfer, " into ", destination, ", axes ", static_cast<int>(options.axes));
  std::visit([&](const auto&... operands) { kopix::fourier_filter(Exec(), operands..., options); },
             source.operand(), transfer.operand(), destination.operand());
  const Signal expected =
      real ? reference::irfft(product, shape, options) : reference::ifft(product, options);
  CHECK(relative_error(destination.signal(), expected) < tolerance(to));
}

TEST_CASE("a plan serves fewer frames, a broadcast source, and more frames than one batch") {
  Random random(6);
  const Shape shape{150, 60, 40};
  const kopix::FftPlan plan(Exec(), shape, c64);
  const Signal frame = random_signal(random, {1, 60, 40}, c64);
  const Signal spectrum = reference::fft(frame);
  for (const std::int64_t frames : {1, 7}) {
    check_run(Transform::fft, {c64, frame}, {c64, GuardedSignal::stale({frames, 60, 40})}, plan, spectrum);
  }
  const auto doubling = [&](const Signal& first) {
    return Signal::of(shape, [&](const Position& at) { return first[at] * std::ldexp(1.0L, at.frame % 3); });
  };
  check_run(Transform::fft, {c64, doubling(frame)}, {c64, GuardedSignal::stale(shape)}, plan,
            doubling(spectrum));
}

TEST_CASE("Parseval's identity holds, and a round trip to integers is exact") {
  Random random(7);
  const Shape shape{2, 255, 300};
  const Signal input = random_signal(random, shape, u16);
  const GuardedSignal pixels(u16, input);
  const GuardedSignal spectrum(c64, GuardedSignal::stale(shape));
  kopix::fft(Exec(), pixels.view(), spectrum.view(), {.norm = FftNorm::ortho});
  const auto energy = [](const Signal& signal) {
    return std::transform_reduce(signal.values.begin(), signal.values.end(), 0.0L, std::plus{},
                                 [](const Complex& value) { return std::norm(value); });
  };
  CHECK(std::abs(energy(spectrum.signal()) / energy(input) - 1) < 2e-6);

  const kopix::Image<Kokkos::complex<float>> half("half", kopix::half_spectrum_shape(shape));
  const GuardedSignal back(u16, GuardedSignal::stale(shape));
  kopix::rfft(Exec(), pixels.view(), half);
  kopix::irfft(Exec(), half, back.view());
  CHECK(relative_error(back.signal(), input) == 0);
}

TEST_CASE("aligned frames of every integer type, which are read in pairs, match the direct sum") {
  Random random(11);
  for (const ElementType type : {u8, u16, i16, u32, i32}) {
    INFO(type);
    const Signal input = random_signal(random, {1, 64, 64}, type);
    check_copies(Transform::rfft, type, input, complex_type(type), reference::rfft(input));
  }
}

TEST_CASE("a NaN stays in its frame") {
  Random random(8);
  for (const std::int64_t side : {8, 34}) {
    Signal input = random_signal(random, {3, side, side}, f32);
    const Signal first = reference::rfft(input.cropped({1, side, side}));
    input[{1, 2, 3}] = std::nan("");
    const GuardedSignal spectrum(c64, GuardedSignal::stale(kopix::half_spectrum_shape(input.shape)));
    run(Transform::rfft, {f32, input}, spectrum, FftOptions{});
    const Signal found = spectrum.signal();
    CHECK(relative_error(found.cropped(first.shape), first) < tolerance(f32));
    CHECK(std::isnan(found[{1, 0, 0}].real()));
    CHECK(std::isfinite(std::abs(found[{2, 1, 1}])));
  }
}

TEST_CASE("an inverse leaves its input as it was") {
  Random random(9);
  const GuardedSignal small(c64, signal_of({1, 2, 2}, {10, -2, -4, 0}));
  for (int again = 0; again < 2; ++again) {
    check_run(Transform::irfft, small, {f32, GuardedSignal::stale({1, 2, 2})}, FftOptions{},
              signal_of({1, 2, 2}, {1, 2, 3, 4}));
  }
  for (const Shape& shape : {Shape{1, 256, 256}, Shape{1, 255, 257}}) {
    const Signal half = random_signal(random, kopix::half_spectrum_shape(shape), c64);
    const GuardedSignal spectrum(c64, half);
    const GuardedSignal first(f32, GuardedSignal::stale(shape));
    const GuardedSignal second(f32, GuardedSignal::stale(shape));
    check_run(Transform::irfft, spectrum, first, FftOptions{}, reference::irfft(half, shape));
    run(Transform::irfft, spectrum, second, FftOptions{});
    CHECK(relative_error(spectrum.signal(), half) == 0);
    CHECK(relative_error(first.signal(), second.signal()) == 0);
  }
}

TEST_CASE("odd widths and a width of 1 come back") {
  const Signal odd = signal_of({1, 2, 3}, {1, 2, 3, 4, 5, 6});
  check_known(
      {odd, reference::fft(odd), signal_of({1, 2, 2}, {21, {-3, std::numbers::sqrt3_v<long double>}, -9, 0})},
      FftAxes::both, {});
  const Signal narrow = signal_of({1, 2, 1}, {3, -1});
  check_known({signal_of({1, 2, 1}, {1, 2}), narrow, narrow}, FftAxes::both, {});
}

TEST_CASE("real input need not be aligned like a complex number") {
  for (const std::int64_t cols : {5, 6}) {
    const GuardedImage ones(f32, {2, 3, cols}, Values(6 * cols, 1.0), {Layout::dense, cols == 5 ? 0 : 1});
    Signal expected({1, 3, cols / 2 + 1});
    expected.values[0] = 3.0L * cols;
    const GuardedSignal spectrum(c64, GuardedSignal::stale(expected.shape));
    kopix::rfft(Exec(), ones.view().frame(1), spectrum.view());
    CHECK(relative_error(spectrum.signal(), expected) < tolerance(f32));
  }
}

TEST_CASE("an imaginary part at frequency 0 is ignored") {
  for (const std::int64_t length : {4, 8192, 16384}) {
    Signal half({1, 1, length / 2 + 1});
    half.values[0] = {static_cast<long double>(length), 8};
    const GuardedImage ones(f32, {1, 1, length});
    kopix::irfft(Exec(), GuardedSignal(c64, half).view(), ones.view());
    CHECK(ones.values() == Values(length, 1.0));
  }
}

TEST_CASE("even NaN is ignored in the imaginary parts that a real signal cannot have") {
  for (const std::int64_t length : {5, 15, 17, 34, 255, 3001, 8192, 65536}) {
    INFO(length);
    Signal half({1, 1, length / 2 + 1});
    half.values[0] = {static_cast<long double>(length), std::nanl("")};
    if (length % 2 == 0) half.values.back() = {0, std::nanl("")};
    const GuardedImage ones(f32, {1, 1, length});
    kopix::irfft(Exec(), GuardedSignal(c64, half).view(), ones.view());
    CHECK(std::ranges::all_of(ones.values(), [](double value) { return std::abs(value - 1) < 1e-5; }));
  }
}

TEST_CASE("Kokkos Views of complex numbers and split planes are taken as they are") {
  const Kokkos::View<Kokkos::complex<double>**, Kokkos::LayoutLeft> whole("whole", 6, 4);
  const Kokkos::View<double**> re("re", 6, 4);
  const Kokkos::View<double**, Kokkos::LayoutRight> im("im", 6, 4);
  Kokkos::deep_copy(whole, Kokkos::complex<double>(1, -2));
  kopix::fft(Exec(), whole, kopix::split_complex(re, im));
  CHECK(Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), re)(0, 0) == 24);
  CHECK(Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), im)(0, 0) == -48);
}

TEST_CASE("a plan says its size beforehand: one complex copy, and tables") {
  for (const Shape& shape : {Shape{3, 512, 512}, Shape{1, 1080, 1920}, Shape{2, 509, 509}}) {
    for (const ElementType type : {c64, f32, c128}) {
      const std::size_t bytes = kopix::FftPlan<>::workspace_bytes(shape, type);
      CHECK(kopix::FftPlan(Exec(), shape, type).workspace_bytes() == bytes);
      CHECK(bytes < shape.elements() * size_of(complex_type(type)) + 500'000);
    }
  }
}

TEST_CASE("every length near the size of a tile has a plan") {
  for (const ElementType type : {c64, f32, c128, f64}) {
    for (const std::int64_t middle : {1400, 2800, 5610}) {
      for (std::int64_t length = middle - 30; length < middle + 30; ++length) {
        CHECK(kopix::FftPlan<>::workspace_bytes({1, 2, length}, type) > 0);
      }
    }
  }
}

TEST_CASE("empty signals are no error") {
  for (const Shape& shape : {Shape{0, 4, 4}, Shape{1, 0, 4}, Shape{1, 4, 0}}) {
    const GuardedImage signal(f32, shape);
    const GuardedImage spectrum(c64, kopix::half_spectrum_shape(shape));
    kopix::rfft(Exec(), signal.view(), spectrum.view());
    kopix::irfft(Exec(), spectrum.view(), signal.view());
    CHECK(spectrum.values().empty());
    CHECK(signal.values().empty());
  }
}

TEST_CASE("what does not fit the plan is refused, and nothing is written") {
  const Shape shape{2, 6, 8};
  const kopix::FftPlan plan(Exec(), shape, c64);
  const kopix::FftPlan real_plan(Exec(), shape, f32);
  const GuardedSignal guarded(c64, GuardedSignal::stale({3, 7, 8}));
  const auto all = guarded.view();
  const auto data = all.frame_range(0, 2).roi(0, 0, 6, 8);
  const kopix::Image<float> real("real", shape);
  const kopix::Image<double> wide("wide", shape);
  CHECK_REFUSED(kopix::fft(Exec(), all, all, plan),
                "destination is 3x7x8x1, but the transform needs 2x6x8x1");
  CHECK_REFUSED(kopix::fft(Exec(), all.roi(0, 0, 6, 8), all.roi(0, 0, 6, 8), plan), "or fewer frames");
  CHECK_REFUSED(kopix::fft(Exec(), real.transposed(), data, plan), "source is 2x8x6x1");
  CHECK_REFUSED(kopix::rfft(Exec(), real, data, real_plan), "the transform needs 2x6x5x1");
  CHECK_REFUSED(kopix::rfft(Exec(), real, data, plan), "the plan is for complex signals");
  CHECK_REFUSED(kopix::fft(Exec(), real, data, real_plan), "needs one for c64");
  CHECK_REFUSED(kopix::fft(Exec(), wide, data, plan), "holds f64, which needs f64");
  CHECK_REFUSED(kopix::ifft(Exec(), data, real, plan), "destination holds f32, but must be complex");
  CHECK_REFUSED(kopix::rfft(Exec(), data, data.roi(0, 0, 6, 5)), "source is complex");
  CHECK_REFUSED(kopix::fft(Exec(), all.frame_range(0, 2).roi(1, 0, 6, 8), data, plan), "overlaps source");
  CHECK_REFUSED(kopix::irfft(Exec(), data.roi(0, 0, 6, 5), data.real(), real_plan), "cannot run in place");
  CHECK_REFUSED(kopix::fft(Exec(), data, kopix::split_complex(real, real), plan), "planes of the 2x6x8x1");
  CHECK_REFUSED(kopix::fft(Exec(), kopix::split_complex(real, real.frame(0)), data, plan),
                "imaginary plane is 1x6x8x1");
  CHECK_REFUSED(kopix::fourier_filter(Exec(), data, data, data, plan), "overlaps transfer");
  CHECK_REFUSED(kopix::fourier_filter(Exec(), real, data, real, real_plan), "transfer is 2x6x8x1");
  CHECK(relative_error(guarded.signal(), GuardedSignal::stale(all.shape())) == 0);
}

TEST_CASE("plans past the limits or the memory are refused") {
  const auto plan = [](const Shape& shape) { const kopix::FftPlan made(Exec(), shape, c128); };
  CHECK_REFUSED(plan({1, 1, kopix::max_fft_length + 1}), "at most 16777216 points");
  CHECK_REFUSED(plan({1, 1 << 24, 1 << 24}), "too large to transform");
  CHECK_REFUSED(plan({1, -1, 4}), "negative extent");
  // Large prime factors keep the lines long, and so few enough to launch, whatever a GPU's scratch.
  CHECK_REFUSED(plan({1, std::int64_t{251} * 251, std::int64_t{101} * 103 * 107}), "memory for the 1122");
}

TEST_SUITE_END();

}  // namespace testing
