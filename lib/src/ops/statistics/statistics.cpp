#include <kopix/statistics.hpp>

#include <algorithm>
#include <array>
#include <cstdlib>

#include <kopix/detail/plan/checks.hpp>
#include <kopix/detail/storage.hpp>

#include "backend/dispatch.hpp"
#include "ops/statistics/reduce_moments.hpp"

namespace kopix {
namespace detail {

/// How a stack is cut into parts, and which lanes share a part.
struct Partition {
  std::int64_t parts_per_frame;
  Sharing sharing;
  /// A piece is one part of one frame. If this is set, neighbouring pieces are the same part of neighbouring
  /// frames, and otherwise neighbouring parts of one frame.
  bool across_frames;
};

template <class T, class Exec>
struct PartsKernel {
  Sweep<T, Exec> sweep;
  Usable<T> usable;
  Partition partition;
  FastDivisor fastest;
  int pieces;
  PartStatistics* parts;

  template <class Team>
  KOPIX_INLINE void operator()(const Team& team) const {
    const Sharing::Assignment assigned = partition.sharing.assignment_in(team);
    const Division number = fastest.divide(assigned.piece);
    const int frame = partition.across_frames ? number.remainder : number.quotient;
    const int part = partition.across_frames ? number.quotient : number.remainder;
    Moments<T> moments;
    if (assigned.piece < pieces) {
      sweep.run(frame, part, assigned.sharer,
                [&](const auto& batch) KOPIX_INLINE_LAMBDA { moments.add(batch, usable); });
    }
    const PartStatistics result = moments.of_all_lanes(team, partition.sharing);
    if (assigned.piece < pieces && assigned.sharer == 0)
      parts[frame * partition.parts_per_frame + part] = result;
  }
};

/// In scratch, values whose size is a power of two would all lie in the same banks.
template <class Part>
struct Padded {
  Part part;
  std::int64_t padding[sizeof(Part) / sizeof(std::int64_t) % 2 + 1] = {};
};

/// Merges `count` parts in groups of `length`, and calls store(number, merged) for each group.
template <class Part, class Store>
struct MergeKernel {
  const Part* parts;
  std::int64_t count;
  std::int64_t length;
  std::int64_t groups;
  Sharing sharing;
  Store store;

  template <class Team>
  KOPIX_INLINE void operator()(const Team& team) const {
    const Sharing::Assignment assigned = sharing.assignment_in(team);
    const std::int64_t end = smaller((assigned.piece + 1) * length, count);
    Part own;
    for (std::int64_t index = assigned.piece * length + assigned.sharer; index < end; index += sharing.count)
      own = merged(own, parts[index]);
    own = merged_over(team, sharing, Padded<Part>{own},
                      [](const Padded<Part>& a, const Padded<Part>& b)
                          KOPIX_INLINE_LAMBDA { return Padded<Part>{merged(a.part, b.part)}; })
              .part;
    if (assigned.piece < groups && assigned.sharer == 0) store(assigned.piece, own);
  }
};

struct StoreFrame {
  Statistics* frames;
  std::int64_t cols;
  std::int64_t channels;

  KOPIX_INLINE void operator()(int frame, const PartStatistics& all) const {
    const auto position = [&](std::int64_t index) {
      return Position{frame, index / channels / cols, index / channels % cols, index % channels};
    };
    frames[frame] = {
        all.count, all.nan_count,     all.min,  all.max,     position(all.min_at), position(all.max_at),
        all.sum,   all.sum_remainder, all.mean, all.variance};
  }
};

struct StoreTotal {
  Statistics* totals;

  KOPIX_INLINE void operator()(int number, const Statistics& all) const { totals[number] = all; }
};

namespace {

constexpr std::int64_t most_parts = 1 << 14;

std::int64_t frame_elements(const Shape& shape) {
  return shape.rows * shape.cols * shape.channels;
}

/// This depends on the frame's size alone, so that a frame gives the same bits in any stack.
std::int64_t parts_per_frame(const Shape& shape) {
  return std::clamp<std::int64_t>(frame_elements(shape) >> 16, 1, most_parts);
}

/// How many parts the workspace has room for. Where frames interleave in memory, few lanes share a part, so
/// it takes more parts to fill a GPU.
std::int64_t room_for_parts(const Shape& shape) {
  constexpr std::int64_t enough = 1 << 15;
  const std::int64_t finest = std::min(frame_elements(shape) >> 11, most_parts);
  return std::max(shape.frames * parts_per_frame(shape), std::min(shape.frames * finest, enough));
}

Partition partition_of(const Region& source, const SweepTuning& tuning) {
  const int threads = tuning.threads;
  constexpr std::int64_t least_per_lane = 128;
  const Shape shape = source.shape();
  const std::int64_t wanted = frame_elements(shape) / least_per_lane;
  const bool interleaved = tuning.lanes_cross_frames && shape.frames > 1 &&
                           std::ranges::all_of(std::array{row_axis, col_axis, channel_axis}, [&](int axis) {
                             return source.extents[axis] == 1 ||
                                    std::abs(source.strides[frame_axis]) < std::abs(source.strides[axis]);
                           });
  if (!interleaved) return {parts_per_frame(shape), {lanes_up_to(wanted, threads)}, false};
  const int lanes = lanes_up_to(wanted, threads / lanes_up_to(shape.frames, tuning.chunk_lanes));
  return {room_for_parts(shape) / shape.frames, {lanes, threads / lanes}, true};
}

template <class Exec, class Part, class Store>
void merge_groups(const Exec& exec, const Label& label, std::span<const Part> parts, std::int64_t groups,
                  const Store& store) {
  constexpr int threads = reduce_tuning<Exec>.sweep.threads;
  if (groups == 0) return;
  const std::int64_t length = divide_up(std::ssize(parts), groups);
  const Sharing sharing{lanes_up_to(length, threads)};
  launch_teams<threads, 1>(
      exec, label, sharing.teams_for(groups, threads), threads * sizeof(Padded<Part>),
      MergeKernel<Part, Store>{parts.data(), std::ssize(parts), length, groups, sharing, store});
}

/// `spare` has room for a Statistics for every other frame.
template <class Exec>
void merge_frames(const Exec& exec, std::string_view operation, std::span<const Statistics> frames,
                  Statistics* spare, Statistics* total) {
  constexpr std::size_t for_one_team = 1024;
  if (frames.size() > for_one_team) {
    const std::span subtotals(spare, frames.size() / for_one_team + 1);
    merge_groups(exec, {operation, "subtotals"}, frames, std::ssize(subtotals), StoreTotal{spare});
    frames = subtotals;
  }
  merge_groups(exec, {operation, "total"}, frames, 1, StoreTotal{total});
}

}  // namespace

template <class Exec>
void run_statistics(const Exec& exec, std::string_view operation, const Sample& sample,
                    std::span<Statistics> frames, std::span<Statistics> total,
                    const StatisticsPlan<Exec>& plan, bool finite_only) {
  const Shape shape = sample.source.shape();
  check_fits_plan(operation, "source", shape, plan.m_shape);
  if (std::ssize(frames) != shape.frames) {
    fail(operation, "source has ", shape.frames, " frames, but the results' View has room for ",
         frames.size());
  }
  constexpr int threads = reduce_tuning<Exec>.sweep.threads;
  auto* const parts = reinterpret_cast<PartStatistics*>(plan.m_workspace.data());
  const Partition partition = partition_of(sample.source, reduce_tuning<Exec>.sweep);
  const std::int64_t each = partition.parts_per_frame;
  const std::int64_t pieces = shape.frames * each;
  with_type(sample.source.type, [&](auto zero) {
    using T = decltype(zero);
    ChunkShape chunk = Sweep<T, Exec>::chunk;
    chunk.max_lanes = std::min(chunk.max_lanes, partition.sharing.count);
    const SweepPlan sweep = plan_sweep(operation, checked(operation, sample), Grouping::by_frame, chunk);
    launch_teams<threads, teams_that_fit(reduce_tuning<Exec>.sweep.teams_per_processor, threads,
                                         threads * sizeof(PartStatistics))>(
        exec, {operation, sweep.path()}, partition.sharing.teams_for(pieces, threads),
        threads * sizeof(PartStatistics),
        PartsKernel<T, Exec>{{sweep, each, partition.sharing.count},
                             Usable<T>(finite_only),
                             partition,
                             FastDivisor(partition.across_frames ? shape.frames : each),
                             static_cast<int>(pieces),
                             parts});
  });
  merge_groups(exec, {operation, "frames"}, std::span<const PartStatistics>(parts, pieces), shape.frames,
               StoreFrame{frames.data(), std::max<std::int64_t>(shape.cols, 1),
                          std::max<std::int64_t>(shape.channels, 1)});
  if (!total.empty())
    merge_frames(exec, operation, frames, reinterpret_cast<Statistics*>(parts), total.data());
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
  return static_cast<std::size_t>(detail::room_for_parts(source_shape)) * sizeof(detail::PartStatistics);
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
#undef KOPIX_INSTANTIATE

}  // namespace kopix
