#pragma once

#include <string_view>

#include <kopix/detail/config.hpp>

namespace kopix {

inline constexpr std::string_view library_version = KOPIX_VERSION;

/// Whether the library was built with a Kokkos that has CUDA. This header does not need Kokkos.
inline constexpr bool built_for_cuda = KOPIX_KOKKOS_CUDA == 1;

}  // namespace kopix
