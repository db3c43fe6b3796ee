#include <kopix/bandpass.hpp>

#include <kopix/copy.hpp>
#include <kopix/detail/map/map.hpp>
#include <kopix/detail/plan/checks.hpp>
#include <kopix/detail/window/device_image.hpp>
#include <kopix/spectrum.hpp>

#include "backend/dispatch.hpp"

// One value that is not finite would reach every pixel through the spectrum. So the filter runs on a copy in
// which the mean stands in for such values, and they are put back afterwards.

namespace kopix {
namespace detail {

struct MeanForNonFinite {
  DeviceImage source;
  DeviceImage destination;
  const Statistics* levels;

  KOPIX_INLINE void operator()(const Indices& at) const {
    const double value = source.load(at);
    const Statistics& level = levels[at[frame_axis]];
    const double mean = level.count > 0 ? level.mean : 0;
    destination.store(at, Kokkos::isfinite(value) ? value : mean);
  }
};

struct KeepNonFinite {
  template <class Working>
  KOPIX_INLINE Working operator()(Working source, Working filtered) const {
    return Kokkos::isfinite(source) ? filtered : source;
  }
};

namespace {

constexpr std::string_view bandpass_name = "bandpass";

ElementType work_type(ElementType signal) {
  return is_complex(signal) ? signal : working_type(signal);
}

Shape transfer_shape(const Shape& signal, ElementType type) {
  const Shape frame{1, signal.rows, signal.cols, 1};
  return is_complex(type) ? frame : half_spectrum_shape(frame);
}

Shape one_channel(const Shape& shape) {
  return {shape.frames, shape.rows, shape.cols, 1};
}

}  // namespace
}  // namespace detail

template <class Exec>
std::size_t BandpassPlan<Exec>::workspace_bytes(const Shape& signal_shape, ElementType signal_type) {
  using namespace detail;
  return FftPlan<Exec>::workspace_bytes(signal_shape, signal_type) +
         image_bytes(working_type(signal_type), transfer_shape(signal_shape, signal_type), Channels::planar) +
         image_bytes(work_type(signal_type), signal_shape, Channels::planar) +
         StatisticsPlan<Exec>::workspace_bytes(one_channel(signal_shape)) +
         static_cast<std::size_t>(signal_shape.frames) * sizeof(Statistics);
}

template <class Exec>
BandpassPlan<Exec>::BandpassPlan(const Exec& exec, const Shape& signal_shape, ElementType signal_type,
                                 const BandpassOptions& options)
    : m_fft(exec, signal_shape, signal_type),
      m_transfer("kopix::BandpassPlan::transfer", working_type(signal_type),
                 detail::transfer_shape(signal_shape, signal_type), Channels::planar),
      m_work("kopix::BandpassPlan::frames", detail::work_type(signal_type), signal_shape, Channels::planar),
      m_statistics(exec, detail::one_channel(signal_shape)),
      m_levels(Kokkos::view_alloc(Kokkos::WithoutInitializing, "kopix::BandpassPlan::levels"),
               signal_shape.frames) {
  butterworth(exec, m_transfer, signal_shape, options);
  exec.fence("kopix::BandpassPlan");
}

template <class Exec>
void BandpassPlan<Exec>::run(const Exec& exec, const detail::Planes& source,
                             const detail::Planes& destination) const {
  using namespace detail;
  const auto filter = [&](const Planes& from, const Planes& to) {
    run_fft(exec, {FftAction::filter, bandpass_name, from, to, planes_of(region_of(m_transfer))}, m_fft);
  };
  // Integers are always finite, so they need no copy. Arguments that do not suit the plan go straight to the
  // transform too, which reports the error.
  const bool suits_plan =
      destination.is_complex() == is_complex(m_work.type()) &&
      (destination.is_complex() || !source.is_complex()) &&
      working_type(m_transfer.type(), source.real().type, destination.real().type) == m_transfer.type();
  if (is_integer(source.real().type) || !suits_plan) return filter(source, destination);

  const Shape shape = destination.shape();
  check_fits_plan(bandpass_name, "destination", shape, m_work.shape());
  check_destination(bandpass_name, destination);
  const Planes matched = source.with_each(
      [&](const Region& part) { return match_shape(bandpass_name, "source", part, destination.real()); });
  check_overlap(bandpass_name, "source", matched, destination, InPlace::allowed);
  if (shape.empty()) return;
  const Planes work = planes_of(region_of(m_work.frame_range(0, shape.frames)));
  if (work.is_complex() && !matched.is_complex()) run_fill(exec, work.imag(), 0);
  for (std::size_t part = 0; part < matched.present().size(); ++part) {
    for (std::int64_t channel = 0; channel < shape.channels; ++channel) {
      const Region from = matched.parts.at(part).sliced(channel_axis, channel, 1);
      const Region to = work.parts.at(part).sliced(channel_axis, channel, 1);
      run_statistics(exec, bandpass_name, {from, {}}, std::span(m_levels.data(), shape.frames), {},
                     m_statistics, true);
      for_each_position(exec, bandpass_name, to, {},
                        MeanForNonFinite{DeviceImage(from), DeviceImage(to), m_levels.data()});
    }
  }
  filter(work, work);
  for (std::size_t part = 0; part < work.present().size(); ++part) {
    const Region& filtered = work.parts.at(part);
    const Region& given = part < matched.present().size() ? matched.parts.at(part) : filtered;
    with_working_type(filtered.type, [&](auto zero) {
      using Any = AnyTypeAs<decltype(zero)>;
      run_map<Signature<Any, Any, Any>>(exec, bandpass_name,
                                        make_walk(std::array{destination.parts.at(part), given, filtered}),
                                        KeepNonFinite{});
    });
  }
}

#define KOPIX_INSTANTIATE(Exec) template class BandpassPlan<Exec>;
KOPIX_FOR_EACH_SPACE(KOPIX_INSTANTIATE)
#undef KOPIX_INSTANTIATE

}  // namespace kopix
