#include <kopix/astronomy.hpp>

#include <cmath>

#include <kopix/chain.hpp>
#include <kopix/detail/backend/launch.hpp>
#include <kopix/detail/plan/checks.hpp>

#include "backend/dispatch.hpp"

namespace kopix {
namespace detail {

struct FindFactors {
  /// Null if `levels` holds the medians already.
  const Statistics* means;
  double* levels;
  double* factors;
  /// NaN stands for the first frame's.
  double wanted;

  KOPIX_INLINE void operator()(int frame) const {
    const auto usable = [&](int number) {
      const double level = means == nullptr ? levels[number] : means[number].mean;
      return level > 0 ? level : not_a_number;
    };
    if (means != nullptr) levels[frame] = means[frame].mean;
    factors[frame] = (Kokkos::isnan(wanted) ? usable(0) : wanted) / usable(frame);
  }
};

namespace {

constexpr std::string_view normalise_name = "normalise";

PercentileOptions finite_median() {
  return {{50}, true};
}

}  // namespace
}  // namespace detail

template <class Exec>
std::size_t NormalisePlan<Exec>::workspace_bytes(const Shape& shape, const NormaliseOptions& options) {
  if (options.level) detail::check_finite(detail::normalise_name, "level", *options.level, ElementType::f64);
  return StatisticsPlan<Exec>::workspace_bytes(shape) +
         PercentilePlan<Exec>::workspace_bytes(detail::finite_median()) +
         static_cast<std::size_t>(shape.frames) * (sizeof(Statistics) + 2 * sizeof(double));
}

template <class Exec>
NormalisePlan<Exec>::NormalisePlan(const Exec& exec, const Shape& shape, const NormaliseOptions& options)
    : m_shape(shape),
      m_options(options),
      m_means(exec, shape),
      m_medians(exec, detail::finite_median()),
      m_statistics(Kokkos::view_alloc(Kokkos::WithoutInitializing, "kopix::NormalisePlan::statistics"),
                   shape.frames),
      m_levels("kopix::NormalisePlan::levels", shape.frames),
      m_factors(Kokkos::view_alloc(Kokkos::WithoutInitializing, "kopix::NormalisePlan::factors"),
                shape.frames) {
  (void)workspace_bytes();
}

template <class Exec>
void NormalisePlan<Exec>::run(const Exec& exec, const detail::Region& source,
                              const detail::Region& destination) const {
  using namespace detail;
  const Shape shape = destination.shape();
  check_destination(normalise_name, destination);
  check_fits_plan(normalise_name, "destination", shape, m_shape);
  const Region frames = match_shape(normalise_name, "source", source, destination);
  check_overlap(normalise_name, "source", frames, destination, InPlace::allowed);
  if (shape.empty()) return;
  const bool by_means = m_options.method == Average::mean;
  if (by_means) {
    run_statistics(exec, normalise_name, {frames, {}}, std::span(m_statistics.data(), shape.frames), {},
                   m_means, true);
  } else {
    for (std::int64_t frame = 0; frame < shape.frames; ++frame) {
      const Sample sample{frames.sliced(frame_axis, frame, 1), {}};
      run_percentiles(
          exec, frames.type, [&](const auto& count) { count(sample); }, nullptr, {m_levels.data() + frame, 1},
          m_medians);
    }
  }
  launch_items<256, 1>(exec, {normalise_name, "factors"}, shape.frames,
                       FindFactors{by_means ? m_statistics.data() : nullptr, m_levels.data(),
                                   m_factors.data(), m_options.level.value_or(not_a_number)});
  ChainSpec scaling;
  scaling.add(normalise_name, {Link::Kind::product_with_image},
              broadcast(make_dense_region(m_factors.data(), ElementType::f64, {shape.frames, 1, 1}), shape));
  run_chain(exec, normalise_name, frames, destination, scaling);
}

#define KOPIX_INSTANTIATE(Exec) template class NormalisePlan<Exec>;
KOPIX_FOR_EACH_SPACE(KOPIX_INSTANTIATE)
#undef KOPIX_INSTANTIATE

}  // namespace kopix
