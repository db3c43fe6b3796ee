#include <kopix/kopix.hpp>
#include <kopix/map.hpp>

#include "python/core/space_queue.hpp"

namespace kopix::job {

struct Hypot {
  template <class Real>
  KOKKOS_FUNCTION Real operator()(Real a, Real b) const {
    return Kokkos::hypot(a, b);
  }
};

namespace {

enum class PlanKind : std::uint8_t { filter, morphology, warp, fft };

template <class Options>
PlanKey window_key(PlanKind kind, const Pixels& from, const Options& options) {
  return PlanKey(kind, from.shape, from.type, options.border, options.border_value,
                 options.origin.has_value(), options.origin.value_or(Origin{}));
}

template <class Space>
Space on_stream([[maybe_unused]] std::optional<std::uintptr_t> stream) {
  // NOLINTBEGIN(performance-no-int-to-ptr): Python's libraries give a stream as a number
  if constexpr (requires(Space space) { space.cuda_stream(); }) {
    if (stream) return Space(reinterpret_cast<decltype(Space().cuda_stream())>(*stream));
  } else if constexpr (requires(Space space) { space.hip_stream(); }) {
    if (stream) return Space(reinterpret_cast<decltype(Space().hip_stream())>(*stream));
  }
  // NOLINTEND(performance-no-int-to-ptr)
  return Space();
}

}  // namespace

std::unique_ptr<python::Queue> make_queue(std::optional<std::uintptr_t> stream, python::PlanCache& plans) {
  return std::make_unique<SpaceQueue>(on_stream<Exec>(stream), plans);
}

void SpaceQueue::fill(const Pixels& to, double value) {
  const Frames frames = frames_of(to);
  if (is_complex(to.type)) kopix::fill(m_exec, frames.imag(), 0);
  kopix::fill(m_exec, is_complex(to.type) ? frames.real() : frames, value);
}

void SpaceQueue::convert(const Pixels& from, const Pixels& to) {
  if (from.type == to.type) return copy(m_exec, frames_of(from), frames_of(to));
  kopix::convert(m_exec, frames_of(from), frames_of(to));
}

void SpaceQueue::pairwise(const Pixels& left, const Pixels& to, python::Pairwise kind, const Pixels& right) {
  if (kind == python::Pairwise::add) return add(m_exec, frames_of(left), frames_of(right), frames_of(to));
  if (kind == python::Pairwise::subtract)
    return subtract(m_exec, frames_of(left), frames_of(right), frames_of(to));
  const auto in = [&]<class Real>(Real /*zero*/) {
    map(m_exec, frames_of(left).as<Real>(), frames_of(right).as<Real>(), frames_of(to).as<Real>(), Hypot{});
  };
  to.type == ElementType::f32 ? in(0.0F) : in(0.0);
}

void SpaceQueue::filter(const Pixels& from, const Pixels& to, const FilterOptions& options) {
  if (!needs_plan(options)) return kopix::filter(m_exec, frames_of(from), frames_of(to), options);
  PlanKey key = window_key(PlanKind::filter, from, options);
  key.add(options.horizontal.values(), options.vertical.values(), options.depth.values(), options.divisor);
  kopix::filter(m_exec, frames_of(from), frames_of(to),
                cached(key, [&] { return FilterPlan<Exec>(m_exec, from.shape, options); }));
}

void SpaceQueue::correlate(const Pixels& from, const Pixels& to, const KernelOptions& options) {
  kopix::correlate(m_exec, frames_of(from), frames_of(to), options);
}

void SpaceQueue::median(const Pixels& from, const Pixels& to, const MedianOptions& options) {
  kopix::median(m_exec, frames_of(from), frames_of(to), options);
}

void SpaceQueue::rank_filter(const Pixels& from, const Pixels& to, const RankOptions& options) {
  kopix::rank_filter(m_exec, frames_of(from), frames_of(to), options);
}

void SpaceQueue::extreme(const Pixels& from, const Pixels& to, bool greatest,
                         const MorphologyOptions& options) {
  const auto run = [&](const auto& how) {
    greatest ? dilate(m_exec, frames_of(from), frames_of(to), how)
             : erode(m_exec, frames_of(from), frames_of(to), how);
  };
  if (!needs_plan(options)) return run(options);
  PlanKey key = window_key(PlanKind::morphology, from, options);
  key.add(options.horizontal.value_or(0), options.vertical.value_or(0), options.depth);
  run(cached(key, [&] { return MorphologyPlan<Exec>(m_exec, from.shape, from.type, options); }));
}

void SpaceQueue::warp(const Pixels& from, const Pixels& to, const AffineMap& affine,
                      const std::optional<Pixels>& map, const WarpOptions& options) {
  const auto run = [&](const auto& how) {
    map ? remap(m_exec, frames_of(from), frames_of(*map), frames_of(to), how)
        : kopix::warp(m_exec, frames_of(from), affine, frames_of(to), how);
  };
  if (options.order != 3) return run(options);
  const ElementType working = working_type(from.type, to.type);
  run(cached(PlanKey(PlanKind::warp, from.shape, working, options.border, options.border_value,
                     options.ends_at_centres, options.prefilter),
             [&] { return WarpPlan<Exec>(m_exec, from.shape, working, options); }));
}

void SpaceQueue::transform(const Pixels& from, const Pixels& to, python::Transform kind,
                           const FftOptions& options) {
  using python::Transform;
  const Shape shape = kind == Transform::rfft ? from.shape : to.shape;
  const ElementType type = kind == Transform::rfft ? working_type(to.type) : to.type;
  const FftPlan<Exec>& plan = cached(PlanKey(PlanKind::fft, shape, type, options.axes, options.norm),
                                     [&] { return FftPlan<Exec>(m_exec, shape, type, options); });
  switch (kind) {
    case Transform::fft:
      return fft(m_exec, frames_of(from), frames_of(to), plan);
    case Transform::ifft:
      return ifft(m_exec, frames_of(from), frames_of(to), plan);
    case Transform::rfft:
      return rfft(m_exec, frames_of(from), frames_of(to), plan);
    case Transform::irfft:
      return irfft(m_exec, frames_of(from), frames_of(to), plan);
  }
}

}  // namespace kopix::job
