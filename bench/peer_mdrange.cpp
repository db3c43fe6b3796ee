// The kernels that a Kokkos user would write first: one element per index of an MDRangePolicy, default tiles.

#include <Kokkos_Core.hpp>
#include <cstdint>
#include <limits>
#include <stdexcept>
#include <utility>

#include <kopix/kopix.hpp>

#include "job.hpp"

namespace bench::plain {

template <class T>
using View = Kokkos::View<T**, Kokkos::LayoutStride, Kokkos::MemoryTraits<Kokkos::Unmanaged>>;

/// Frames and planes follow one another as more rows; interleaved channels are more columns.
template <class T>
View<T> as_matrix(const Region& image) {
  const kopix::Shape shape = image.shape();
  const bool interleaved = shape.channels > 1 && image.strides[3] == 1;
  const auto rows = static_cast<std::size_t>(shape.frames * shape.rows * (interleaved ? 1 : shape.channels));
  const auto cols = static_cast<std::size_t>(shape.cols * (interleaved ? shape.channels : 1));
  return View<T>(reinterpret_cast<T*>(image.data),
                 Kokkos::LayoutStride(rows, image.strides[1], cols, interleaved ? 1 : image.strides[2]));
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
  View<From> source;
  View<To> destination;
  float scale;
  float offset;

  KOKKOS_FUNCTION void operator()(int row, int col) const {
    destination(row, col) = stored<To>(static_cast<float>(source(row, col)) * scale + offset);
  }
};

struct Subtract {
  View<float> destination;
  View<std::uint16_t> dark;

  KOKKOS_FUNCTION void operator()(int row, int col) const {
    destination(row, col) -= static_cast<float>(dark(row, col));
  }
};

struct Correct {
  View<std::uint16_t> raw;
  View<float> dark;
  View<float> flat;
  View<float> destination;

  KOKKOS_FUNCTION void operator()(int row, int col) const {
    const int frame_row = row % dark.extent_int(0);
    const float gain = flat(frame_row, col) - dark(frame_row, col);
    destination(row, col) = gain <= 0 ? 0 : (static_cast<float>(raw(row, col)) - dark(frame_row, col)) / gain;
  }
};

template <class From, class To, class Real>
struct FilterPass {
  View<From> source;
  View<To> destination;
  Kokkos::Array<Real, kopix::max_direct_taps> taps;
  int count;
  int row_step;
  int col_step;

  KOKKOS_FUNCTION void operator()(int row, int col) const {
    Real sum = 0;
    for (int k = 0; k < count; ++k) {
      const int from_row = row + (k - count / 2) * row_step;
      const int from_col = col + (k - count / 2) * col_step;
      if (from_row >= 0 && from_row < source.extent_int(0) && from_col >= 0 &&
          from_col < source.extent_int(1)) {
        sum += taps[k] * static_cast<Real>(source(from_row, from_col));
      }
    }
    destination(row, col) = stored<To>(sum);
  }
};

/// Any strides; a thread takes one pixel with all its channels.
template <class T>
struct Copy {
  View<T> destination;
  const T* source;
  Kokkos::Array<std::int64_t, 3> from;
  std::int64_t to_channel;
  int channels;

  KOKKOS_FUNCTION void operator()(int row, int col) const {
    for (int channel = 0; channel < channels; ++channel) {
      (&destination(row, col))[channel * to_channel] =
          source[row * from[0] + col * from[1] + channel * from[2]];
    }
  }
};

/// Iterates in the order of the destination's layout, as a careful user would.
template <class Kernel>
Call launcher(const Kernel& kernel) {
  return [kernel] {
    const auto launch = [&](auto rank) {
      using Policy = Kokkos::MDRangePolicy<decltype(rank), Kokkos::IndexType<int>>;
      Kokkos::parallel_for(
          "plain", Policy({0, 0}, {kernel.destination.extent_int(0), kernel.destination.extent_int(1)}),
          kernel);
    };
    using enum Kokkos::Iterate;
    kernel.destination.stride(1) < kernel.destination.stride(0) ? launch(Kokkos::Rank<2, Right, Right>())
                                                                : launch(Kokkos::Rank<2, Left, Left>());
  };
}

template <class From, class To>
Call convert(const Job& job) {
  return launcher(Convert<From, To>{as_matrix<From>(job.sources[0]), as_matrix<To>(job.destination),
                                    static_cast<float>(job.convert.scale),
                                    static_cast<float>(job.convert.offset)});
}

template <class T>
Call copy(const Region& from, const Region& to) {
  const View<T> pixels(reinterpret_cast<T*>(to.data),
                       Kokkos::LayoutStride(to.extents[1], to.strides[1], to.extents[2], to.strides[2]));
  return launcher(Copy<T>{pixels,
                          reinterpret_cast<const T*>(from.data),
                          {from.strides[1], from.strides[2], from.strides[3]},
                          to.strides[3],
                          static_cast<int>(to.extents[3])});
}

template <class Real, class From, class To>
Call filter_pass(const Job& job, const View<From>& source, const View<To>& destination, bool horizontal) {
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
  const View<Real> rows = as_matrix<Real>(region_of(between.view()));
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
      return plain::launcher(
          plain::Correct{as_matrix<std::uint16_t>(job.sources[0]), as_matrix<float>(job.sources[1]),
                         as_matrix<float>(job.sources[2]), as_matrix<float>(job.destination)});
    case Operation::filter:
      break;
  }
  return plain::filter(job);
}
