// What goes with Fourier transforms.

#include <cmath>
#include <numbers>

#include <kopix/transfer_function.hpp>

#include "property.hpp"
#include "signals.hpp"

namespace testing {

/// Moves an image by whole pixels.
struct Delay {
  double down;
  double right;

  KOKKOS_FUNCTION Kokkos::complex<double> operator()(double vertical, double horizontal) const {
    return Kokkos::polar(1.0, -2 * Kokkos::numbers::pi * (vertical * down + horizontal * right));
  }
};

namespace {

using enum ElementType;
using kopix::Border;
using kopix::FftAxes;
using reference::Complex;

Signal rolled(const Signal& signal, std::int64_t down, std::int64_t right) {
  const Shape shape = signal.shape;
  return Signal::of(shape, [&](const Position& at) {
    return signal[{at.frame, (at.row + shape.rows - down) % shape.rows,
                   (at.col + shape.cols - right) % shape.cols, at.channel}];
  });
}

Shape random_shape(Random& random) {
  return {random.integer(1, 2), random.integer(1, 40), random.integer(1, 40), random.integer(1, 3)};
}

}  // namespace

TEST_SUITE_BEGIN("spectrum");

TEST_CASE("complex elements are copied, turned and transferred, and refused elsewhere") {
  Random random(1);
  for (int round = 0; round < 60; ++round) {
    const ElementType type = round % 3 == 0 ? c64 : c128;
    const Signal input = random_signal(random, random_shape(random), type);
    const GuardedSignal source(type, input, random.placement());
    const GuardedSignal turned(type, GuardedSignal::stale(input.transposed().shape), random.placement());
    INFO(source, " into ", turned);
    kopix::transpose(Exec(), source.view(), turned.view());
    CHECK(relative_error(turned.signal(), input.transposed()) == 0);

    const kopix::Image<void, Kokkos::HostSpace> host("host", type, input.shape);
    const GuardedSignal back(type, GuardedSignal::stale(input.shape), random.placement());
    kopix::download(Exec(), source.view(), host);
    kopix::upload(Exec(), host, back.view());
    CHECK(relative_error(back.signal(), input) == 0);
  }
  const GuardedSignal data(c64, GuardedSignal::stale({1, 2, 2}));
  CHECK_REFUSED(kopix::gaussian(Exec(), data.view(), data.view().real()),
                "holds c64; pass its real() or imag()");
  CHECK_REFUSED(static_cast<void>(data.view().real().imag()), "not complex");
  kopix::fill(Exec(), data.view().as<Kokkos::complex<float>>().imag(), 5);
  CHECK(data.signal().values[3] == Complex(111, 5));
}

PROPERTY("fftshift rolls by half, and ifftshift undoes it", 2, 45) {
  const ElementType type = random.one_of(std::to_array({u8, f32, c64, c128}));
  const Signal input = random_signal(random, random_shape(random), type);
  const auto axes = static_cast<FftAxes>(round % 3);
  const GuardedSignal source(type, input, random.placement());
  const GuardedSignal shifted(type, GuardedSignal::stale(input.shape), random.placement());
  const GuardedSignal back(type, GuardedSignal::stale(input.shape), random.placement());
  kopix::fftshift(Exec(), source.view(), shifted.view(), {axes});
  kopix::ifftshift(Exec(), shifted.view(), back.view(), {axes});
  const Signal expected = rolled(input, axes == FftAxes::horizontal ? 0 : input.shape.rows / 2,
                                 axes == FftAxes::vertical ? 0 : input.shape.cols / 2);
  CHECK(relative_error(shifted.signal(), expected) == 0);
  CHECK(relative_error(back.signal(), input) == 0);
  CHECK_REFUSED(kopix::fftshift(Exec(), back.view(), back.view()), "cannot run in place");
}

TEST_CASE("the logarithm of a power that f32 cannot hold is finite") {
  const GuardedImage spectrum(c64, {1, 1, 1}, Values{3e25, 4e25});
  const GuardedImage power(ElementType::f32, {1, 1, 1});
  kopix::power_spectrum(Exec(), spectrum.view(), power.view(), {.log = true});
  CHECK(power.values()[0] == doctest::Approx(std::log(25e50)));
}

PROPERTY("the power spectrum may be centred and logarithmic", 3, 32) {
  const ElementType type = round % 32 < 16 ? c64 : c128;
  const kopix::PowerOptions options{.centred = round % 2 == 0, .log = round % 4 < 2};
  const Signal input = random_signal(random, random_shape(random), type);
  const GuardedSignal spectrum(type, input, random);
  const GuardedSignal power(real_type(type), GuardedSignal::stale(input.shape), random);
  std::visit([&](const auto& from) { kopix::power_spectrum(Exec(), from, power.view(), options); },
             spectrum.operand());
  const Signal moved = options.centred ? rolled(input, input.shape.rows / 2, input.shape.cols / 2) : input;
  const Signal expected = Signal::of(input.shape, [&](const Position& at) {
    return options.log ? std::log1p(std::norm(moved[at])) : std::norm(moved[at]);
  });
  CHECK(relative_error(power.signal(), expected) < tolerance(type));
  CHECK_REFUSED(kopix::power_spectrum(Exec(), power.view(), power.view()), "must be complex");
}

TEST_CASE("the Hann window is NumPy's, or periodic") {
  const auto window = [](const Shape& shape, const kopix::HannOptions& options) {
    const GuardedImage image(f32, shape, {Layout::reversed});
    kopix::hann_window(Exec(), image.view(), options);
    return image.values();
  };
  CHECK(window({1, 1, 5}, {}) == Values{0, 0.5, 1, 0.5, 0});
  CHECK(window({1, 2, 4}, {.periodic = true}) == Values{0, 0, 0, 0, 0, 0.5, 1, 0.5});
  CHECK(window({1, 4, 2}, {FftAxes::vertical}) == Values{0, 0, 0.75, 0.75, 0.75, 0.75, 0, 0});
  CHECK(window({2, 1, 1}, {}) == Values{1, 1});
  CHECK_REFUSED(kopix::hann_window(Exec(), GuardedImage(u8, {1, 2, 2}).view()), "must hold f32 or f64");
}

TEST_CASE("a band-pass scales each wave by Butterworth's gain") {
  const Shape shape{2, 30, 45};
  const auto wave = [](double mean, double amplitude, const Shape& of) {
    return Signal::of(of, [=](const Position& at) {
      return mean + amplitude *
                        std::cos(2 * std::numbers::pi_v<long double> * (-at.row * 4 / 30.0L + at.col / 5.0L));
    });
  };
  const double frequency = std::hypot(4.0 / 30, 0.2);
  const auto check_gains = [&](const kopix::BandpassOptions& options, double of_mean, double of_wave) {
    for (const ElementType type : {f64, c128}) {
      const GuardedSignal data(type, wave(3, 1, shape));
      kopix::bandpass(Exec(), data.view(), data.view(), options);
      CHECK(relative_error(data.signal(), wave(3 * of_mean, of_wave, shape)) < tolerance(type));
    }
  };
  check_gains({}, 1, 1);
  check_gains({.high = frequency}, 1, 0.5);
  check_gains({.low = frequency / 2, .order = 1}, 0, 0.8);
  check_gains({.low = frequency / 2, .high = 2 * frequency}, 0, 256.0 / 289);

  const kopix::Image<float> image("image", shape);
  CHECK_REFUSED(kopix::bandpass(Exec(), image, image, {.low = -1}), "low is -1");
  CHECK_REFUSED(kopix::bandpass(Exec(), image, image, {.low = 0.2, .high = 0.1}), "above low");
  CHECK_REFUSED(kopix::bandpass(Exec(), image, image, {.low = 3, .high = 40}), "high is 40 cycles per pixel");
  CHECK_REFUSED(kopix::bandpass(Exec(), image, image, {.low = 0.8}), "low is 0.8 cycles per pixel");
  CHECK_REFUSED(kopix::bandpass(Exec(), image, image, {.order = 0}), "order is 0");
  CHECK_REFUSED(kopix::butterworth(Exec(), image, {1, 30, 40}, {}), "half spectrum, 1x30x21x1");
}

TEST_CASE("a band-pass takes what is not finite for its frame's and channel's mean, and leaves it in place") {
  Random random(80);
  const Shape shape{2, 12, 15, 2};
  const kopix::BandpassOptions options{.low = 0.05, .high = 0.3};
  Values values;
  reference::for_each_position(shape, [&](const Position& at) {
    values.push_back(random.integer(0, 99) + 500.0 * (at.frame + 2 * at.channel));
  });
  Values broken = values;
  for (const auto& [place, value] : {std::pair(30, std::nan("")), std::pair(401, HUGE_VAL)}) {
    broken[place] = value;
    double sum = -values[place];
    for (int index = place / 360 * 360 + place % 2; index < (place / 360 + 1) * 360; index += 2)
      sum += values[index];
    values[place] = sum / 179;
  }
  const GuardedImage mended(f64, shape, values);
  kopix::bandpass(Exec(), mended.view(), mended.view(), options);
  const Values expected = mended.values();
  for (const bool in_place : {false, true}) {
    const GuardedImage source(f32, shape, broken, random.placement());
    const GuardedImage other(f32, shape, random.placement());
    const GuardedImage& result = in_place ? source : other;
    kopix::bandpass(Exec(), source.view(), result.view(),
                    kopix::BandpassPlan(Exec(), {3, 12, 15, 2}, f32, options));
    const Values found = result.values();
    CHECK(std::isnan(found[30]));
    CHECK(found[401] == HUGE_VAL);
    for (std::size_t index = 0; index < found.size(); ++index) {
      if (std::isfinite(broken[index])) CHECK(std::abs(found[index] - expected[index]) < 1e-2);
    }
  }
}

TEST_CASE("a transfer function may be a functor of frequency") {
  Random random(4);
  const Signal input = random_signal(random, {2, 9, 12}, f64);
  const GuardedSignal data(f64, input);
  const kopix::Image<Kokkos::complex<double>> transfer("transfer", {1, 9, 7});
  kopix::tabulate_transfer(Exec(), transfer, input.shape, Delay{2, 5});
  kopix::fourier_filter(Exec(), data.view(), transfer, data.view());
  CHECK(relative_error(data.signal(), rolled(input, 2, 5)) < tolerance(f64));
}

PROPERTY("convolution equals a direct filter with the kernel turned round, at every border", 5, 60) {
  const Shape shape = random_shape(random);
  const ElementType type = random.one_of(std::to_array({u8, u16, f32, f64}));
  const kopix::ConvolveOptions options{static_cast<Border>(round % 5), 2.5};
  // A sum of two separable kernels is not separable.
  const Signal taps = random_signal(random, {2, 2, 30}, u8);
  const Shape kernel_shape{1, random.integer(1, 30), random.integer(1, 30),
                           round % 2 == 0 ? 1 : shape.channels};
  const Signal weights = Signal::of(kernel_shape, [&](const Position& at) {
    return (taps[{0, 0, at.row}] * taps[{0, 1, at.col}] + taps[{1, 0, at.row}] * taps[{1, 1, at.col}]) *
           (1.0L + at.channel);
  });
  const auto turned = [&](int term, int axis, std::int64_t count) {
    // A zero makes an even count odd, which leaves no doubt about the centre.
    Values values(count % 2 == 0 ? 1 : 0, 0.0);
    for (std::int64_t tap = count - 1; tap >= 0; --tap)
      values.push_back(static_cast<double>(taps[{term, axis, tap}].real()));
    return values;
  };
  const GuardedImage source(type, shape, random.placement(), random);
  const auto filtered = [&](int term, const Position& at) {
    const reference::Expected range =
        reference::filter(source.original(), f64,
                          {turned(term, 1, kernel_shape.cols), turned(term, 0, kernel_shape.rows), 1,
                           options.border, options.border_value},
                          at);
    return (range.low + range.high) / 2;
  };
  const Signal expected = Signal::of(shape, [&](const Position& at) {
    return (filtered(0, at) + filtered(1, at)) * (kernel_shape.channels == 1 ? 1.0L : 1.0L + at.channel);
  });

  const GuardedSignal kernel(f32, weights, random);
  const GuardedSignal result(working_type(type), GuardedSignal::stale(shape), random);
  INFO(source, " by ", kernel, ", border ", round % 5);
  const kopix::ConvolutionPlan plan(Exec(), shape, type, kernel.view(), options);
  CHECK(plan.workspace_bytes() == plan.workspace_bytes(shape, type, kernel_shape, options));
  kopix::convolve(Exec(), source.view(), result.view(), plan);
  CHECK(relative_error(result.signal(), expected) < 4 * tolerance(type));
}

TEST_CASE("convolution in one call runs in place, and checks its kernel") {
  const GuardedImage data = row_of(u8, {2, 8, 0, 4, 1, 9, 9, 0});
  const GuardedImage kernel = row_of(f32, {1, 3});
  kopix::convolve(Exec(), data.view(), kernel.view(), data.view());
  CHECK(data.values() == Values{14, 24, 4, 13, 12, 36, 27, 0});
  CHECK_REFUSED(kopix::convolve(Exec(), data.view(), kernel.view().broadcast_to({1, 1, 2, 2}), data.view()),
                "the kernel is 1x1x2x2");
  const kopix::ConvolutionPlan plan(Exec(), {1, 1, 7}, u8, kernel.view());
  CHECK_REFUSED(kopix::convolve(Exec(), data.view(), data.view(), plan), "the plan needs 1x1x7x1");
}

TEST_CASE("next_fast_size finds the first size without a prime factor above 13") {
  std::int64_t next = 0;
  for (std::int64_t size = 3000; size > 0; --size) {
    std::int64_t rest = size;
    for (int factor = 2; factor <= 13; ++factor) {
      while (rest % factor == 0) rest /= factor;
    }
    if (rest == 1) next = size;
    REQUIRE(kopix::next_fast_size(size) == next);
  }
  CHECK(kopix::next_fast_size((std::int64_t{1} << 40) - 1) == std::int64_t{1} << 40);
  CHECK_REFUSED(kopix::next_fast_size(-1), "the size is -1");
}

TEST_SUITE_END();

}  // namespace testing
