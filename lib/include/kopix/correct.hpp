#pragma once

#include <kopix/arithmetic.hpp>
#include <kopix/detail/arguments.hpp>
#include <kopix/options/convert.hpp>

namespace kopix {
namespace detail {

template <class Exec>
void run_correct(const Exec& exec, const Region& raw, const Region& dark, const Region& flat,
                 const Region& destination, const CorrectOptions& options,
                 FlatKind kind = FlatKind::with_dark);

}  // namespace detail

/// destination = (raw - dark) / (flat - dark), or `fill` where flat - dark <= 0. One dark or flat frame
/// serves a whole stack. The destination is exactly one of the sources, or disjoint from all.
template <class Exec, class Raw, class Dark, class Flat, class Destination>
void correct(const Exec& exec, const Raw& raw, const Dark& dark, const Flat& flat,
             const Destination& destination, const CorrectOptions& options = {}) {
  detail::run_correct(detail::precompiled(exec), detail::readable<Exec>(raw), detail::readable<Exec>(dark),
                      detail::readable<Exec>(flat), detail::writable<Exec>(destination), options);
}

/// Without a flat: destination = raw - dark.
template <class Exec, class Raw, class Dark, class Destination>
void correct(const Exec& exec, const Raw& raw, const Dark& dark, const Destination& destination) {
  detail::arithmetic(exec, detail::Arithmetic::subtract_dark, raw, dark, destination);
}

}  // namespace kopix
