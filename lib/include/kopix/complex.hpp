#pragma once

#include <kopix/detail/arguments.hpp>
#include <kopix/detail/planes.hpp>

namespace kopix {
namespace detail {

template <class RealImage, class ImagImage>
struct SplitComplex {
  RealImage real;
  ImagImage imag;
};

template <class Exec, class Argument>
Planes readable_planes(const Argument& argument) {
  return planes_of(any_readable<Exec>(argument));
}

template <class Exec, class Real, class Imag>
Planes readable_planes(const SplitComplex<Real, Imag>& split) {
  return planes_of(readable<Exec>(split.real), readable<Exec>(split.imag));
}

template <class Exec, class Argument>
Planes writable_planes(const Argument& argument) {
  return planes_of(any_writable<Exec>(argument));
}

template <class Exec, class Real, class Imag>
Planes writable_planes(const SplitComplex<Real, Imag>& split) {
  return planes_of(writable<Exec>(split.real), writable<Exec>(split.imag));
}

}  // namespace detail

/// Stands for a complex image in the Fourier operations. The two planes have one type and one shape.
template <class Real, class Imag>
auto split_complex(const Real& real, const Imag& imag) {
  static_assert(detail::same_elements<Real, Imag>, "kopix: both planes need the same element type");
  return detail::SplitComplex<detail::ImageOf<Real>, detail::ImageOf<Imag>>{image(real), image(imag)};
}

}  // namespace kopix
