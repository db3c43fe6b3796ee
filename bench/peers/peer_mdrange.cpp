// The kernels that a careful Kokkos user would write: one element per index, launched in the fastest of
// several ways.

#include <Kokkos_Core.hpp>
#include <array>
#include <cstdint>
#include <limits>
#include <stdexcept>
#include <utility>
#include <vector>

#include <kopix/kopix.hpp>

#include "device.hpp"
#include "job.hpp"

namespace bench::plain {

using kopix::detail::col_axis;
using kopix::detail::row_axis;

/// What a padded LayoutRight View is to a kernel: the compiler knows that columns are neighbours.
template <class T>
struct Matrix {
  T* data;
  std::int64_t pitch;
  int rows;
  int cols;

  KOKKOS_FUNCTION T& operator()(int row, int col) const { return data[row * pitch + col]; }
};

bool runs_down_columns(const Region& image) {
  return image.strides[row_axis] < image.strides[col_axis];
}

/// Frames and planes follow one another as more rows; interleaved channels are more columns. LayoutLeft is
/// its transpose.
template <class T>
Matrix<T> as_matrix(const Region& given) {
  const Region image = runs_down_columns(given) ? given.swapped(row_axis, col_axis) : given;
  const kopix::Shape shape = image.shape();
  const bool interleaved = shape.channels > 1 && image.strides[3] == 1;
  return {reinterpret_cast<T*>(image.data), image.strides[row_axis],
          static_cast<int>(shape.frames * shape.rows * (interleaved ? 1 : shape.channels)),
          static_cast<int>(shape.cols * (interleaved ? shape.channels : 1))};
}

template <class T, class Real>
KOKKOS_INLINE_FUNCTION T stored(Real value) {
  if constexpr (std::is_integral_v<T>) {
    return static_cast<T>(
        Kokkos::clamp(Kokkos::nearbyint(value), Real{0}, static_cast<Real>(static_cast<T>(-1))));
  } else {
    return static_cast<T>(value);
  }
}

template <class From, class To>
struct Convert {
  Matrix<From> source;
  Matrix<To> destination;
  float scale;
  float offset;

  KOKKOS_FUNCTION void operator()(int row, int col) const {
    destination(row, col) = stored<To>(static_cast<float>(source(row, col)) * scale + offset);
  }
};

struct Subtract {
  Matrix<float> destination;
  Matrix<std::uint16_t> dark;

  KOKKOS_FUNCTION void operator()(int row, int col) const {
    destination(row, col) -= static_cast<float>(dark(row, col));
  }
};

struct Correct {
  Matrix<std::uint16_t> raw;
  Matrix<float> dark;
  Matrix<float> flat;
  Matrix<float> destination;

  KOKKOS_FUNCTION void operator()(int row, int col) const {
    const int frame_row = row % dark.rows;
    const float gain = flat(frame_row, col) - dark(frame_row, col);
    destination(row, col) = gain <= 0 ? 0 : (static_cast<float>(raw(row, col)) - dark(frame_row, col)) / gain;
  }
};

template <class From, class To, class Real>
struct FilterPass {
  Matrix<From> source;
  Matrix<To> destination;
  Kokkos::Array<Real, kopix::max_direct_taps> taps;
  int count;
  int row_step;
  int col_step;

  KOKKOS_FUNCTION void operator()(int row, int col) const {
    Real sum = 0;
    for (int k = 0; k < count; ++k) {
      const int from_row = row + (k - count / 2) * row_step;
      const int from_col = col + (k - count / 2) * col_step;
      if (from_row >= 0 && from_row < source.rows && from_col >= 0 && from_col < source.cols) {
        sum += taps[k] * static_cast<Real>(source(from_row, from_col));
      }
    }
    destination(row, col) = stored<To>(sum);
  }
};

/// Any strides; a thread takes one pixel with all its channels.
template <class T>
struct Copy {
  const T* source;
  T* destination;
  Kokkos::Array<std::int64_t, 3> from;
  Kokkos::Array<std::int64_t, 3> to;
  int channels;

  KOKKOS_FUNCTION void operator()(int row, int col) const {
    for (int channel = 0; channel < channels; ++channel) {
      destination[row * to[0] + col * to[1] + channel * to[2]] =
          source[row * from[0] + col * from[1] + channel * from[2]];
    }
  }
};

/// With Iterate::Left, every version of Kokkos gives neighbouring threads neighbouring first indices.
template <class Kernel>
struct InTiles {
  Kernel kernel;

  KOKKOS_FUNCTION void operator()(int col, int row) const { kernel(row, col); }
};

template <class Kernel>
struct Flat {
  Kernel kernel;
  int cols;

  KOKKOS_FUNCTION void operator()(int index) const { kernel(index / cols, index % cols); }
};

/// Columns by rows. Zeros leave the choice to Kokkos.
constexpr std::array<std::array<int, 2>, 8> tilings{
    {{0, 0}, {256, 1}, {128, 1}, {128, 2}, {64, 4}, {32, 8}, {16, 16}, {8, 32}}};

Call fastest(const std::vector<Call>& calls) {
  Call best;
  double least = std::numeric_limits<double>::infinity();
  for (const Call& call : calls) {
    call();
    if (const double seconds = seconds_per_call(call, 2); seconds < least) {
      least = seconds;
      best = call;
    }
  }
  return best;
}

template <class Kernel>
Call launcher(const Kernel& kernel, int rows, int cols) {
  using Index = Kokkos::IndexType<int>;
  using Tiled = Kokkos::MDRangePolicy<Kokkos::Rank<2, Kokkos::Iterate::Left, Kokkos::Iterate::Left>, Index>;
  std::vector<Call> calls;
  calls.emplace_back([policy = Kokkos::RangePolicy<Index>(0, rows * cols),
                      flat = Flat<Kernel>{kernel, cols}] { Kokkos::parallel_for("plain", policy, flat); });
  for (const std::array<int, 2>& tile : tilings) {
    calls.emplace_back([policy = Tiled({0, 0}, {cols, rows}, {tile[0], tile[1]}),
                        tiled = InTiles<Kernel>{kernel}] { Kokkos::parallel_for("plain", policy, tiled); });
  }
  return fastest(calls);
}

template <class Kernel>
Call launcher(const Kernel& kernel) {
  return launcher(kernel, kernel.destination.rows, kernel.destination.cols);
}

template <class From, class To>
Call convert(const Job& job) {
  return launcher(Convert<From, To>{as_matrix<From>(job.sources[0]), as_matrix<To>(job.destination),
                                    static_cast<float>(job.convert.scale),
                                    static_cast<float>(job.convert.offset)});
}

template <class T>
Call copy(const Region& from, const Region& to) {
  if (runs_down_columns(to)) return copy<T>(from.swapped(row_axis, col_axis), to.swapped(row_axis, col_axis));
  return launcher(Copy<T>{reinterpret_cast<const T*>(from.data),
                          reinterpret_cast<T*>(to.data),
                          {from.strides[1], from.strides[2], from.strides[3]},
                          {to.strides[1], to.strides[2], to.strides[3]},
                          static_cast<int>(to.extents[3])},
                  static_cast<int>(to.extents[1]), static_cast<int>(to.extents[2]));
}

template <class Real, class From, class To>
Call filter_pass(const Job& job, const Matrix<From>& source, const Matrix<To>& destination, bool horizontal) {
  const std::vector<double>& taps = (horizontal ? job.filter.horizontal : job.filter.vertical).values();
  FilterPass<From, To, Real> pass{source,
                                  destination,
                                  {},
                                  static_cast<int>(taps.size()),
                                  horizontal ? 0 : 1,
                                  horizontal ? static_cast<int>(job.destination.strides[2]) : 0};
  for (std::size_t k = 0; k < taps.size(); ++k)
    pass.taps[k] = static_cast<Real>(taps[k] / static_cast<double>(job.filter.divisor));
  return launcher(pass);
}

template <class T, class Real>
Call two_passes(const Job& job) {
  const kopix::Image<Real> between("between", job.destination.shape());
  const Matrix<Real> rows = as_matrix<Real>(region_of(between.view()));
  return [between, first = filter_pass<Real>(job, as_matrix<T>(job.sources[0]), rows, true),
          second = filter_pass<Real>(job, rows, as_matrix<T>(job.destination), false)] {
    first();
    second();
  };
}

Call filter(const Job& job) {
  using std::uint16_t;
  switch (job.destination.type) {
    case ElementType::u16:
      return filter_pass<float>(job, as_matrix<uint16_t>(job.sources[0]),
                                as_matrix<uint16_t>(job.destination), job.filter.vertical.values().empty());
    case ElementType::u8:
      return two_passes<std::uint8_t, float>(job);
    case ElementType::f32:
      return two_passes<float, float>(job);
    case ElementType::f64:
      return two_passes<double, double>(job);
    default:
      throw std::logic_error("no plain filter for this type");
  }
}

}  // namespace bench::plain

bench::Call bench::mdrange_call(const Job& job) {
  using plain::as_matrix;
  switch (job.operation) {
    case Operation::copy:
      if (!job.order.empty()) return {};
      return with_type_in(
          kopix::detail::TypeList<std::uint8_t, std::uint16_t, float>{}, job.destination.type,
          [&](auto zero) { return plain::copy<decltype(zero)>(job.sources[0], job.destination); });
    case Operation::pipeline:
    case Operation::resize:
    case Operation::median:
    case Operation::other:
      return {};
    case Operation::convert:
      if (job.destination.shape().channels > 1) return {};
      return job.destination.type == ElementType::f32 ? plain::convert<std::uint8_t, float>(job)
                                                      : plain::convert<float, std::uint8_t>(job);
    case Operation::subtract:
      return plain::launcher(
          plain::Subtract{as_matrix<float>(job.destination), as_matrix<std::uint16_t>(job.sources[1])});
    case Operation::correct:
      if (job.sources[0].type != ElementType::u16 || job.sources[1].type != ElementType::f32) return {};
      return plain::launcher(
          plain::Correct{as_matrix<std::uint16_t>(job.sources[0]), as_matrix<float>(job.sources[1]),
                         as_matrix<float>(job.sources[2]), as_matrix<float>(job.destination)});
    case Operation::filter:
      break;
  }
  return is_one_frame_of_one_type(job) ? plain::filter(job) : Call();
}
