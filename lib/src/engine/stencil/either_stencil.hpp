#pragma once

#include <string_view>

#include <kopix/detail/stencil/stencil.hpp>

#include "engine/stencil/short_frames.hpp"

namespace kopix::detail {

/// As run_stencil, but uses a second kernel for short frames. Only precompiled operations call this, so that
/// a user's functor does not compile both kernels.
template <class Sum, class Destination, class... Sources, class Exec, class Load, class Finish>
void run_either_stencil(const Exec& exec, std::string_view operation, const FilterSpec& spec,
                        const Load& load, const Finish& finish) {
  if (const auto plan = plan_short_frames(spec))
    return run_short_frames<Sum, Destination, Sources...>(exec, operation, *plan, load, finish);
  run_stencil<Sum, Destination, Sources...>(exec, operation, spec, load, finish);
}

}  // namespace kopix::detail
