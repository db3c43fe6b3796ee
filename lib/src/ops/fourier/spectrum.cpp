#include <kopix/spectrum.hpp>

#include <Kokkos_MathematicalFunctions.hpp>
#include <numbers>

#include <kopix/copy.hpp>
#include <kopix/detail/map/map.hpp>
#include <kopix/transfer_function.hpp>

#include "backend/dispatch.hpp"
#include "ops/fourier/roll.hpp"

namespace kopix::detail {
namespace {

std::int64_t first_after_shift(std::int64_t length, bool inverse) {
  return inverse ? length / 2 : length - length / 2;
}

Roll shift_origin(const Shape& shape, FftAxes axes, bool inverse) {
  return {axes == FftAxes::horizontal ? 0 : first_after_shift(shape.rows, inverse),
          axes == FftAxes::vertical ? 0 : first_after_shift(shape.cols, inverse)};
}

void check_floating(std::string_view operation, const Region& destination) {
  if (is_integer(destination.type)) {
    fail(operation, "destination holds ", destination.type, ", but must hold f32 or f64");
  }
}

}  // namespace

template <class Working>
struct Power {
  bool log;

  KOPIX_INLINE Working operator()(Working re, Working im) const {
    const Working power = re * re + im * im;
    if (!log) return power;
    // The power may overflow although its logarithm fits, and then hypot avoids the square.
    return Kokkos::isinf(power) ? 2 * Kokkos::log(Kokkos::hypot(re, im)) : Kokkos::log1p(power);
  }
};

template <class T>
struct Hann {
  Indexed<T> window;
  /// Radians per pixel, or 0 along an axis that is left alone.
  double deep;
  double down;
  double along;

  KOPIX_INLINE static double weight(std::int64_t index, double step) {
    return step == 0 ? 1 : 0.5 - 0.5 * Kokkos::cos(step * static_cast<double>(index));
  }

  KOPIX_INLINE void operator()(const Indices& at) const {
    window[at] = static_cast<T>(weight(at[row_axis], down) * weight(at[col_axis], along) *
                                weight(at[frame_axis], deep));
  }
};

struct Butterworth {
  double low_squared;
  /// 0 without an upper edge.
  double high_squared;
  double order;

  KOPIX_INLINE double operator()(double vertical, double horizontal) const {
    const double squared = vertical * vertical + horizontal * horizontal;
    const double above_low = low_squared == 0 ? 1 : 1 / (1 + Kokkos::pow(low_squared / squared, order));
    return high_squared == 0 ? above_low : above_low / (1 + Kokkos::pow(squared / high_squared, order));
  }
};

void check_transfer_function(std::string_view operation, const Region& transfer, const Shape& signal_shape) {
  check_destination(operation, transfer);
  const Shape shape = transfer.shape();
  const auto matches = [&](const Shape& other) {
    return shape.rows == other.rows && shape.cols == other.cols;
  };
  if (!matches(signal_shape) && !matches(half_spectrum_shape(signal_shape)) &&
      !matches(half_spectrum_shape(signal_shape, FftAxes::vertical))) {
    fail(operation, "transfer is ", shape, ", but needs the rows and columns of the signal, ", signal_shape,
         ", or of its half spectrum, ", half_spectrum_shape(signal_shape));
  }
}

template <class Exec>
void run_fftshift(const Exec& exec, bool inverse, const Region& source, const Region& destination,
                  FftAxes axes) {
  const std::string_view operation = inverse ? "ifftshift" : "fftshift";
  check_same_type(operation, source, destination);
  check_destination(operation, destination);
  const Region matched = match_shape(operation, "source", source, destination);
  check_overlap(operation, "source", matched, destination, InPlace::refused);
  const auto roll_frames = [&](std::int64_t from, std::int64_t to, std::int64_t count) {
    const Region frames = matched.sliced(frame_axis, from, count);
    for_each_rolled_block(frames.shape(), destination.sliced(frame_axis, to, count),
                          shift_origin(frames.shape(), axes, inverse),
                          [&](const auto& block_of, const Region& block) {
                            run_copy(exec, operation, block_of(frames), block);
                          });
  };
  const std::int64_t frames = matched.extents[frame_axis];
  const std::int64_t first = axes == FftAxes::volume ? first_after_shift(frames, inverse) : 0;
  roll_frames(first, 0, frames - first);
  if (first > 0) roll_frames(0, frames - first, first);
}

template <class Exec>
void run_power_spectrum(const Exec& exec, const Planes& spectrum, const Region& destination,
                        const PowerOptions& options) {
  constexpr std::string_view operation = "power_spectrum";
  if (!spectrum.is_complex()) fail(operation, "spectrum holds ", spectrum.type(), ", but must be complex");
  check_destination(operation, destination);
  const Planes matched = spectrum.with_each(
      [&](const Region& part) { return match_shape(operation, "spectrum", part, destination); });
  check_overlap(operation, "spectrum", matched, planes_of(destination), InPlace::refused);
  const Roll origin = options.centred ? shift_origin(matched.shape(), FftAxes::both, false) : Roll{0, 0};
  for_each_rolled_block(matched.shape(), destination, origin, [&](const auto& block_of, const Region& to) {
    const std::array<Region, 3> operands{to, block_of(matched.real()), block_of(matched.imag())};
    with_working_type(working_type(matched.real().type, to.type), [&](auto zero) {
      using Any = AnyTypeAs<decltype(zero)>;
      run_map<Signature<Any, Any, Any>>(exec, operation, make_walk(operands),
                                        Power<decltype(zero)>{options.log});
    });
  });
}

template <class Exec>
void run_hann_window(const Exec& exec, const Region& destination, const HannOptions& options) {
  constexpr std::string_view operation = "hann_window";
  check_floating(operation, destination);
  check_destination(operation, destination);
  const auto step = [&](int axis, bool is_left_alone) {
    const std::int64_t length = destination.extents[axis];
    if (length < 2 || is_left_alone) return 0.0;
    return 2 * std::numbers::pi / static_cast<double>(options.periodic ? length : length - 1);
  };
  with_working_type(destination.type, [&](auto zero) {
    using T = decltype(zero);
    for_each_position(exec, operation, destination, {},
                      Hann<T>{Indexed<T>(destination), step(frame_axis, options.axes != FftAxes::volume),
                              step(row_axis, options.axes == FftAxes::horizontal),
                              step(col_axis, options.axes == FftAxes::vertical)});
  });
}

template <class Exec>
void run_butterworth(const Exec& exec, const Region& transfer, const Shape& signal_shape,
                     const BandpassOptions& options) {
  check_floating("butterworth", transfer);
  validate(options);
  const double high = options.high.value_or(0);
  const Butterworth gain{options.low * options.low, high * high, static_cast<double>(options.order)};
  with_working_type(transfer.type, [&](auto zero) {
    tabulate<decltype(zero)>(exec, "butterworth", transfer, signal_shape, gain);
  });
}

#define KOPIX_INSTANTIATE(Exec)                                                                     \
  template void run_fftshift(const Exec&, bool, const Region&, const Region&, FftAxes);             \
  template void run_power_spectrum(const Exec&, const Planes&, const Region&, const PowerOptions&); \
  template void run_hann_window(const Exec&, const Region&, const HannOptions&);                    \
  template void run_butterworth(const Exec&, const Region&, const Shape&, const BandpassOptions&);
KOPIX_FOR_EACH_SPACE(KOPIX_INSTANTIATE)
#undef KOPIX_INSTANTIATE

}  // namespace kopix::detail
