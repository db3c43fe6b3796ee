#pragma once

#include <optional>
#include <vector>

#include <kopix/options/median.hpp>
#include <kopix/options/reduce.hpp>
#include <kopix/options/resample.hpp>

#include "reference.hpp"

// Plain forms of the reductions, medians and resampling, by sorting and in long double.

namespace reference {

/// In (frame, row, column, channel) order.
std::vector<double> values_of(const Region& image);

/// Leaves out the values whose mask is not 0.
kopix::Statistics statistics(const Region& source, const std::optional<Region>& mask = {});
double percentile(std::vector<double> values, double percent);

Expected combine(const Region& source, int axis, ElementType to, const kopix::CombineOptions& options,
                 const Position& at);
/// With a threshold, despeckle.
Expected median(const Region& source, ElementType to, const kopix::MedianOptions& options,
                std::optional<double> threshold, const Position& at);
Expected rank_filter(const Region& source, ElementType to, const kopix::RankOptions& options,
                     const Position& at);
/// One pixel's values over all frames, without its stripes.
std::vector<double> destripe(const Region& source, std::int64_t size, const Position& at);
Expected repair(const Region& source, const Region& mask, ElementType to, const kopix::RepairOptions& options,
                const Position& at);
Expected bin(const Region& source, ElementType to, const kopix::BinOptions& options, const Position& at);
Expected resize(const Region& source, const Region& destination, kopix::Resampling method,
                const Position& at);
Expected shift(const Region& source, ElementType to, const kopix::Shift& by,
               const kopix::ShiftOptions& options, const Position& at);

}  // namespace reference
