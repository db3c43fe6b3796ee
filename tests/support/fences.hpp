#pragma once

#include <string_view>

namespace testing {

/// Kokkos fences on a tool's behalf, and its Threads back end also ends each kernel with a fence.
inline bool is_kokkos_own_fence(std::string_view label) {
  return label.starts_with("Kokkos::Tools") || label.starts_with("Kokkos::ThreadsInternal::fence");
}

}  // namespace testing
