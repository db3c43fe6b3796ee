#include <kopix/pipeline.hpp>

#include <kopix/chain.hpp>
#include <kopix/detail/plan/checks.hpp>

#include "backend/dispatch.hpp"
#include "engine/stencil/either_stencil.hpp"
#include "ops/filter/direct_filter.hpp"
#include "ops/pointwise/formulas.hpp"

namespace kopix::detail {

/// Without a flat, the dark is passed in its place, so that one kernel serves both cases.
template <class Working, bool OfCounts>
struct DarkAndFlat : TakesBlocks {
  Correction<Working, OfCounts> correction;
  bool has_flat;

  template <int Length, int Count>
  KOPIX_INLINE Block<Working, Length, Count> operator()(Block<Working, Length, Count> raw,
                                                        const Block<Working, Length, Count>& dark,
                                                        const Block<Working, Length, Count>& flat) const {
    if (has_flat) return correction(raw, dark, flat);
    // The two are equal. If this branch did not use the flat, nvcc would move its loads into the other one,
    // where they wait for memory a second time.
    KOPIX_UNROLL
    for (int i = 0; i < Count; ++i) {
      KOPIX_UNROLL
      for (int j = 0; j < Length; ++j) raw[i][j] -= larger(dark[i][j], flat[i][j]);
    }
    return raw;
  }
};

namespace {

constexpr std::string_view pipeline_name = "pipeline";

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
  const auto run = [&]<class Working, class Raw, class Calibration>(Working /*zero*/, Raw /*raw*/,
                                                                    Calibration /*masters*/) {
    constexpr bool of_counts = std::max(Raw::widest, Calibration::widest) < sizeof(Working);
    run_either_stencil<Working, AnyTypeAs<Working>, Raw, Calibration, Calibration>(
        exec, pipeline_name, spec,
        DarkAndFlat<Working, of_counts>{{}, {{}, {options.fill, kind}}, flat.has_value()},
        Rescale<Working>(rescaling_of(options, destination)));
  };
  // Master darks and flats are usually f32. With their type fixed, twice as many loads fit the registers.
  const bool has_f32_masters = dark.type == ElementType::f32 && third.type == ElementType::f32;
  if (working == ElementType::f32 && has_f32_masters) {
    run(0.0F, AnyTypeAs<float>{}, Exactly<float>{});
  } else if (size_of(raw.type) == 4 && is_integer(raw.type) && has_f32_masters) {
    run(0.0, Access<double, std::uint32_t, std::int32_t>{}, Access<double, float>{});
  } else {
    with_working_type(working, [&](auto zero) {
      using Any = AnyTypeAs<decltype(zero)>;
      run(zero, Any{}, Any{});
    });
  }
}

template <class Exec>
void run_pipeline(const Exec& exec, const Region& source, const Region& destination, const ChainSpec& before,
                  const FilterOptions& filter, const ChainSpec& after) {
  if (!after.images().empty()) fail(pipeline_name, "the steps after the filter cannot take images");
  const std::vector<Link>& links = before.links();
  const std::vector<Region>& images = before.images();
  // The usual chains have kernels of their own.
  if (const std::optional<ConvertOptions> last = after.as_conversion(destination.type);
      last && links.size() <= 1) {
    PipelineOptions options{0, filter, last->scale, last->offset, last->rounding};
    if (links.empty()) return run_pipeline(exec, source, destination, options);
    if (links[0].kind == Link::Kind::sum_with_image && links[0].a < 0)
      return run_pipeline(exec, source, images[0], std::nullopt, destination, options);
    options.fill = links[0].a;
    if (links[0].kind == Link::Kind::correction)
      return run_pipeline(exec, source, images[0], images[1], destination, options, FlatKind::without_dark);
  }
  const ElementType working = working_type(source.type, destination.type, before.working(), after.working());
  const FilterSpec spec =
      checked_spec({{"source", source},
                    {"the chain's first image", images.empty() ? source : images.front()},
                    {"the chain's second image", images.empty() ? source : images.back()}},
                   destination, {.filter = filter}, {working, working});
  run_chained_filter(exec, spec, before, after);
}

#define KOPIX_INSTANTIATE(Exec)                                                                       \
  template void run_pipeline(const Exec&, const Region&, const Region&, const PipelineOptions&);      \
  template void run_pipeline(const Exec&, const Region&, const Region&, const std::optional<Region>&, \
                             const Region&, const PipelineOptions&, FlatKind);                        \
  template void run_pipeline(const Exec&, const Region&, const Region&, const ChainSpec&,             \
                             const FilterOptions&, const ChainSpec&);
KOPIX_FOR_EACH_SPACE(KOPIX_INSTANTIATE)
#undef KOPIX_INSTANTIATE

}  // namespace kopix::detail
