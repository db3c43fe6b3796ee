#include "ops/registration/registration_features.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include <kopix/arithmetic.hpp>
#include <kopix/filter.hpp>
#include <kopix/histogram.hpp>
#include <kopix/statistics.hpp>

#include "backend/dispatch.hpp"
#include "engine/reduce/reduce.hpp"
#include "engine/selection.hpp"
#include "engine/window/border_load.hpp"
#include "engine/window/window.hpp"
#include "ops/registration/registration_gaps.hpp"
#include "ops/registration/registration_tuning.hpp"

namespace kopix::detail {

inline constexpr auto no_value = static_cast<float>(not_a_number);

/// Sums the channels of each pixel. The result is NaN in a gap, and where a value is not finite or is a
/// detector's marker for a bad pixel.
template <class Tuning>
struct MakeGrey {
  static constexpr SliverTuning tuning = Tuning::make_grey;
  static constexpr int rows = tuning.length;

  DeviceImage source;
  Indexed<const std::uint8_t> gaps;
  std::int64_t channels;
  double zero;
  double scale;

  KOPIX_INLINE void operator()(const Sliver& sliver) const {
    const Indices& at = sliver.at;
    // Larger sums are dropped, so that even the square of a result fits f32 with room to spare.
    constexpr double largest = 1e15;
    double sums[rows] = {};
    KOPIX_NO_UNROLL
    for (std::int64_t channel = 0; channel < channels; ++channel) {
      const auto values =
          source.load_column<rows>({at[frame_axis], at[row_axis], at[col_axis], channel}, sliver.length);
      KOPIX_UNROLL
      for (int i = 0; i < rows; ++i)
        sums[i] += is_unsigned_marker(values[i][0]) ? not_a_number : (values[i][0] - zero) * scale;
    }
    Block<float, 1, rows> results;
    KOPIX_UNROLL
    for (int i = 0; i < rows; ++i) {
      const bool in_gap = gaps[{0, at[row_axis] + smaller(i, sliver.length - 1), at[col_axis], 0}] != 0;
      results[i][0] = in_gap || !(Kokkos::fabs(sums[i]) < largest) ? no_value : static_cast<float>(sums[i]);
    }
    sliver.store<Exactly<float>>(results);
  }
};

/// A grey pixel, and what lies round it.
struct GreyNeighbours {
  /// The median of 3 x 3 pixels that lie 4 apart, which a small spot or a thin line cannot change.
  float background;
  /// The pixel minus the background.
  float excess;
  /// The excesses of the pixels above, below, to the left and to the right. They are negated if the pixel's
  /// own is negative, so that dark and bright spots look alike.
  float neighbours[4];

  /// Light that came through optics spreads to the neighbouring pixels. A defect does not: it is one pixel
  /// wide, or it ends in a sharp edge.
  [[nodiscard]] KOPIX_INLINE bool is_defect(float roughness) const {
    // Even a star with a sigma of 0.4 pixels still has 1/23 of its peak in the next pixel. A hot pixel leaks
    // less than that to its neighbours.
    constexpr float steepest_top = 30;
    constexpr float cliff = 100;
    const float size = Kokkos::fabs(excess);
    const float down = larger(neighbours[0], neighbours[1]);
    const float along = larger(neighbours[2], neighbours[3]);
    const float weakest =
        smaller(smaller(neighbours[0], neighbours[1]), smaller(neighbours[2], neighbours[3]));
    const bool is_thin = size > steepest_top * (smaller(down, along) - 2 * roughness);
    const bool is_flank = larger(down, along) > 2 * size;
    return is_thin || (!is_flank && size > cliff * (larger(weakest, 0.0F) + roughness));
  }
};

/// Reads grey frames. Their columns must have a stride of 1, and their extents must fit an int.
struct GreyFrames {
  const float* data;
  std::int64_t frame_stride;
  std::int64_t row_stride;
  int rows;
  int cols;

  [[nodiscard]] KOPIX_INLINE GreyNeighbours around(std::int64_t frame, int row, int col) const {
    constexpr int reach = 4;
    const ClampedWindow<float> pixel{data + frame * frame_stride, row_stride, rows, cols, row, col};
    const float next[] = {pixel(-1, 0), pixel(1, 0), pixel(0, -1), pixel(0, 1)};
    float centre = pixel(0, 0);
    // A single NaN takes the mean of its neighbours. Otherwise it would count as a gap, and the high-pass
    // would spread it over all the pixels round it.
    if (Kokkos::isnan(centre)) centre = mean_of_numbers(next);
    float window[3][3];
    KOPIX_UNROLL
    for (int i = 0; i < 3; ++i) {
      KOPIX_UNROLL
      for (int j = 0; j < 3; ++j) {
        const float value = pixel((i - 1) * reach, (j - 1) * reach);
        window[i][j] = Kokkos::isnan(value) ? centre : value;
      }
      Network<3>::sort(window[i]);
    }
    const float background = median_of_sorted_rows<3>(window);
    const float sign = centre < background ? -1 : 1;
    GreyNeighbours found{background, centre - background, {}};
    KOPIX_UNROLL
    for (int i = 0; i < 4; ++i)
      found.neighbours[i] = sign * ((Kokkos::isnan(next[i]) ? centre : next[i]) - background);
    return found;
  }

  KOPIX_INLINE static float mean_of_numbers(const float (&values)[4]) {
    float sum = 0;
    float count = 0;
    KOPIX_UNROLL
    for (int i = 0; i < 4; ++i) {
      sum += Kokkos::isnan(values[i]) ? 0 : values[i];
      count += Kokkos::isnan(values[i]) ? 0 : 1;
    }
    return sum / count;
  }
};

/// Stores the magnitude of each excess, or NaN where it is 0, so that percentiles skip those pixels.
struct StoreExcess {
  GreyFrames grey;
  Indexed<float> sizes;
  /// Unless this is 0, defects are NaN too.
  float roughness;

  KOPIX_INLINE void operator()(const Indices& at) const {
    const GreyNeighbours found =
        grey.around(0, static_cast<int>(at[row_axis]), static_cast<int>(at[col_axis]));
    sizes[at] = found.excess == 0 || (roughness > 0 && found.is_defect(roughness))
                    ? no_value
                    : Kokkos::fabs(found.excess);
  }
};

/// A team finds a frame's levels from a sample. The roughness is a geometric mean, which outliers hardly
/// move.
struct SampleLevels {
  static constexpr int samples = 8192;

  struct Sums {
    double background = 0;
    double logarithms = 0;
    int count = 0;
    int rough = 0;
  };

  GreyFrames grey;
  float reference_roughness;
  float least_roughness;
  FrameLevels* levels;

  template <class Team>
  KOPIX_INLINE void operator()(const Team& team) const {
    // Steps of these fractions of 2^32 form a low-discrepancy sequence: it covers a rectangle evenly, and
    // does not alias with a periodic pattern in the picture.
    constexpr std::uint32_t down_step = 0xC13F'A9A9;
    constexpr std::uint32_t along_step = 0x91E1'0DA6;
    constexpr int enough_rough = 256;
    const auto count = static_cast<int>(smaller<std::int64_t>(samples, std::int64_t{grey.rows} * grey.cols));
    Sums sums;
    for (int sample = team.lane(); sample < count; sample += Team::threads) {
      const auto place = [&](std::uint32_t step, int length) {
        return static_cast<int>(std::uint64_t{sample * step} * length >> 32U);
      };
      const GreyNeighbours found =
          grey.around(team.number(), place(down_step, grey.rows), place(along_step, grey.cols));
      if (Kokkos::isnan(found.excess)) continue;
      sums.background += found.background;
      ++sums.count;
      if (found.excess == 0) continue;
      sums.logarithms += Kokkos::log(Kokkos::fabs(found.excess));
      ++sums.rough;
    }
    sums = merged_over(team, {Team::threads}, sums, [](const Sums& a, const Sums& b) {
      return Sums{a.background + b.background, a.logarithms + b.logarithms, a.count + b.count,
                  a.rough + b.rough};
    });
    if (team.lane() != 0) return;
    const float roughness = sums.rough < enough_rough
                                ? reference_roughness
                                : static_cast<float>(Kokkos::exp(sums.logarithms / sums.rough));
    levels[team.number()] = {static_cast<float>(sums.background / larger(sums.count, 1)),
                             larger(roughness, least_roughness), sums.rough};
  }
};

/// Compresses whatever stands out from the background. Defects are clipped to a few times the noise. Other
/// excesses grow only logarithmically, so that no single bright object outweighs all the others.
template <class Tuning>
struct Compress {
  static constexpr SliverTuning tuning = Tuning::compress;
  static constexpr int rows = tuning.length;

  GreyFrames grey;
  const FrameLevels* levels;
  float highest;
  float foreign;

  [[nodiscard]] KOPIX_INLINE float limit_for(const GreyNeighbours& found, float roughness) const {
    constexpr float defect = 10;
    const auto& next = found.neighbours;
    const float brightest =
        larger(larger(larger(next[0], next[1]), larger(next[2], next[3])), Kokkos::fabs(found.excess));
    // A cosmic ray may be as smooth as a star. If it is far brighter than anything in the reference, it is
    // removed together with the pixels next to it.
    if (brightest > foreign * roughness) return 0;
    return roughness * (found.is_defect(roughness) ? defect : highest);
  }

  KOPIX_INLINE void operator()(const Sliver& sliver) const {
    const Indices& at = sliver.at;
    // The logarithm sets in at this many times the roughness, which is about 0.55 sigma for normal noise.
    constexpr float linear = 40;
    const FrameLevels level = levels[at[frame_axis]];
    const float per_unit = 1 / (linear * level.roughness);
    Block<float, 1, rows> results;
    KOPIX_UNROLL_ON_DEVICE
    for (int i = 0; i < rows; ++i) {
      const GreyNeighbours found =
          grey.around(at[frame_axis], static_cast<int>(at[row_axis]) + i, static_cast<int>(at[col_axis]));
      const float excess = Kokkos::copysign(
          smaller(Kokkos::fabs(found.excess), limit_for(found, level.roughness)), found.excess);
      results[i][0] = (found.background - level.mean) * per_unit + Kokkos::asinh(excess * per_unit);
    }
    sliver.store<Exactly<float>>(results);
  }
};

namespace {

constexpr std::string_view find_shifts_name = "find_shifts";

template <class Memory>
GreyFrames grey_frames(const ImageView<float, Memory>& grey) {
  return {grey.data(), grey.strides().frame, grey.strides().row, static_cast<int>(grey.rows()),
          static_cast<int>(grey.cols())};
}

}  // namespace

template <class Exec>
std::size_t FeatureExtractor<Exec>::workspace_bytes(const Shape& stack) {
  return image_bytes(ElementType::u8, {1, stack.rows, stack.cols}, Channels::interleaved) +
         static_cast<std::size_t>(stack.frames) * sizeof(FrameLevels);
}

template <class Exec>
FeatureExtractor<Exec>::FeatureExtractor(const Exec& exec, const Region& reference, const Frames& features,
                                         const Frames& spare)
    : m_gaps("kopix::RegistrationPlan::gaps", spare.frame(0).shape()),
      m_levels(Kokkos::view_alloc(Kokkos::WithoutInitializing, "kopix::RegistrationPlan::levels"),
               spare.frames()) {
  const Frames grey = spare.frame(0);
  const Frames result = features.frame(0);
  const ImageView<const void, Memory> pixels(
      reference.data, reference.type, reference.shape(),
      {reference.strides[0], reference.strides[1], reference.strides[2], reference.strides[3]});
  mark_gaps(exec, pixels, m_gaps.view(), grey);
  const std::vector<double> ranks = percentiles(
      exec, masked(pixels, m_gaps), PercentileOptions{.percents = {0, 1, 50, 99, 100}, .finite_only = true});
  m_zero = std::isnan(ranks[2]) ? 0 : ranks[2];
  // The scale is the range from the 1st to the 99th percentile, or the full range if that is about 0, as with
  // a few stars on a constant background.
  for (const double range : {ranks[4] - ranks[0], ranks[3] - ranks[1]}) {
    if (std::isnormal(range) && range > 1e-9 * (ranks[4] - ranks[0])) m_scale = 1 / range;
  }
  make_grey(exec, reference, grey);

  const auto sizes_of_excesses = [&](float roughness) {
    for_each_position(exec, find_shifts_name, region_of(result), {},
                      StoreExcess{grey_frames(grey), Indexed<float>(region_of(result)), roughness});
    return percentiles(exec, result, PercentileOptions{.percents = {50, 99, 99.9, 100}});
  };
  if (const std::vector<double> sizes = sizes_of_excesses(0); sizes[0] > 0) {
    // In a picture without noise the typical excess is only rounding error, so the roughness needs a lower
    // limit.
    m_least_roughness = static_cast<float>(std::max(sizes[1] / 300, 1e-7));
    m_reference_roughness = std::max(static_cast<float>(sizes[0]), m_least_roughness);
    m_highest = std::max(m_highest, static_cast<float>(2 * sizes[2]) / m_reference_roughness);
    // The factor leaves room for a sharper frame, in which the same star may peak several times as high.
    m_foreign = std::fmax(m_foreign, static_cast<float>(8 * sizes_of_excesses(m_reference_roughness)[3]) /
                                         m_reference_roughness);
  }
  extract(exec, reference, result, grey);
  m_has_gaps = statistics(exec, result).total.nan_count > 0;
}

template <class Exec>
void FeatureExtractor<Exec>::make_grey(const Exec& exec, const Region& frames, const Frames& grey) const {
  run_window(
      exec, find_shifts_name, region_of(grey),
      MakeGrey<RegistrationTuning<Exec>>{DeviceImage(frames), Indexed<const std::uint8_t>(region_of(m_gaps)),
                                         frames.extents[channel_axis], m_zero, m_scale});
}

template <class Exec>
double FeatureExtractor<Exec>::high_pass_sigma() const {
  return m_has_gaps ? 2 : 0;
}

template <class Exec>
void FeatureExtractor<Exec>::extract(const Exec& exec, const Region& frames, const Frames& features,
                                     const Frames& spare) const {
  using Tuning = RegistrationTuning<Exec>;
  constexpr int threads = Tuning::level_threads;
  make_grey(exec, frames, spare);
  launch_teams<threads, 1>(
      exec, {find_shifts_name, "levels"}, spare.frames(), threads * sizeof(SampleLevels::Sums),
      SampleLevels{grey_frames(spare), m_reference_roughness, m_least_roughness, m_levels.data()});
  run_window(exec, find_shifts_name, region_of(features),
             Compress<Tuning>{grey_frames(spare), m_levels.data(), m_highest, m_foreign});
  if (!m_has_gaps) return;
  // Any value that filled a gap would leave edges that stay in place in every frame. So a high-pass first
  // brings the frame to about 0, and then 0 fills the gap without an edge. The blur spreads NaN, which also
  // drops the pixels near a gap, whose background is not known.
  run_filter(exec, find_shifts_name, region_of(features), region_of(spare),
             as_filter(GaussianOptions{high_pass_sigma()}));
  run_arithmetic(exec, Arithmetic::subtract, region_of(features), region_of(spare), region_of(features));
}

#define KOPIX_INSTANTIATE(Exec) template class FeatureExtractor<Exec>;
KOPIX_FOR_EACH_SPACE(KOPIX_INSTANTIATE)
#undef KOPIX_INSTANTIATE

}  // namespace kopix::detail
