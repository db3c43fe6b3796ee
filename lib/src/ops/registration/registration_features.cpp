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
#include "engine/window/selection.hpp"
#include "engine/window/strips.hpp"
#include "ops/registration/registration_gaps.hpp"

namespace kopix::detail {

inline constexpr auto no_value = static_cast<float>(not_a_number);

/// The sum of the channels, or NaN in a gap and where a value is a marker or is not finite.
struct MakeGrey {
  static constexpr int rows = 8;
  static constexpr int blocks = 4;

  DeviceImage source;
  Indexed<const std::uint8_t> gaps;
  DeviceImage destination;
  std::int64_t channels;
  double zero;
  double scale;

  KOPIX_INLINE void operator()(const Indices& at, int count) const {
    // Far inside the range of f32, even when it is squared.
    constexpr double largest = 1e15;
    const std::int64_t first = source.offset(at);
    double sums[rows] = {};
    KOPIX_NO_UNROLL
    for (std::int64_t channel = 0; channel < channels; ++channel) {
      const auto values =
          AnyTypeAs<double>::gather<1, rows>(source.operand, [&](int i, int) KOPIX_INLINE_LAMBDA {
            return first + channel * source.channel + smaller(i, count - 1) * source.row;
          });
      KOPIX_UNROLL
      for (int i = 0; i < rows; ++i)
        sums[i] += is_unsigned_marker(values[i][0]) ? not_a_number : (values[i][0] - zero) * scale;
    }
    Block<float, 1, rows> results;
    KOPIX_UNROLL
    for (int i = 0; i < rows; ++i) {
      const bool in_gap = gaps[{0, at[row_axis] + smaller(i, count - 1), at[col_axis], 0}] != 0;
      results[i][0] = in_gap || !(Kokkos::fabs(sums[i]) < largest) ? no_value : static_cast<float>(sums[i]);
    }
    store_strip<Exactly<float>>(destination, destination.offset(at), count, results);
  }
};

/// A grey pixel, and what lies round it.
struct Surroundings {
  /// The median of nine pixels that lie 4 apart, which no small or thin thing changes.
  float background;
  /// The pixel less the background.
  float excess;
  /// The same for the next pixel above, below, to the left and to the right, with the sign that makes the
  /// pixel's own positive.
  float neighbours[4];

  /// Light that came through optics spreads to the next pixels, and a defect does not: it is one pixel thin,
  /// or ends in a cliff.
  [[nodiscard]] KOPIX_INLINE bool is_defect(float roughness) const {
    // A star with a sigma of 0.4 pixels falls to a 23rd at the next pixel. A hot pixel leaks less to its
    // neighbours.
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

/// Reads grey frames, whose rows have no gaps and are short enough for an int.
struct GreyFrames {
  const float* data;
  std::int64_t frame_stride;
  std::int64_t row_stride;
  int rows;
  int cols;

  [[nodiscard]] KOPIX_INLINE Surroundings around(std::int64_t frame, int row, int col) const {
    constexpr int reach = 4;
    const float* const pixels = data + frame * frame_stride;
    const auto pixel = [&](int down, int along) KOPIX_INLINE_LAMBDA {
      return pixels[smaller(larger(row + down, 0), rows - 1) * row_stride +
                    smaller(larger(col + along, 0), cols - 1)];
    };
    const float next[] = {pixel(-1, 0), pixel(1, 0), pixel(0, -1), pixel(0, 1)};
    float centre = pixel(0, 0);
    // A lone NaN would otherwise count as a gap, and take its whole surroundings with it.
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
    Surroundings found{background, centre - background, {}};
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

/// The size of each excess, and NaN where it is 0.
struct StoreExcess {
  GreyFrames grey;
  Indexed<float> sizes;
  /// Unless this is 0, defects are NaN too.
  float roughness;

  KOPIX_INLINE void operator()(const Indices& at) const {
    const Surroundings found = grey.around(0, static_cast<int>(at[row_axis]), static_cast<int>(at[col_axis]));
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
    // Steps of these fractions of 2^32 cover a rectangle evenly, and fall in with no period of the picture.
    constexpr std::uint32_t down_step = 0xC13F'A9A9;
    constexpr std::uint32_t along_step = 0x91E1'0DA6;
    constexpr int enough_rough = 256;
    const auto count = static_cast<int>(smaller<std::int64_t>(samples, std::int64_t{grey.rows} * grey.cols));
    Sums sums;
    for (int sample = team.lane(); sample < count; sample += Team::threads) {
      const auto place = [&](std::uint32_t step, int length) {
        return static_cast<int>(std::uint64_t{sample * step} * length >> 32U);
      };
      const Surroundings found =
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
                             larger(roughness, least_roughness), sums.rough > 0};
  }
};

/// Limits what stands out of the background. Defects are cut down to a few times the noise. What is left
/// grows as a logarithm, so that no single bright thing outweighs all the others.
struct Compress {
  static constexpr int rows = 8;
  static constexpr int blocks = 3;

  GreyFrames grey;
  DeviceImage destination;
  const FrameLevels* levels;
  float highest;
  float foreign;

  [[nodiscard]] KOPIX_INLINE float limit_for(const Surroundings& found, float roughness) const {
    constexpr float defect = 10;
    const auto& next = found.neighbours;
    const float brightest =
        larger(larger(larger(next[0], next[1]), larger(next[2], next[3])), Kokkos::fabs(found.excess));
    // A cosmic ray may be as smooth as a star. If it outshines all of the reference, its flanks go with it.
    if (brightest > foreign * roughness) return 0;
    return roughness * (found.is_defect(roughness) ? defect : highest);
  }

  KOPIX_INLINE void operator()(const Indices& at, int count) const {
    // The logarithm sets in at this many times the roughness, which is about 0.55 sigma for normal noise.
    constexpr float linear = 40;
    const FrameLevels level = levels[at[frame_axis]];
    const float per_unit = 1 / (linear * level.roughness);
    Block<float, 1, rows> results;
    KOPIX_UNROLL_ON_DEVICE
    for (int i = 0; i < rows; ++i) {
      const Surroundings found =
          grey.around(at[frame_axis], static_cast<int>(at[row_axis]) + i, static_cast<int>(at[col_axis]));
      const float excess = Kokkos::copysign(
          smaller(Kokkos::fabs(found.excess), limit_for(found, level.roughness)), found.excess);
      results[i][0] = (found.background - level.mean) * per_unit + Kokkos::asinh(excess * per_unit);
    }
    store_strip<Exactly<float>>(destination, destination.offset(at), count, results);
  }
};

namespace {

constexpr std::string_view operation = "find_shifts";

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
  const std::vector<double> ranks =
      percentiles(exec, masked(pixels, m_gaps), {.percents = {0, 1, 50, 99, 100}, .finite_only = true});
  m_zero = std::isnan(ranks[2]) ? 0 : ranks[2];
  // A few stars on a constant background show only in the extremes.
  for (const double range : {ranks[4] - ranks[0], ranks[3] - ranks[1]}) {
    if (std::isnormal(range) && range > 1e-9 * (ranks[4] - ranks[0])) m_scale = 1 / range;
  }
  make_grey(exec, reference, grey);

  const auto sizes_of_excesses = [&](float roughness) {
    for_each_position(exec, operation, region_of(result), {},
                      StoreExcess{grey_frames(grey), Indexed<float>(region_of(result)), roughness});
    return percentiles(exec, result, {.percents = {50, 99, 99.9, 100}});
  };
  if (const std::vector<double> sizes = sizes_of_excesses(0); sizes[0] > 0) {
    // A picture without noise has differences down to the last bit, which say nothing of its features.
    m_least_roughness = static_cast<float>(std::max(sizes[1] / 300, 1e-7));
    m_reference_roughness = std::max(static_cast<float>(sizes[0]), m_least_roughness);
    m_highest = std::max(m_highest, static_cast<float>(2 * sizes[2]) / m_reference_roughness);
    // Better seeing alone may make a star several times as high.
    m_foreign = std::fmax(m_foreign, static_cast<float>(8 * sizes_of_excesses(m_reference_roughness)[3]) /
                                         m_reference_roughness);
  }
  extract(exec, reference, result, grey);
  m_has_gaps = statistics(exec, result).total.nan_count > 0;
}

template <class Exec>
void FeatureExtractor<Exec>::make_grey(const Exec& exec, const Region& frames, const Frames& grey) const {
  for_each_strip(exec, operation, region_of(grey),
                 MakeGrey{DeviceImage(frames), Indexed<const std::uint8_t>(region_of(m_gaps)),
                          DeviceImage(region_of(grey)), frames.extents[channel_axis], m_zero, m_scale});
}

template <class Exec>
double FeatureExtractor<Exec>::high_pass_sigma() const {
  return m_has_gaps ? 2 : 0;
}

template <class Exec>
void FeatureExtractor<Exec>::extract(const Exec& exec, const Region& frames, const Frames& features,
                                     const Frames& spare) const {
  constexpr int threads = is_gpu<Exec> ? 512 : 1;
  make_grey(exec, frames, spare);
  launch_teams<threads, 1>(
      exec, {operation, "levels"}, spare.frames(), threads * sizeof(SampleLevels::Sums),
      SampleLevels{grey_frames(spare), m_reference_roughness, m_least_roughness, m_levels.data()});
  for_each_strip(
      exec, operation, region_of(features),
      Compress{grey_frames(spare), DeviceImage(region_of(features)), m_levels.data(), m_highest, m_foreign});
  if (!m_has_gaps) return;
  // Whatever filled a gap would leave edges that never move. Without its broad background a frame is about 0,
  // so 0 fits there. The blur spreads NaN, which leaves out the pixels whose background is not known.
  run_filter(exec, operation, region_of(features), region_of(spare),
             as_filter(GaussianOptions{high_pass_sigma()}));
  run_arithmetic(exec, Arithmetic::subtract, region_of(features), region_of(spare), region_of(features));
}

#define KOPIX_INSTANTIATE(Exec) template class FeatureExtractor<Exec>;
KOPIX_FOR_EACH_SPACE(KOPIX_INSTANTIATE)

}  // namespace kopix::detail
