#include <type_traits>

#include "backend/dispatch.hpp"
#include "engine/packs/pack_kernel.hpp"
#include "engine/selection.hpp"
#include "ops/rank/median_task.hpp"

namespace kopix::detail {

/// The 3 x 3 median of 1- or 2-byte elements. Two neighbours share a register, much as they lie in memory, so
/// each load and each comparison serves both.
template <class T, int Step>
struct PackMedian {
  static constexpr PackTuning tuning = pack_median_tuning;
  static constexpr int across = 3;
  static constexpr int down = 3;
  static constexpr int step = Step;
  static constexpr int pairs = tuning.pack / 2;
  using Value = T;
  using Pair = HalfWords<std::is_signed_v<T>>;

  struct State {
    /// The last three rows of each pair's window, sorted.
    Pair lines[pairs][down][across];
    Pair medians[tuning.rows][pairs];
    Pair centres[tuning.rows][pairs];
  };

  Despeckling despeckling;

  template <class Row>
  KOPIX_INLINE void add(const Row& pixels, int row, State& state) const {
    KOPIX_UNROLL
    for (int j = 0; j < pairs; ++j) {
      auto& lines = state.lines[j];
      KOPIX_UNROLL
      for (int k = 0; k < across; ++k) {
        lines[0][k] = lines[1][k];
        lines[1][k] = lines[2][k];
        lines[2][k] = Pair(pixels[2 * j + k * Step], pixels[2 * j + k * Step + 1]);
      }
      const Pair centre = lines[2][1];
      Network<across>::sort(lines[2]);
      const Pair median = median_of_sorted_rows<across>(lines);
      // An index that is known only at run time would move the state out of a GPU's registers.
      KOPIX_UNROLL_ON_DEVICE
      for (int i = 0; i < tuning.rows; ++i) {
        if (row == i + 1) state.centres[i][j] = centre;
        if (row == i + 2) state.medians[i][j] = median;
      }
    }
  }

  template <class Store>
  KOPIX_INLINE void finish(State& state, const Store& store) const {
    if (despeckling.enabled) {
      KOPIX_UNROLL_ON_DEVICE
      for (int i = 0; i < tuning.rows; ++i) {
        KOPIX_UNROLL
        for (int j = 0; j < pairs; ++j) {
          const auto chosen = [&](int which) KOPIX_INLINE_LAMBDA {
            const T centre = half_of(state.centres[i][j], which);
            const T median = half_of(state.medians[i][j], which);
            return despeckling.keeps(centre, median) ? centre : median;
          };
          state.medians[i][j] = Pair(chosen(0), chosen(1));
        }
      }
    }
    Block<T, tuning.pack, tuning.rows> results;
    KOPIX_UNROLL_ON_DEVICE
    for (int i = 0; i < tuning.rows; ++i) {
      KOPIX_UNROLL
      for (int j = 0; j < tuning.pack; ++j) results[i][j] = half_of(state.medians[i][j / 2], j % 2);
    }
    store(results);
  }

  KOPIX_INLINE static T half_of(const Pair& pair, int which) {
    return static_cast<T>(pair.bits >> 16 * which);
  }
};

template <class Exec>
bool try_median_packs(const Exec& exec, const MedianTask& task) {
  if (task.window != WindowSize{3, 3} || size_of(task.source.type) > 2 ||
      working_type(task.destination.type) != ElementType::f32) {
    return false;
  }
  const WindowSpec window{.operation = task.operation,
                          .source = task.source,
                          .destination = task.destination,
                          .size = {1, 3, 3, 1},
                          .first = {0, task.origin.row - 1, task.origin.col - 1, 0},
                          .border = task.border,
                          .border_value = task.border_value};
  return try_packs(exec, window, SmallTypes{}, [&](auto zero, auto step) {
    return PackMedian<decltype(zero), decltype(step)::value>{task.despeckling};
  });
}

#define KOPIX_INSTANTIATE(Exec) template bool try_median_packs(const Exec&, const MedianTask&);
KOPIX_FOR_EACH_SPACE(KOPIX_INSTANTIATE)
#undef KOPIX_INSTANTIATE

}  // namespace kopix::detail
