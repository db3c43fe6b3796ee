#include <algorithm>
#include <cmath>
#include <cstdint>
#include <type_traits>

#include <kopix/detail/stencil/correlate.hpp>

#include "backend/dispatch.hpp"
#include "engine/packs/pack_kernel.hpp"
#include "ops/filter/direct_filter.hpp"

// Short separable filters of u8 and u16. The stencil engine would spend more instructions on moving these
// through scratch than on their sums.

namespace kopix::detail {

/// Adds in the stencil engine's order, so that both give the same results. Fewer taps are padded with zeros.
///
/// With `Subnormal`, it converts no pixel. The bits of an integer up to 2^24, read as a float, are that
/// integer times 2^-149, and a GPU multiplies such subnormal numbers at full speed. Scaled taps bring the
/// sums back among the normal numbers, where they round as the true ones do.
template <int Across, int Down, int Step, bool Subnormal>
class SeparableSums {
  static constexpr float tap_scale = Subnormal ? 0x1p100F : 1;
  /// What makes the true sums of those that the scaled taps give.
  static constexpr float sum_scale = Subnormal ? 0x1p49F : 1;

 public:
  static constexpr PackTuning tuning = separable_tuning(Across, Down);
  static constexpr int across = Across;
  static constexpr int down = Down;
  static constexpr int step = Step;
  using Value = std::conditional_t<Subnormal, std::uint32_t, float>;
  using State = Block<float, tuning.pack, tuning.rows>;

  SeparableSums(const FilterSpec& spec, const Rescaling& rescaling)
      : m_divide(spec, spec.results_fit),
        m_rescale(rescaling),
        m_scaled_reciprocal(sum_scale / static_cast<float>(spec.divisor)) {
    const auto take = [](const AxisFilter& filter, float* middle, float scale) {
      std::ranges::transform(filter.taps, middle - filter.count() / 2,
                             [=](double tap) { return to_accumulator<float>(tap) * scale; });
    };
    take(spec.horizontal, m_horizontal + Across / 2, tap_scale);
    take(spec.vertical, m_vertical + Down / 2, Across == 1 ? tap_scale : 1);
  }

  template <class Row>
  KOPIX_INLINE void add(const Row& pixels, int row, State& sums) const {
    const auto pixel = [&](int j) KOPIX_INLINE_LAMBDA { return same_bits<float>(pixels[j]); };
    Pack<float, tuning.pack> line;
    KOPIX_VECTORISE
    for (int j = 0; j < tuning.pack; ++j) line[j] = Across == 1 ? pixel(j) : pixel(j) * m_horizontal[0];
    KOPIX_UNROLL
    for (int k = 1; k < Across; ++k) {
      KOPIX_VECTORISE
      for (int j = 0; j < tuning.pack; ++j)
        line[j] = multiply_add(pixel(j + k * Step), m_horizontal[k], line[j]);
    }
    KOPIX_UNROLL_ON_DEVICE
    for (int i = 0; i < tuning.rows; ++i) {
      if (row < i || row - i >= Down) continue;
      KOPIX_VECTORISE
      for (int j = 0; j < tuning.pack; ++j)
        sums[i][j] = Down == 1 ? line[j] : multiply_add(line[j], m_vertical[row - i], sums[i][j]);
    }
  }

  template <class Store>
  KOPIX_INLINE void finish(const State& sums, const Store& store) const {
    if (m_divide.rounds_by_magic_add())
      return store(integers_from_magic_add(scaled(sums, m_scaled_reciprocal, rounding_bias<float>)));
    store(m_rescale(m_divide(scaled(sums, sum_scale, -0.0F)), nullptr));
  }

 private:
  KOPIX_INLINE static State scaled(State sums, float factor, float offset) {
    KOPIX_UNROLL
    for (int i = 0; i < tuning.rows; ++i) {
      KOPIX_VECTORISE
      for (int j = 0; j < tuning.pack; ++j) sums[i][j] = multiply_add(sums[i][j], factor, offset);
    }
    return sums;
  }

  float m_horizontal[Across] = {};
  float m_vertical[Down] = {};
  Divide<float> m_divide;
  Rescale<float> m_rescale;
  float m_scaled_reciprocal;
};

namespace {

template <class Exec>
constexpr bool reads_subnormals = is_gpu<Exec> && gpu_reads_subnormals;

/// A size of 1 stands for an axis that is not filtered. With under three fifths of the size, the padding
/// would cost more than the stencil engine's scratch.
bool fits(const AxisFilter& filter, int size) {
  return size == 1 ? filter.is_identity() : filter.count() <= size && filter.count() >= size * 3 / 5;
}

/// Whether no scaled sum can overflow or lose a bit, and the border's value can stand among the pixels. The
/// sums are then finite too, as a padding of zeros needs.
bool numbers_can_be_scaled(const FilterSpec& spec) {
  constexpr double limit = 0x1p24;
  const auto is_moderate = [](double tap) {
    return tap == 0 || (std::abs(tap) >= 1 / limit && std::abs(tap) <= limit);
  };
  const double border = spec.border_value;
  return std::ranges::all_of(spec.horizontal.taps, is_moderate) &&
         std::ranges::all_of(spec.vertical.taps, is_moderate) && border >= 0 && border <= limit &&
         border == std::floor(border);
}

template <int Across, int Down, class Exec>
bool try_taps(const Exec& exec, std::string_view operation, const FilterSpec& spec,
              const Rescaling& rescaling) {
  if (!fits(spec.horizontal, Across) || !fits(spec.vertical, Down)) return false;
  const auto start = [](const AxisFilter& filter, int size) {
    return filter.first + filter.count() / 2 - size / 2;
  };
  const WindowSpec window{.operation = operation,
                          .source = spec.sources[0],
                          .destination = spec.destination,
                          .size = {1, Down, Across, 1},
                          .first = {0, start(spec.vertical, Down), start(spec.horizontal, Across), 0},
                          .border = spec.border,
                          .border_value = spec.border_value};
  // With taps on both axes, the stencil engine is as fast for u16.
  using Types =
      std::conditional_t<Across == Down, TypeList<std::uint8_t>, TypeList<std::uint8_t, std::uint16_t>>;
  if (Across == Down && window.source.type != ElementType::u8) return false;
  return try_packs(exec, window, Types{}, [&](auto /*zero*/, auto step) {
    return SeparableSums<Across, Down, Across == 1 ? 1 : decltype(step)::value, reads_subnormals<Exec>>(
        spec, rescaling);
  });
}

}  // namespace

template <class Exec>
bool try_packed_filter(const Exec& exec, std::string_view operation, const FilterSpec& unordered,
                       const Rescaling& rescaling) {
  const ElementType type = unordered.sources[0].type;
  if (unordered.accumulator != Accumulator::f32 || (type != ElementType::u8 && type != ElementType::u16))
    return false;
  const FilterSpec spec = in_memory_order(unordered);
  return numbers_can_be_scaled(spec) && (try_taps<5, 5>(exec, operation, spec, rescaling) ||
                                         try_taps<17, 1>(exec, operation, spec, rescaling) ||
                                         try_taps<1, 17>(exec, operation, spec, rescaling));
}

#define KOPIX_INSTANTIATE(Exec) \
  template bool try_packed_filter(const Exec&, std::string_view, const FilterSpec&, const Rescaling&);
KOPIX_FOR_EACH_SPACE(KOPIX_INSTANTIATE)
#undef KOPIX_INSTANTIATE

}  // namespace kopix::detail
