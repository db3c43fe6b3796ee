#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string_view>
#include <utility>

#include <kopix/detail/region.hpp>

namespace kopix::detail {

inline constexpr int max_sources = 8;

/// Gives the channel of each element of a Walk: `first` plus the sum of index * step over the axes, modulo
/// `count`. With a count of 1, channels are not tracked, and do not keep axes from merging.
struct ChannelTrack {
  std::int64_t count = 1;
  std::int64_t first = 0;
  PerAxis steps{};
};

/// Operands of one shape, with their axes put in the destination's memory order. Axes of length 1 are
/// dropped, the rest are sorted by the destination's stride, which is made positive, and neighbouring axes
/// are merged where all operands allow it. Axis 0 is the innermost. See docs/engines/map.md.
struct Walk {
  int rank = 0;
  int operand_count = 0;
  /// The destination, then the sources. All have the same extents.
  std::array<Region, max_sources + 1> operands{};
  ChannelTrack channel;

  [[nodiscard]] const PerAxis& extents() const { return operands[0].extents; }
  [[nodiscard]] bool empty() const { return operands[0].empty(); }
  [[nodiscard]] std::span<const Region> all() const {
    return {operands.data(), static_cast<std::size_t>(operand_count)};
  }
  [[nodiscard]] std::span<const Region> sources() const { return all().subspan(1); }

  [[nodiscard]] Walk sliced(int axis, std::int64_t first, std::int64_t count, std::int64_t step = 1) const;
  /// Cuts the outermost axis that has more than one index.
  [[nodiscard]] std::pair<Walk, Walk> halves() const;
};

/// `apart` also keeps the channels from merging with another axis.
enum class TrackChannel : std::uint8_t { no, yes, apart };

/// `operands` are the destination and then the sources, already checked and of one shape.
Walk make_walk(std::span<const Region> operands, TrackChannel track = TrackChannel::no);

/// For messages about the sources of a user's functor.
inline constexpr std::array<std::string_view, max_sources> source_names{
    "source 1", "source 2", "source 3", "source 4", "source 5", "source 6", "source 7", "source 8"};

struct NamedRegion {
  std::string_view name;
  Region region;
};

/// Checks shapes and overlap for a pointwise operation, broadcasts, and makes its walk.
Walk pointwise_walk(std::string_view operation, std::initializer_list<NamedRegion> sources,
                    const Region& destination);

}  // namespace kopix::detail
