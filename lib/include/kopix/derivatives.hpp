#pragma once

#include <cstdint>

#include <kopix/detail/arguments.hpp>
#include <kopix/options/stencil.hpp>

// Source and destination are disjoint, and may differ in type and layout. Neither needs workspace.

namespace kopix {
namespace detail {

enum class Derivative : std::uint8_t { gradient, laplace };

template <class Exec>
void run_derivative(const Exec& exec, Derivative kind, const Region& source, const Region& destination,
                    const DerivativeOptions& options);

}  // namespace detail

/// The root of the sum of the squares of SciPy's `sobel` along each axis. A slope of 1 gives 8, or 32 in a
/// volume.
template <class Exec, class Source, class Destination>
void gradient(const Exec& exec, const Source& source, const Destination& destination,
              const DerivativeOptions& options = {}) {
  detail::run_derivative(detail::precompiled(exec), detail::Derivative::gradient,
                         detail::readable<Exec>(source), detail::writable<Exec>(destination), options);
}

/// The sum of the second differences along each axis, as SciPy's `laplace`.
template <class Exec, class Source, class Destination>
void laplace(const Exec& exec, const Source& source, const Destination& destination,
             const DerivativeOptions& options = {}) {
  detail::run_derivative(detail::precompiled(exec), detail::Derivative::laplace,
                         detail::readable<Exec>(source), detail::writable<Exec>(destination), options);
}

}  // namespace kopix
