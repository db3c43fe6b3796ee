#pragma once

namespace kopix::cli {

/// Keeps Kokkos running. Throws Failure, where Kokkos might abort, if there is no usable GPU.
class BackEnd {
 public:
  BackEnd();
  BackEnd(const BackEnd&) = delete;
  BackEnd& operator=(const BackEnd&) = delete;
  ~BackEnd();
};

}  // namespace kopix::cli
