#include <algorithm>
#include <cmath>
#include <limits>
#include <type_traits>

#include <kopix/detail/stencil/correlate.hpp>

#include "backend/dispatch.hpp"
#include "engine/packs/pack_kernel.hpp"
#include "ops/filter/direct_filter.hpp"

// Short separable filters of u8 and u16. The stencil engine would spend more instructions on moving these
// through scratch than on their sums.

namespace kopix::detail {

/// Adds in the stencil engine's order, so that both give the same results. Fewer taps are padded with zeros.
template <int Across, int Down, int Step>
class SeparableSums {
 public:
  static constexpr PackTuning tuning = separable_tuning(Across, Down);
  static constexpr int across = Across;
  static constexpr int down = Down;
  static constexpr int step = Step;
  using Value = float;
  using State = Block<float, tuning.pack, tuning.rows>;

  SeparableSums(const FilterSpec& spec, const Rescaling& rescaling)
      : m_divide(spec, spec.results_fit), m_rescale(rescaling) {
    std::ranges::transform(spec.horizontal.taps, m_horizontal + Across / 2 - spec.horizontal.count() / 2,
                           to_accumulator<float>);
    std::ranges::transform(spec.vertical.taps, m_vertical + Down / 2 - spec.vertical.count() / 2,
                           to_accumulator<float>);
  }

  template <class Row>
  KOPIX_INLINE void add(const Row& pixels, int row, State& sums) const {
    Pack<float, tuning.pack> line;
    KOPIX_VECTORISE
    for (int j = 0; j < tuning.pack; ++j) line[j] = Across == 1 ? pixels[j] : pixels[j] * m_horizontal[0];
    KOPIX_UNROLL
    for (int k = 1; k < Across; ++k) {
      KOPIX_VECTORISE
      for (int j = 0; j < tuning.pack; ++j)
        line[j] = multiply_add(pixels[j + k * Step], m_horizontal[k], line[j]);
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
    const State quotients = m_divide(sums);
    if (m_divide.rounds_by_magic_add()) return store(integers_from_magic_add(quotients));
    store(m_rescale(quotients, nullptr));
  }

 private:
  float m_horizontal[Across] = {};
  float m_vertical[Down] = {};
  Divide<float> m_divide;
  Rescale<float> m_rescale;
};

namespace {

/// A size of 1 stands for an axis that is not filtered. With under three fifths of the size, the padding
/// would cost more than the stencil engine's scratch.
bool fits(const AxisFilter& filter, int size) {
  return size == 1 ? filter.is_identity() : filter.count() <= size && filter.count() >= size * 3 / 5;
}

/// A padding of zeros would turn an infinite sum into NaN.
bool row_sums_are_finite(const FilterSpec& spec) {
  double weight = 0;
  for (const double tap : spec.horizontal.taps) weight += std::abs(tap);
  return (std::abs(spec.border_value) + highest_of<std::uint16_t>)*weight <
         std::numeric_limits<float>::max() / 2;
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
    return SeparableSums<Across, Down, Across == 1 ? 1 : decltype(step)::value>(spec, rescaling);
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
  return row_sums_are_finite(spec) && (try_taps<5, 5>(exec, operation, spec, rescaling) ||
                                       try_taps<17, 1>(exec, operation, spec, rescaling) ||
                                       try_taps<1, 17>(exec, operation, spec, rescaling));
}

#define KOPIX_INSTANTIATE(Exec) \
  template bool try_packed_filter(const Exec&, std::string_view, const FilterSpec&, const Rescaling&);
KOPIX_FOR_EACH_SPACE(KOPIX_INSTANTIATE)
#undef KOPIX_INSTANTIATE

}  // namespace kopix::detail
