#pragma once

#include <optional>

#include <kopix/detail/plan/window_spec.hpp>

namespace kopix::detail {

struct PackPlan {
  WindowSpec window;
  /// The first pack of results starts this far before the destination, so that the source's packs are
  /// aligned.
  int lead;
  /// The packs in a row. Those after the first `left_packs` that reach no side of the source are
  /// `inner_packs`.
  int packs;
  int left_packs;
  int inner_packs;
  bool stores_packs;

  /// Whether the call is large, and nearly all of its threads are clear of the borders, and store whole
  /// packs.
  [[nodiscard]] bool is_efficient(int rows_per_thread) const;
};

/// Nothing unless the source's rows are runs that are aligned alike. The window must have one frame, and an
/// odd number of columns.
std::optional<PackPlan> plan_packs(const WindowSpec& window, int pack);

/// The same work on images whose interleaved channels are taken as columns, so that a window takes every
/// n-th of them. Nothing unless both images have such channels.
std::optional<WindowSpec> with_channels_in_rows(WindowSpec window);

}  // namespace kopix::detail
