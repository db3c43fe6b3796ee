#pragma once

#include "engine/window/sampler.hpp"
#include "engine/window/window.hpp"

namespace kopix::detail {

/// Fills a sliver by bilinear interpolation, RowsAtOnce rows at a time, for a mapping that treats rows and
/// columns separately. All rows sample the source at `col`, and `rows.next()` gives the vertical position of
/// one row after another. Group and HasBorder are those of Sampler::linear.
template <int Group, int RowsAtOnce, bool HasBorder, class Working, class Cursor>
KOPIX_INLINE void interpolate_sliver(const Sliver& sliver, const Sampler& source, Cursor rows,
                                     const Between<Working>& col, Working constant) {
  struct Position {
    Between<Working> row;
    Between<Working> col;
  };
  const SliverWriter writer = sliver.writer();
  KOPIX_NO_UNROLL
  for (int done = 0; done < sliver.length; done += RowsAtOnce) {
    Between<Working> between[RowsAtOnce];
    KOPIX_UNROLL
    for (int i = 0; i < RowsAtOnce; ++i) between[i] = rows.next();
    const auto position = [&](int i) KOPIX_INLINE_LAMBDA { return Position{between[i], col}; };
    writer.store<AnyTypeAs<Working>>(
        source.linear<Group, RowsAtOnce, HasBorder>(sliver.at, constant, position), done);
  }
}

}  // namespace kopix::detail
