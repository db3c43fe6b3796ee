#include <kopix/pipeline.hpp>

#include <kopix/detail/plan/checks.hpp>

#include "backend/dispatch.hpp"
#include "engine/stencil/either_stencil.hpp"
#include "ops/filter/direct_filter.hpp"
#include "ops/pointwise/formulas.hpp"

namespace kopix::detail {
namespace {

constexpr std::string_view pipeline_name = "pipeline";

/// Dark and flat correction as a load functor. Without a flat, the dark is passed in its place and ignored,
/// so that one kernel serves both cases. It checks a whole block's operands at once, so that the divisions
/// need no branches and can overlap.
template <class Working>
struct Correction : TakesBlocks {
  FlatField<Working> flat_field;
  bool has_flat;

  template <int Length, int Count>
  KOPIX_INLINE Block<Working, Length, Count> operator()(const Block<Working, Length, Count>& raw,
                                                        const Block<Working, Length, Count>& dark,
                                                        const Block<Working, Length, Count>& flat) const {
    Block<Working, Length, Count> results;
    const auto set_each = [&](const auto& formula) KOPIX_INLINE_LAMBDA {
      KOPIX_UNROLL
      for (int i = 0; i < Count; ++i) {
        KOPIX_UNROLL
        for (int j = 0; j < Length; ++j) {
          results[i][j] = formula(raw[i][j] - dark[i][j], flat_field.gain_of(dark[i][j], flat[i][j]));
        }
      }
    };
    if (!has_flat) {
      set_each([](Working signal, Working /*gain*/) KOPIX_INLINE_LAMBDA { return signal; });
      return results;
    }
    bool ordinary = true;
    set_each([&](Working signal, Working gain)
                 KOPIX_INLINE_LAMBDA { return ordinary_quotient(signal, gain, ordinary); });
    if (!ordinary) {
      set_each([&](Working signal, Working gain)
                   KOPIX_INLINE_LAMBDA { return flat_field.of_differences(signal, gain); });
    }
    return results;
  }
};

FilterSpec checked_spec(std::initializer_list<NamedRegion> sources, const Region& destination,
                        const PipelineOptions& options, const FilterEnds& ends) {
  check_finite(pipeline_name, "scale", options.scale, ends.stored);
  check_finite(pipeline_name, "offset", options.offset, ends.stored);
  FilterSpec spec = make_filter_spec(pipeline_name, sources, destination, options.filter, ends);
  check_direct(pipeline_name, spec, "separate calls and a kopix::FilterPlan");
  return spec;
}

Rescaling rescaling_of(const PipelineOptions& options, const Region& destination) {
  return {options.scale, options.offset,
          options.rounding == Rounding::truncate && is_integer(destination.type)};
}

}  // namespace

template <class Exec>
void run_pipeline(const Exec& exec, const Region& source, const Region& destination,
                  const PipelineOptions& options) {
  const FilterEnds ends{source.type, working_type(source.type, destination.type)};
  run_direct_filter(exec, pipeline_name, checked_spec({{"source", source}}, destination, options, ends),
                    rescaling_of(options, destination));
}

template <class Exec>
void run_pipeline(const Exec& exec, const Region& raw, const Region& dark, const std::optional<Region>& flat,
                  const Region& destination, const PipelineOptions& options, FlatKind kind) {
  const Region& third = flat ? *flat : dark;
  const ElementType working = working_type(raw.type, dark.type, third.type, destination.type);
  const FilterSpec spec =
      checked_spec({{"raw", raw}, {"dark", dark}, {"flat", third}}, destination, options, {working, working});
  const auto run = [&]<class Working, class Calibration>(Working /*zero*/, Calibration /*access*/) {
    run_either_stencil<Working, AnyTypeAs<Working>, AnyTypeAs<Working>, Calibration, Calibration>(
        exec, pipeline_name, spec, Correction<Working>{{}, {options.fill, kind}, flat.has_value()},
        Rescale<Working>(rescaling_of(options, destination)));
  };
  if (working == ElementType::f32 && dark.type == working && third.type == working) {
    // Master darks and flats are usually f32. With their type fixed, twice as many loads fit the registers.
    run(0.0F, Exactly<float>{});
  } else {
    with_working_type(working, [&](auto zero) { run(zero, AnyTypeAs<decltype(zero)>{}); });
  }
}

#define KOPIX_INSTANTIATE(Exec)                                                                       \
  template void run_pipeline(const Exec&, const Region&, const Region&, const PipelineOptions&);      \
  template void run_pipeline(const Exec&, const Region&, const Region&, const std::optional<Region>&, \
                             const Region&, const PipelineOptions&, FlatKind);
KOPIX_FOR_EACH_SPACE(KOPIX_INSTANTIATE)
#undef KOPIX_INSTANTIATE

}  // namespace kopix::detail
