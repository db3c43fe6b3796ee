#pragma once

#include <optional>
#include <string_view>

#include <kopix/masked.hpp>
#include <kopix/options/median.hpp>

// Medians skip NaN, and take the mean of the middle two of an even number. None needs workspace.

namespace kopix {
namespace detail {

/// With a tolerance it despeckles.
template <class Exec>
void run_median(const Exec& exec, std::string_view operation, const Region& source, const Region& destination,
                const MedianOptions& options, std::optional<Tolerance> tolerance);

template <class Exec>
void run_rank_filter(const Exec& exec, std::string_view operation, const Region& source,
                     const Region& destination, const RankOptions& options);

template <class Exec>
void run_repair(const Exec& exec, const Region& source, const Region& mask, const Region& destination,
                const RepairOptions& options);

}  // namespace detail

/// The median of a rectangular window. Source and destination are disjoint.
template <class Exec, class Source, class Destination>
void median(const Exec& exec, const Source& source, const Destination& destination,
            const MedianOptions& options = {}) {
  detail::run_median(detail::precompiled(exec), "median", detail::readable<Exec>(source),
                     detail::writable<Exec>(destination), options, std::nullopt);
}

/// The median in place of NaN and of pixels further than the threshold from it; the others stay. Source and
/// destination are disjoint.
template <class Exec, class Source, class Destination>
void despeckle(const Exec& exec, const Source& source, const Destination& destination,
               const DespeckleOptions& options) {
  detail::run_median(detail::precompiled(exec), "despeckle", detail::readable<Exec>(source),
                     detail::writable<Exec>(destination), detail::median_options_of(options),
                     detail::tolerance_of(options));
}

/// The pixel of one rank in a window of any shape, as SciPy's rank_filter. It skips NaN, and takes the rank
/// that lies as far through the rest. Source and destination are disjoint.
template <class Exec, class Source, class Destination>
void rank_filter(const Exec& exec, const Source& source, const Destination& destination,
                 const RankOptions& options) {
  detail::run_rank_filter(detail::precompiled(exec), "rank_filter", detail::readable<Exec>(source),
                          detail::writable<Exec>(destination), options);
}

/// Replaces each pixel whose mask is not 0 with the median of the good pixels in the smallest square round it
/// that has any. A mask of one frame or one channel serves all. It may run in place.
template <class Exec, class Source, class Mask, class Destination>
void repair(const Exec& exec, const Source& source, const Mask& mask, const Destination& destination,
            const RepairOptions& options = {}) {
  static_assert(detail::is_mask<Mask>, "kopix: a mask holds uint8_t or bool");
  detail::run_repair(detail::precompiled(exec), detail::readable<Exec>(source), detail::readable<Exec>(mask),
                     detail::writable<Exec>(destination), options);
}

}  // namespace kopix
