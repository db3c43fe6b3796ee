#pragma once

namespace kopix::detail {

/// Calls try_launch(work). If that returns false, because the work has more than max_work_items items, it
/// does the same for both of work.halves(). So kernels may count in 32 bits, whatever the size of an image.
template <class Work, class TryLaunch>
void launch_in_parts(const Work& work, const TryLaunch& try_launch) {
  if (try_launch(work)) return;
  const auto [first, second] = work.halves();
  launch_in_parts(first, try_launch);
  launch_in_parts(second, try_launch);
}

}  // namespace kopix::detail
