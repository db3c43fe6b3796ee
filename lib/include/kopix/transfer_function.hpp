#pragma once

#include <cstdint>
#include <string_view>
#include <type_traits>

#include <kopix/detail/arguments.hpp>
#include <kopix/detail/kernel/by_position.hpp>
#include <kopix/spectrum.hpp>

namespace kopix {
namespace detail {

template <class T, class Functor>
struct AtFrequencies {
  Indexed<T> transfer;
  std::int64_t rows;
  std::int64_t cols;
  Functor functor;

  /// As NumPy's fftfreq.
  KOPIX_INLINE static double frequency(std::int64_t index, std::int64_t length) {
    return static_cast<double>(2 * index < length ? index : index - length) / static_cast<double>(length);
  }

  KOPIX_INLINE void operator()(const Indices& at) const {
    transfer[at] = static_cast<T>(functor(frequency(at[row_axis], rows), frequency(at[col_axis], cols)));
  }
};

template <class T, class Exec, class Functor>
void tabulate(const Exec& exec, std::string_view operation, const Region& transfer, const Shape& signal_shape,
              const Functor& functor) {
  check_transfer_function(operation, transfer, signal_shape);
  for_each_position(
      exec, operation, transfer, {},
      AtFrequencies<T, Functor>{Indexed<T>(transfer), signal_shape.rows, signal_shape.cols, functor});
}

}  // namespace detail

/// Fills a transfer function for fourier_filter with functor(vertical, horizontal): frequencies in cycles per
/// pixel, as doubles from -0.5 up to 0.5. It has the signal's rows and columns, or those of its half
/// spectrum. This compiles a kernel in your file.
template <class Exec, class Transfer, class Functor>
void tabulate_transfer(const Exec& exec, const Transfer& transfer, const Shape& signal_shape,
                       const Functor& functor) {
  using T = detail::ElementOf<Transfer>;
  static_assert(std::is_floating_point_v<T> || ComplexElement<T>,
                "kopix: tabulate_transfer needs floating or complex elements, known at compile time");
  detail::tabulate<T>(exec, "tabulate_transfer", detail::any_writable<Exec>(transfer), signal_shape, functor);
}

}  // namespace kopix
