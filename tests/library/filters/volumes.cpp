#include "reference_windows.hpp"
#include "signals.hpp"
#include "window_cases.hpp"

namespace testing {
namespace {

using enum kopix::ElementType;

FilterOptions volume_options(const WindowCase& drawn, const Shape& taps, Random& random) {
  const bool whole = random.integer(0, 2) == 0;
  const auto some = [&](std::int64_t count) { return random_taps(static_cast<int>(count), whole, random); };
  return drawn.with_border(FilterOptions{.horizontal = some(taps.cols),
                                         .vertical = some(taps.rows),
                                         .divisor = whole ? 40 : 1,
                                         .depth = some(taps.frames)},
                           random.one_of(Values{0, 7, 2.5}));
}

}  // namespace

TEST_SUITE_BEGIN("volumes");

PROPERTY("separable filters along three axes, or along the frames and one more", 241, 200) {
  const WindowCase drawn(random, round, volume_for(random, round));
  const int side = random.one_of(std::array{3, 5, 9});
  const Shape taps = round % 8 == 0
                         ? Shape{side, side, side}
                         : random.one_of(std::array{
                               Shape{random.integer(1, 17), random.integer(0, 5), random.integer(0, 5)},
                               Shape{random.integer(1, 4), random.integer(0, 17), random.integer(0, 17)}});
  const FilterOptions options = volume_options(drawn, taps, random);
  INFO(drawn, ", taps ", taps);
  kopix::filter(Exec(), drawn.source.view(), drawn.destination.view(), options);
  check_result(drawn.source, drawn.destination, options);
}

PROPERTY("a plan takes long filters of volumes", 242, 60) {
  const Shape shape = random.shape(25, 9, 12, 2);
  const WindowCase drawn(random, round, shape);
  std::array<std::int64_t, 3> taps{random.integer(2, 4), random.integer(1, 4), random.integer(1, 4)};
  taps.at(random.integer(0, 2)) = random.integer(18, 90);
  const FilterOptions options = volume_options(drawn, {taps[0], taps[1], taps[2]}, random);
  INFO(drawn, ", ", taps[0], " taps across the frames");
  kopix::filter(Exec(), drawn.source.view(), drawn.destination.view(),
                kopix::FilterPlan(Exec(), shape, options));
  check_result(drawn.source, drawn.destination, options);
}

TEST_CASE("a Gaussian of sigma 2 smooths a View in either layout") {
  Random random(243);
  const kopix::GaussianOptions options{.sigma = 2, .depth = 2};
  for (const Layout layout : {Layout::dense, Layout::column_major}) {
    const GuardedImage source(f32, {20, 12, 36}, {layout}, random);
    const GuardedImage result(f32, {20, 12, 36}, {layout});
    kopix::gaussian(Exec(), source.view(), result.view(), options);
    check_result(source, result, kopix::as_filter(options));
  }
}

PROPERTY("medians of windows that reach across the frames", 244, 160) {
  const WindowCase drawn(random, round, volume_for(random, round));
  const auto side = [&](int most) { return round % 5 < 3 ? 3 : 2 * random.integer(0, most / 2) + 1; };
  const auto options =
      drawn.with_border(kopix::MedianOptions{.horizontal = side(7), .vertical = side(5), .depth = side(7)},
                        random.one_of(Values{0, 7}));
  INFO(drawn, ", window ", options.depth, " x ", *options.vertical, " x ", *options.horizontal);
  kopix::median(Exec(), drawn.source.view(), drawn.destination.view(), options);
  drawn.destination.check([&](const Position& at) {
    return reference::median(drawn.source.original(), drawn.to, options, {}, at);
  });
  const kopix::DespeckleOptions speckles{
      .threshold = 2, .horizontal = options.horizontal, .vertical = options.vertical, .depth = options.depth};
  kopix::despeckle(Exec(), drawn.source.view(), drawn.destination.view(),
                   drawn.with_border(speckles, options.border_value));
  drawn.destination.check([&](const Position& at) {
    return reference::median(drawn.source.original(), drawn.to, options, 2, at);
  });
}

PROPERTY("bins of several frames", 245, 120) {
  const kopix::BinOptions options{
      .factor = random.integer(1, 4), .sum = round % 3 == 0, .depth = random.integer(1, 5)};
  const Shape shape = volume_for(random, round);
  const ElementType from = random.type();
  const ElementType to = round % 2 == 0 ? from : random.type();
  const GuardedImage source(from, shape, random.placement(), random);
  const GuardedImage result(to, kopix::binned_shape(shape, options), random.placement());
  INFO(source, ", bins of ", options.depth, " frames and ", options.factor, " a side");
  kopix::bin(Exec(), source.view(), result.view(), options);
  result.check([&](const Position& at) { return reference::bin(source.original(), to, options, at); });
}

PROPERTY("complex and real transforms of volumes, there and back", 246, 80) {
  const ElementType type = random.one_of(std::array{c64, c128, f32, f64});
  const kopix::FftOptions options{kopix::FftAxes::volume, static_cast<kopix::FftNorm>(round % 3)};
  const Shape shape =
      round % 10 == 0 ? Shape{random.one_of(std::array{64, 67, 120}), 4, 6} : random.shape(17, 12, 20, 2);
  const Signal input = random_signal(random, shape, type);
  const kopix::FftPlan plan(Exec(), shape, type, options);
  const GuardedSignal signal(type, input, random.placement());
  const GuardedSignal spectrum(complex_type(type), GuardedSignal::stale(plan.spectrum_shape()),
                               random.placement());
  const GuardedSignal back(type, GuardedSignal::stale(shape), random.placement());
  INFO(signal, " to ", spectrum);
  is_complex(type) ? kopix::fft(Exec(), signal.view(), spectrum.view(), plan)
                   : kopix::rfft(Exec(), signal.view(), spectrum.view(), plan);
  const Signal expected = is_complex(type) ? reference::fft(input, options) : reference::rfft(input, options);
  CHECK(relative_error(spectrum.signal(), expected) < tolerance(type));
  is_complex(type) ? kopix::ifft(Exec(), spectrum.view(), back.view(), plan)
                   : kopix::irfft(Exec(), spectrum.view(), back.view(), plan);
  CHECK(relative_error(back.signal(), input) < 2 * tolerance(type));
  CHECK(relative_error(spectrum.signal(), expected) < tolerance(type));
}

PROPERTY("a transfer function filters a volume along all three axes", 247, 24) {
  const ElementType type = random.one_of(std::array{c64, c128, f32, f64});
  const kopix::FftOptions options{kopix::FftAxes::volume};
  const Shape shape = random.shape(11, 9, 14, 2);
  const kopix::FftPlan plan(Exec(), shape, type, options);
  const Signal input = random_signal(random, shape, type);
  const Signal gain = random_signal(random, plan.spectrum_shape(), real_type(type));
  const GuardedSignal source(type, input, random.placement());
  const GuardedSignal transfer(real_type(type), gain, random.placement());
  const GuardedSignal result(type, GuardedSignal::stale(shape), random.placement());
  INFO(source, " by ", transfer);
  kopix::fourier_filter(Exec(), source.view(), transfer.view(), result.view(), plan);
  const Signal spectrum = reference::fft(input, options);
  const Signal product = Signal::of(gain.shape, [&](const Position& at) { return spectrum[at] * gain[at]; });
  const Signal expected =
      is_complex(type) ? reference::ifft(product, options) : reference::irfft(product, shape, options);
  CHECK(relative_error(result.signal(), expected) < 4 * tolerance(type));
}

TEST_CASE("a volume's Hann window falls along its frames too") {
  const GuardedImage window(f32, {5, 1, 3}, {Layout::column_major});
  kopix::hann_window(Exec(), window.view(), {kopix::FftAxes::volume});
  CHECK(window.values() == Values{0, 0, 0, 0, 0.5, 0, 0, 1, 0, 0, 0.5, 0, 0, 0, 0});
}

TEST_CASE("a volume's spectrum is centred along its frames too") {
  const GuardedImage spectrum(f32, {3, 1, 2}, Values{1, 2, 3, 4, 5, 6});
  const GuardedImage centred(f32, {3, 1, 2});
  kopix::fftshift(Exec(), spectrum.view(), centred.view(), {kopix::FftAxes::volume});
  CHECK(centred.values() == Values{6, 5, 2, 1, 4, 3});
}

TEST_CASE("windows that are too large for a volume are refused") {
  const GuardedImage from(f32, {4, 4, 6});
  const GuardedImage to(f32, {4, 4, 6});
  CHECK_REFUSED(kopix::gaussian(Exec(), from.view(), to.view(), {.sigma = 3, .depth = 3}),
                "kopix::FilterPlan");
  CHECK_REFUSED(kopix::median(Exec(), from.view(), to.view(), {.size = 13, .depth = 13}), "2048");
  CHECK_REFUSED(kopix::median(Exec(), from.view(), to.view(), {.depth = 2}), "odd");
  CHECK_REFUSED(kopix::box(Exec(), from.view(), to.view(), {.origin = kopix::Origin{.frame = 1}, .depth = 3}),
                "does not lie within");
  to.check_untouched();
}

TEST_SUITE_END();

}  // namespace testing
