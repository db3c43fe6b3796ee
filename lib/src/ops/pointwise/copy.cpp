#include <kopix/copy.hpp>

#include <algorithm>
#include <array>
#include <vector>

#include <kopix/detail/map/map.hpp>
#include <kopix/detail/plan/checks.hpp>
#include <kopix/rearrange.hpp>

#include "backend/dispatch.hpp"
#include "plan/real_bits.hpp"

// These operations only move bits, so they use the same kernels.

namespace kopix::detail {
namespace {

/// Moving bits needs one kernel per element size, not per type.
template <class T>
using BitsOf =
    std::conditional_t<sizeof(T) == 2, std::uint16_t, std::conditional_t<sizeof(T) == 4, std::uint32_t, T>>;

template <class T>
struct Constant {
  T value;

  KOPIX_INLINE T operator()() const { return value; }
};

template <class Exec>
void copy_bits(const Exec& exec, std::string_view operation, const Walk& walk) {
  with_type(walk.operands[0].type, [&](auto zero) {
    using Bits = Exactly<BitsOf<decltype(zero)>>;
    run_map<Signature<Bits, Bits>>(exec, operation, walk, Identity{});
  });
}

template <class Exec>
void checked_copy(const Exec& exec, std::string_view operation, std::string_view source_name,
                  const Region& source, const Region& destination, InPlace in_place) {
  check_same_type(operation, source, destination);
  check_destination(operation, destination);
  const Region matched = match_shape(operation, source_name, source, destination);
  check_overlap(operation, "source", matched, destination, in_place);
  as_real_bits(matched, destination, [&](const Region& from, const Region& to) {
    copy_bits(exec, operation, make_walk(std::array{to, from}));
  });
}

constexpr std::string_view reorder_name = "reorder_channels";

void check_order(const std::vector<std::int64_t>& order, const Region& source, const Region& destination) {
  if (std::ssize(order) != destination.extents[channel_axis]) {
    fail(reorder_name, "order has ", order.size(), " values but destination has ",
         destination.extents[channel_axis], " channels");
  }
  for (const std::int64_t channel : order) {
    if (channel < 0 || channel >= source.extents[channel_axis]) {
      fail(reorder_name, "order names channel ", channel, " but source has ", source.extents[channel_axis],
           " channels, counted from 0");
    }
  }
}

/// Moves all channels in one pass, if the layouts have a plan for that.
template <class Exec>
bool reorder_in_tiles(const Exec& exec, Region source, Region destination, std::vector<std::int64_t> order) {
  ChannelOrder packed{.source_channels = source.extents[channel_axis]};
  const bool both_planar =
      std::abs(source.strides[col_axis]) == 1 && std::abs(destination.strides[col_axis]) == 1;
  if (both_planar || order.size() < 2 ||
      std::max(packed.source_channels, std::ssize(order)) > ChannelOrder::max_channels) {
    return false;
  }
  // make_walk would reverse a negative channel stride in the source too, which would change what `order`
  // means.
  if (destination.strides[channel_axis] < 0) {
    destination = destination.flipped(channel_axis);
    std::ranges::reverse(order);
  }
  for (std::size_t channel = 0; channel < order.size(); ++channel) {
    packed.nibbles |= static_cast<std::uint64_t>(order[channel]) << (4 * channel);
  }
  source.extents = destination.extents;
  const Walk walk = make_walk(std::array{destination, source}, TrackChannel::apart);
  return with_type(destination.type, [&](auto zero) {
    using Bits = Exactly<BitsOf<decltype(zero)>>;
    using Launch = RelayoutLaunch<Exec, Reader<Identity, Bits>, Bits>;
    const std::optional<RelayoutPlan> plan = plan_reordering(walk, Launch::tuning(exec), packed);
    if (plan) Launch::run(exec, reorder_name, walk, *plan, Identity{});
    return plan.has_value();
  });
}

}  // namespace

template <class Exec>
void run_copy(const Exec& exec, std::string_view operation, const Region& source, const Region& destination) {
  checked_copy(exec, operation, "source", source, destination, InPlace::allowed);
}

template <class Exec>
void run_rearrange(const Exec& exec, std::string_view operation, const Region& rearranged,
                   const Region& destination) {
  checked_copy(exec, operation, "the rearranged source", rearranged, destination, InPlace::refused);
}

template <class Exec>
void run_reorder(const Exec& exec, const Region& source, const Region& destination,
                 const ReorderOptions& options) {
  check_same_type(reorder_name, source, destination);
  check_destination(reorder_name, destination);
  check_order(options.order, source, destination);
  const Region matched = match_pixels(reorder_name, source, destination);
  check_overlap(reorder_name, "source", matched, destination, InPlace::refused);
  if (destination.empty() || reorder_in_tiles(exec, matched, destination, options.order)) return;
  for (std::int64_t channel = 0; channel < std::ssize(options.order); ++channel) {
    copy_bits(exec, reorder_name,
              make_walk(std::array{destination.sliced(channel_axis, channel, 1),
                                   matched.sliced(channel_axis, options.order[channel], 1)}));
  }
}

template <class Exec>
void run_fill(const Exec& exec, const Region& destination, double value, std::string_view operation) {
  const Walk walk = pointwise_walk(operation, {}, destination);
  with_type(destination.type, [&](auto zero) {
    using Bits = BitsOf<decltype(zero)>;
    run_map<Signature<Exactly<Bits>>>(exec, operation, walk,
                                      Constant<Bits>{same_bits<Bits>(narrow<decltype(zero)>(value))});
  });
}

#define KOPIX_INSTANTIATE(Exec)                                                                \
  template void run_copy(const Exec&, std::string_view, const Region&, const Region&);         \
  template void run_rearrange(const Exec&, std::string_view, const Region&, const Region&);    \
  template void run_reorder(const Exec&, const Region&, const Region&, const ReorderOptions&); \
  template void run_fill(const Exec&, const Region&, double, std::string_view);
KOPIX_FOR_EACH_SPACE(KOPIX_INSTANTIATE)
#undef KOPIX_INSTANTIATE

}  // namespace kopix::detail
