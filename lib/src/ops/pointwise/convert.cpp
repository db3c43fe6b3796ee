#include <kopix/convert.hpp>

#include <array>
#include <vector>

#include <kopix/copy.hpp>
#include <kopix/detail/map/map.hpp>
#include <kopix/detail/plan/checks.hpp>

#include "backend/dispatch.hpp"
#include "ops/pointwise/convert_pairs.hpp"
#include "ops/pointwise/formulas.hpp"

namespace kopix::detail {
namespace {

/// The coefficients are among the kernel's arguments, so images with more channels take several launches.
constexpr std::int64_t channels_per_launch = 32;

template <class Working>
struct ChannelAffine : TakesChannel {
  Affine<Working> of_channel[channels_per_launch] = {};
  bool truncate = false;

  KOPIX_INLINE Working operator()(int channel, Working value) const {
    const Working scaled = of_channel[channel](value);
    return truncate ? Kokkos::trunc(scaled) : scaled;
  }
};

/// One value for all channels, or one for each.
class Coefficient {
 public:
  Coefficient(std::string_view name, double common, const Numbers& per_channel, std::int64_t channels,
              ElementType working)
      : m_common(common), m_per_channel(per_channel.values()) {
    if (varies() && std::ssize(m_per_channel) != channels) {
      fail("convert", "channel_", name, "s has ", m_per_channel.size(), " values but destination has ",
           channels, " channels");
    }
    check_finite("convert", name, common, working);
    for (const double value : m_per_channel) check_finite("convert", name, value, working);
  }

  [[nodiscard]] bool varies() const { return !m_per_channel.empty(); }
  [[nodiscard]] double at(std::int64_t channel) const { return varies() ? m_per_channel[channel] : m_common; }

 private:
  double m_common;
  std::span<const double> m_per_channel;
};

template <class Working, class Exec>
void convert_channels(const Exec& exec, std::string_view operation, const Region& source,
                      const Region& destination, const Coefficient& scale, const Coefficient& offset,
                      bool truncate) {
  const bool varies = scale.varies() || offset.varies();
  const std::int64_t channels = destination.extents[channel_axis];
  const std::int64_t group = varies ? channels_per_launch : channels;
  for (std::int64_t first = 0; first < channels; first += group) {
    const std::int64_t count = std::min(group, channels - first);
    ChannelAffine<Working> functor;
    functor.truncate = truncate;
    for (std::int64_t channel = 0; channel < std::min(count, channels_per_launch); ++channel) {
      functor.of_channel[channel] = {static_cast<Working>(scale.at(first + channel)),
                                     static_cast<Working>(offset.at(first + channel))};
    }
    const std::array operands{destination.sliced(channel_axis, first, count),
                              source.sliced(channel_axis, first, count)};
    run_map<Signature<AnyTypeAs<Working>, AnyTypeAs<Working>>>(
        exec, operation, make_walk(operands, varies ? TrackChannel::yes : TrackChannel::no), functor);
  }
}

}  // namespace

template <class Exec>
void run_convert(const Exec& exec, std::string_view operation, const Region& source,
                 const Region& destination, const ConvertOptions& options) {
  const ElementType working = working_type(source.type, destination.type);
  const std::int64_t channels = destination.extents[channel_axis];
  const Coefficient scale("scale", options.scale, options.channel_scales, channels, working);
  const Coefficient offset("offset", options.offset, options.channel_offsets, channels, working);
  const bool truncate = options.rounding == Rounding::truncate && is_integer(destination.type);
  const bool plain = !truncate && !scale.varies() && !offset.varies();
  if (plain && source.type == destination.type && options.scale == 1.0 && options.offset == 0.0) {
    return run_copy(exec, operation, source, destination);
  }

  const Walk walk = pointwise_walk(operation, {{"source", source}}, destination);
  if (plain) return convert_pair(exec, operation, walk, options.scale, options.offset);
  with_working_type(working, [&](auto zero) {
    convert_channels<decltype(zero)>(exec, operation, broadcast(source, destination.shape()), destination,
                                     scale, offset, truncate);
  });
}

#define KOPIX_INSTANTIATE(Exec)                                                          \
  template void run_convert(const Exec&, std::string_view, const Region&, const Region&, \
                            const ConvertOptions&);
KOPIX_FOR_EACH_SPACE(KOPIX_INSTANTIATE)
#undef KOPIX_INSTANTIATE

}  // namespace kopix::detail
