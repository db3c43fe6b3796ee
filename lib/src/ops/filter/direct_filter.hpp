#pragma once

#include <Kokkos_MathematicalFunctions.hpp>
#include <string_view>

#include <kopix/detail/kernel/pack.hpp>
#include <kopix/detail/plan/chain_spec.hpp>
#include <kopix/detail/plan/filter_spec.hpp>

#include "ops/pointwise/formulas.hpp"

namespace kopix::detail {

/// The options of convert, applied to a filter's results before they are stored.
struct Rescaling {
  double scale = 1.0;
  double offset = 0.0;
  bool truncate = false;
};

/// The finish of the precompiled filters. Where it changes nothing, it costs one branch per block.
template <class Working>
class Rescale {
 public:
  explicit Rescale(const Rescaling& rescaling)
      : m_affine{static_cast<Working>(rescaling.scale), static_cast<Working>(rescaling.offset)},
        m_active(rescaling.truncate || rescaling.scale != 1.0 || rescaling.offset != 0.0),
        m_truncate(rescaling.truncate) {}

  template <class Real, int Length, int Count, class Wanted>
  KOPIX_INLINE Block<Real, Length, Count> operator()(Block<Real, Length, Count> values,
                                                     const Wanted& /*wanted*/) const {
    const auto change_each = [&](const auto& change) KOPIX_INLINE_LAMBDA {
      KOPIX_UNROLL
      for (int i = 0; i < Count; ++i) {
        KOPIX_VECTORISE
        for (int j = 0; j < Length; ++j) values[i][j] = change(static_cast<Working>(values[i][j]));
      }
    };
    if (m_active) {
      change_each(m_affine);
      if (m_truncate) change_each([](Working value) KOPIX_INLINE_LAMBDA { return Kokkos::trunc(value); });
    }
    return values;
  }

 private:
  Affine<Working> m_affine;
  bool m_active;
  bool m_truncate;
};

/// Filters one source with at most max_direct_taps taps per axis. With a rescaling, spec.ends.stored is a
/// float.
template <class Exec>
void run_direct_filter(const Exec& exec, std::string_view operation, const FilterSpec& spec,
                       const Rescaling& rescaling = {});

/// The same by the pack engine, if that serves the filter. It says whether it ran.
template <class Exec>
bool try_packed_filter(const Exec& exec, std::string_view operation, const FilterSpec& unordered,
                       const Rescaling& rescaling);

/// Runs the spec of these options as a filter of frames or of a volume. Throws if they need a FilterPlan.
template <class Exec>
void run_short_filter(const Exec& exec, std::string_view operation, const FilterSpec& spec,
                      const FilterOptions& options);

/// The same as run_direct_filter between two chains. The spec's sources are the pixels and both images of
/// `before`, and its ends have the working type.
template <class Exec>
void run_chained_filter(const Exec& exec, const FilterSpec& spec, const ChainSpec& before,
                        const ChainSpec& after);

/// Filters all three axes of one source, with at most max_volume_taps on each.
template <class Exec>
void run_volume_filter(const Exec& exec, std::string_view operation, const FilterSpec& spec);

}  // namespace kopix::detail
