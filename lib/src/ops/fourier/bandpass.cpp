#include <kopix/bandpass.hpp>

#include <kopix/convert.hpp>
#include <kopix/copy.hpp>
#include <kopix/detail/plan/checks.hpp>
#include <kopix/spectrum.hpp>

#include "backend/dispatch.hpp"
#include "ops/fourier/finite_frames.hpp"

namespace kopix {
namespace detail {
namespace {

constexpr std::string_view bandpass_name = "bandpass";

ElementType work_type(ElementType signal) {
  return is_complex(signal) ? signal : working_type(signal);
}

Shape transfer_shape(const Shape& signal, ElementType type) {
  const Shape frame{1, signal.rows, signal.cols, 1};
  return is_complex(type) ? frame : half_spectrum_shape(frame);
}

int parts_of(ElementType signal) {
  return is_complex(signal) ? 2 : 1;
}

}  // namespace
}  // namespace detail

template <class Exec>
std::size_t BandpassPlan<Exec>::workspace_bytes(const Shape& signal_shape, ElementType signal_type) {
  using namespace detail;
  return FftPlan<Exec>::workspace_bytes(signal_shape, signal_type) +
         image_bytes(working_type(signal_type), transfer_shape(signal_shape, signal_type), Channels::planar) +
         image_bytes(work_type(signal_type), signal_shape, Channels::planar) +
         parts_of(signal_type) * FiniteFrames<Exec>::workspace_bytes(signal_shape);
}

template <class Exec>
BandpassPlan<Exec>::BandpassPlan(const Exec& exec, const Shape& signal_shape, ElementType signal_type,
                                 const BandpassOptions& options)
    : m_fft(exec, signal_shape, signal_type),
      m_transfer("kopix::BandpassPlan::transfer", working_type(signal_type),
                 detail::transfer_shape(signal_shape, signal_type), Channels::planar),
      m_work("kopix::BandpassPlan::frames", detail::work_type(signal_type), signal_shape, Channels::planar) {
  for (int part = 0; part < detail::parts_of(signal_type); ++part)
    m_finite.at(part) =
        std::make_shared<const detail::FiniteFrames<Exec>>(detail::bandpass_name, signal_shape);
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
  for (std::size_t part = 0; part < matched.present().size(); ++part)
    m_finite.at(part)->load(exec, bandpass_name, matched.parts.at(part), work.parts.at(part));
  filter(work, work);
  for (std::size_t part = 0; part < matched.present().size(); ++part)
    m_finite.at(part)->restore(exec, bandpass_name, matched.parts.at(part), work.parts.at(part));
  for (std::size_t part = 0; part < work.present().size(); ++part)
    run_convert(exec, bandpass_name, work.parts.at(part), destination.parts.at(part), {});
}

#define KOPIX_INSTANTIATE(Exec) template class BandpassPlan<Exec>;
KOPIX_FOR_EACH_SPACE(KOPIX_INSTANTIATE)
#undef KOPIX_INSTANTIATE

}  // namespace kopix
