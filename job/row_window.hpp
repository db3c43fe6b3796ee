#pragma once

#include <cstdint>
#include <vector>

#include <kopix/options/border.hpp>

#include "common/index_range.hpp"

namespace kopix::job {

/// Which rows of its input a step needs. Row r of its result is made of `height` rows, from number
/// (first + r * step) / divisor, rounded down. The default is that of a pointwise step.
struct RowWindow {
  std::int64_t first = 0;
  std::int64_t step = 1;
  std::int64_t divisor = 1;
  std::int64_t height = 1;
  /// Whether the rows past an edge are those at the far edge. Otherwise the step's own border applies.
  bool wraps = false;
  /// For a job's sole step: its bands start at multiples of this.
  std::int64_t multiple = 1;

  /// That of a filter with so many taps down a column.
  static RowWindow centred(std::int64_t taps, Border border = Border::reflect);

  /// The rows, of an input with `extent`, that some of the result need. If it wraps, they may pass the edges.
  [[nodiscard]] IndexRange rows_for(const IndexRange& result, std::int64_t extent) const;
  /// The most that those can be for `count` rows, wherever they lie.
  [[nodiscard]] std::int64_t most_for(std::int64_t count, std::int64_t extent) const;
};

/// The one or two runs of a frame's rows that make up a range which may pass its edges, in order.
std::vector<IndexRange> runs_of(const IndexRange& wrapped, std::int64_t extent);

}  // namespace kopix::job
