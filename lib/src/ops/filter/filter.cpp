#include <kopix/filter.hpp>

#include "backend/dispatch.hpp"
#include "engine/stencil/either_stencil.hpp"
#include "ops/filter/direct_filter.hpp"

namespace kopix::detail {

template <class Exec>
void run_direct_filter(const Exec& exec, std::string_view operation, const FilterSpec& spec,
                       const Rescaling& rescaling) {
  using Single = AnyTypeAs<float>;
  using Double = AnyTypeAs<double>;
  using Small = decltype(access_to<std::uint32_t>(SmallTypes{}));
  if (try_packed_filter(exec, operation, spec, rescaling)) return;
  switch (spec.accumulator) {
    case Accumulator::f32:
      return run_either_stencil<float, Single, Single>(exec, operation, spec, Identity{},
                                                       Rescale<float>(rescaling));
    case Accumulator::u32:
      return run_either_stencil<std::uint32_t, Single, Small>(exec, operation, spec, Identity{},
                                                              Rescale<float>(rescaling));
    case Accumulator::f64:
      return run_either_stencil<double, Double, Double>(exec, operation, spec, Identity{},
                                                        Rescale<double>(rescaling));
  }
}

template <class Exec>
void run_short_filter(const Exec& exec, std::string_view operation, const FilterSpec& spec,
                      const FilterOptions& options) {
  if (const std::optional<int> axis = axis_for_frames(options)) {
    const FilterSpec of_frames = swapped(spec, frame_axis, *axis);
    check_direct(operation, of_frames, "a kopix::FilterPlan");
    return run_direct_filter(exec, operation, of_frames);
  }
  if (spec.most_taps() > max_volume_taps) {
    fail(operation, "there are ", spec.most_taps(), " taps on one axis of a volume; more than ",
         max_volume_taps, " take a kopix::FilterPlan");
  }
  run_volume_filter(exec, operation, spec);
}

template <class Exec>
void run_filter(const Exec& exec, std::string_view operation, const Region& source, const Region& destination,
                const FilterOptions& options) {
  run_short_filter(exec, operation, make_filter_spec(operation, source, destination, options), options);
}

#define KOPIX_INSTANTIATE(Exec)                                                                           \
  template void run_short_filter(const Exec&, std::string_view, const FilterSpec&, const FilterOptions&); \
  template void run_direct_filter(const Exec&, std::string_view, const FilterSpec&, const Rescaling&);    \
  template void run_filter(const Exec&, std::string_view, const Region&, const Region&, const FilterOptions&);
KOPIX_FOR_EACH_SPACE(KOPIX_INSTANTIATE)
#undef KOPIX_INSTANTIATE

}  // namespace kopix::detail
