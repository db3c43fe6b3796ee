#pragma once

#include <functional>

#include "job/frames.hpp"
#include "job/resources.hpp"

// Timing the device means waiting for it, so it is done only where somebody asks.

namespace kopix::job {

/// Calls `work`, which launches kernels.
template <class Work>
void computing(const Resources& resources, const Exec& exec, const Work& work) {
  const Timer timer(resources.workers->timings(), Activity::computing);
  work();
  if (resources.explains()) exec.fence("kopix::job::timing");
}

/// For a stream's options.
inline std::function<void(double)> transfer_timer(const Resources& resources) {
  if (!resources.explains()) return nullptr;
  return [workers = resources.workers](double seconds) {
    workers->timings().add(Activity::transferring, seconds);
  };
}

}  // namespace kopix::job
