#pragma once

#include <optional>

#include <kopix/detail/plan/integers.hpp>
#include <kopix/detail/plan/window_spec.hpp>

namespace kopix::detail {

/// How a thread of PackKernel takes a row. All three count elements.
struct PackShape {
  /// The results that it makes.
  int pack;
  /// One aligned load or store. It divides the pack.
  int piece;
  /// How far the window reaches on either side of its result.
  int radius;

  /// The pieces that are loaded on either side of the pack.
  [[nodiscard]] constexpr int reach() const { return static_cast<int>(divide_up(radius, piece)); }
};

struct PackPlan {
  WindowSpec window;
  /// The first pack of results starts this far before the destination, so that the source's pieces are
  /// aligned.
  int lead;
  /// The packs in a row. Those after the first `left_packs` that reach no side of the source are
  /// `inner_packs`.
  int packs;
  int left_packs;
  int inner_packs;
  bool stores_pieces;

  /// Whether nearly all threads load and store whole pieces, and fill their rows.
  [[nodiscard]] bool is_efficient() const;
};

/// Nothing unless the source's rows are runs that are aligned alike. The window must have one frame.
std::optional<PackPlan> plan_packs(const WindowSpec& window, const PackShape& shape);

/// The same work on images whose interleaved channels are taken as columns, so that a window takes every
/// n-th of them. Nothing unless both images have such channels.
std::optional<WindowSpec> with_channels_in_rows(WindowSpec window);

}  // namespace kopix::detail
