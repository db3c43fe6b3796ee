#include <kopix/statistics.hpp>

#include <algorithm>

#include <kopix/detail/storage.hpp>
#include <kopix/engine/reduce_moments.hpp>

#include "dispatch.hpp"

namespace kopix {
namespace detail {

struct MergeStatistics {
  template <class Where>
  KOPIX_INLINE BasicStatistics<Where> operator()(const BasicStatistics<Where>& a,
                                                 const BasicStatistics<Where>& b) const {
    return merged(a, b);
  }
};

template <class T, int Threads>
struct PartsKernel {
  Sweep<T, Threads> sweep;
  Usable<T> usable;
  FastDivisor parts_per_frame;
  PartStatistics* parts;

  template <class Team>
  KOPIX_INLINE void operator()(const Team& team) const {
    const Division number = parts_per_frame.divide(team.number());
    Moments<T> moments;
    sweep.run(number.quotient, number.remainder, team.lane(),
              [&](const auto& batch) KOPIX_INLINE_LAMBDA { moments.add(batch, usable); });
    const PartStatistics part = merged_over(team, Threads, 1, moments.result(), MergeStatistics{});
    if (team.lane() == 0) parts[team.number()] = part;
  }
};

template <class Team, class Part>
KOPIX_INLINE Part all_merged(const Team& team, const Part* parts, int count) {
  Part own;
  for (int index = team.lane(); index < count; index += Team::threads) own = merged(own, parts[index]);
  // Only the first lane's result is used, and the lanes past `count` have nothing to add to it.
  int lanes = Team::threads;
  while (lanes > 1 && lanes / 2 >= count) lanes /= 2;
  return merged_over(team, lanes, 1, own, MergeStatistics{});
}

struct FramesKernel {
  const PartStatistics* parts;
  int parts_per_frame;
  std::int64_t cols;
  std::int64_t channels;
  Statistics* frames;

  template <class Team>
  KOPIX_INLINE void operator()(const Team& team) const {
    const PartStatistics all = all_merged(team, parts + team.number() * parts_per_frame, parts_per_frame);
    const auto position = [&](std::int64_t index) {
      return Position{team.number(), index / channels / cols, index / channels % cols, index % channels};
    };
    if (team.lane() > 0) return;
    frames[team.number()] = {
        all.count, all.nan_count,     all.min,  all.max,     position(all.min_at), position(all.max_at),
        all.sum,   all.sum_remainder, all.mean, all.variance};
  }
};

struct TotalKernel {
  const Statistics* frames;
  int count;
  Statistics* total;

  template <class Team>
  KOPIX_INLINE void operator()(const Team& team) const {
    const Statistics all = all_merged(team, frames, count);
    if (team.lane() == 0) *total = all;
  }
};

namespace {

/// It depends on the frame's size alone, so a frame's result is the same in any stack.
std::int64_t parts_per_frame(const Shape& shape) {
  constexpr std::int64_t part_elements = 1 << 16;
  constexpr std::int64_t most_parts = 1 << 14;
  return std::clamp<std::int64_t>(shape.rows * shape.cols * shape.channels / part_elements, 1, most_parts);
}

}  // namespace

template <class Exec>
void run_statistics(const Exec& exec, std::string_view operation, const Sample& sample,
                    std::span<Statistics> frames, std::span<Statistics> total,
                    const StatisticsPlan<Exec>& plan, bool finite_only) {
  const Shape shape = sample.source.shape();
  const Shape& planned = plan.m_shape;
  if (shape.frames > planned.frames ||
      shape != Shape{shape.frames, planned.rows, planned.cols, planned.channels}) {
    fail(operation, "source is ", shape, ", but the plan needs ", planned, ", or fewer frames");
  }
  if (std::ssize(frames) != shape.frames) {
    fail(operation, "source has ", shape.frames, " frames, but the results' View has room for ",
         frames.size());
  }
  constexpr int threads = reducing_threads<Exec>;
  auto* const parts = reinterpret_cast<PartStatistics*>(plan.m_workspace.data());
  const std::int64_t each = parts_per_frame(shape);
  with_type(sample.source.type, [&](auto zero) {
    using T = decltype(zero);
    const SweepPlan sweep =
        plan_sweep(operation, checked(operation, sample), Grouping::by_frame, Sweep<T, threads>::strip);
    launch_teams<threads, teams_that_fit(8, threads, threads * sizeof(PartStatistics))>(
        exec, {operation, sweep.path()}, shape.frames * each, threads * sizeof(PartStatistics),
        PartsKernel<T, threads>{{sweep, each}, Usable<T>(finite_only), FastDivisor(each), parts});
  });
  launch_teams<threads, 1>(exec, {operation, "frames"}, shape.frames, threads * sizeof(PartStatistics),
                           FramesKernel{parts, static_cast<int>(each), std::max<std::int64_t>(shape.cols, 1),
                                        std::max<std::int64_t>(shape.channels, 1), frames.data()});
  if (total.empty()) return;
  launch_teams<threads, 1>(exec, {operation, "total"}, 1, threads * sizeof(Statistics),
                           TotalKernel{frames.data(), static_cast<int>(shape.frames), total.data()});
}

template <class Exec>
StackStatistics statistics_on_host(const Exec& exec, const Sample& sample) {
  using Memory = typename Exec::memory_space;
  const StatisticsPlan<Exec> plan(exec, sample.source.shape());
  const auto frames = static_cast<std::size_t>(sample.source.extents[frame_axis]);
  const auto bytes =
      allocate_bytes<Memory>("statistics", "kopix::statistics", (frames + 1) * sizeof(Statistics));
  const std::span results(reinterpret_cast<Statistics*>(bytes.data()), frames + 1);
  run_statistics(exec, "statistics", sample, results.first(frames), results.last(1), plan);
  std::vector<Statistics> values =
      values_on_host(exec, Kokkos::View<Statistics*, Memory>(results.data(), results.size()));
  const Statistics total = values.back();
  values.pop_back();
  return {std::move(values), total};
}

}  // namespace detail

template <class Exec>
std::size_t StatisticsPlan<Exec>::workspace_bytes(const Shape& source_shape) {
  detail::check_shape("StatisticsPlan", source_shape);
  const std::int64_t each = detail::parts_per_frame(source_shape);
  if (source_shape.frames > detail::max_work_items / each) {
    detail::fail("StatisticsPlan", "a source of ", source_shape,
                 " is too large for one call; take it in parts");
  }
  return static_cast<std::size_t>(source_shape.frames * each) * sizeof(detail::PartStatistics);
}

template <class Exec>
StatisticsPlan<Exec>::StatisticsPlan(const Exec& /*exec*/, const Shape& source_shape)
    : m_shape(source_shape),
      m_workspace(detail::allocate_bytes<typename Exec::memory_space>(
          "StatisticsPlan", "kopix::StatisticsPlan", workspace_bytes(source_shape))) {}

#define KOPIX_INSTANTIATE(Exec)                                                              \
  template class StatisticsPlan<Exec>;                                                       \
  template StackStatistics detail::statistics_on_host(const Exec&, const detail::Sample&);   \
  template void detail::run_statistics(const Exec&, std::string_view, const detail::Sample&, \
                                       std::span<Statistics>, std::span<Statistics>,         \
                                       const StatisticsPlan<Exec>&, bool);
KOPIX_FOR_EACH_SPACE(KOPIX_INSTANTIATE)

}  // namespace kopix
