#include "ops/fourier/finite_frames.hpp"

#include <algorithm>
#include <array>
#include <cstdint>

#include <kopix/convert.hpp>
#include <kopix/copy.hpp>
#include <kopix/detail/map/map.hpp>
#include <kopix/detail/storage.hpp>
#include <kopix/detail/window/device_image.hpp>

#include "backend/dispatch.hpp"
#include "engine/reduce/reduce.hpp"

namespace kopix::detail {

struct FlagNonFinite : TakesBlocks {
  std::uint32_t* flag;

  template <class Working, int Length, int Count>
  KOPIX_INLINE Block<Working, Length, Count> operator()(const Block<Working, Length, Count>& values) const {
    bool are_finite = true;
    KOPIX_UNROLL
    for (int i = 0; i < Count; ++i) {
      KOPIX_UNROLL
      for (int j = 0; j < Length; ++j) are_finite &= Kokkos::isfinite(values[i][j]);
    }
    if (!are_finite && Kokkos::atomic_load(flag) == 0) Kokkos::atomic_store(flag, 1U);
    return values;
  }
};

struct FiniteSum {
  double sum = 0;
  double count = 0;
};

/// Each column of a plane is cut into a few segments, and a thread takes one. The order of the sums then
/// depends on the frame's size alone.
struct Segments {
  static constexpr std::int64_t most = 16;

  const std::uint32_t* flag;
  /// For each plane: the sum of all its segments, and then that of each.
  FiniteSum* sums;
  Shape shape;
  std::int64_t count;

  static std::int64_t count_for(const Shape& shape) { return std::min(divide_up(shape.rows, 32), most); }

  [[nodiscard]] KOPIX_INLINE FiniteSum* of_plane(std::int64_t plane) const {
    return sums + plane * (1 + count * shape.cols);
  }
  [[nodiscard]] KOPIX_INLINE FiniteSum* of_plane(const Indices& at) const {
    return of_plane(at[frame_axis] * shape.channels + at[channel_axis]);
  }

  /// Calls visit(indices) for each pixel of the segment whose number is the row of `at`.
  template <class Visit>
  KOPIX_INLINE void for_each_pixel(const Indices& at, const Visit& visit) const {
    for (std::int64_t row = at[row_axis]; row < shape.rows; row += count)
      visit(Indices{at[frame_axis], row, at[col_axis], at[channel_axis]});
  }
};

struct SumSegment {
  Segments segments;
  DeviceImage work;

  KOPIX_INLINE void operator()(const Indices& at) const {
    if (*segments.flag == 0) return;
    FiniteSum own;
    segments.for_each_pixel(at, [&](const Indices& pixel) KOPIX_INLINE_LAMBDA {
      const double value = work.load(pixel);
      if (Kokkos::isfinite(value)) own = {own.sum + value, own.count + 1};
    });
    segments.of_plane(at)[1 + at[row_axis] * segments.shape.cols + at[col_axis]] = own;
  }
};

struct SumPlane {
  Segments segments;

  template <class Team>
  KOPIX_INLINE void operator()(const Team& team) const {
    if (*segments.flag == 0) return;
    const auto add = [](const FiniteSum& a, const FiniteSum& b) {
      return FiniteSum{a.sum + b.sum, a.count + b.count};
    };
    FiniteSum* const sums = segments.of_plane(team.number());
    FiniteSum own;
    for (std::int64_t index = team.lane(); index < segments.count * segments.shape.cols;
         index += Team::threads)
      own = add(own, sums[1 + index]);
    own = merged_over(team, {Team::threads}, own, add);
    if (team.lane() == 0) *sums = own;
  }
};

/// Where the source is not finite, the work gets the mean, or the source's value back.
struct ReplaceNonFinite {
  Segments segments;
  DeviceImage source;
  DeviceImage work;
  bool restores;

  KOPIX_INLINE void operator()(const Indices& at) const {
    if (*segments.flag == 0) return;
    const FiniteSum plane = *segments.of_plane(at);
    if (plane.count == static_cast<double>(segments.shape.rows * segments.shape.cols)) return;
    const double mean = plane.sum / larger(plane.count, 1.0);
    segments.for_each_pixel(at, [&](const Indices& pixel) KOPIX_INLINE_LAMBDA {
      const double value = source.load(pixel);
      if (!Kokkos::isfinite(value)) work.store(pixel, restores ? value : mean);
    });
  }
};

namespace {

/// The flag takes the room of the first sum.
Segments segments_in(std::byte* workspace, const Shape& shape) {
  return {reinterpret_cast<const std::uint32_t*>(workspace), reinterpret_cast<FiniteSum*>(workspace) + 1,
          shape, Segments::count_for(shape)};
}

}  // namespace

template <class Exec>
std::size_t FiniteFrames<Exec>::workspace_bytes(const Shape& shape) {
  const std::int64_t of_plane = 1 + Segments::count_for(shape) * shape.cols;
  return static_cast<std::size_t>(1 + shape.frames * shape.channels * of_plane) * sizeof(FiniteSum);
}

template <class Exec>
FiniteFrames<Exec>::FiniteFrames(std::string_view operation, const Shape& shape)
    : m_workspace(
          allocate_bytes<typename Exec::memory_space>(operation, "kopix::means", workspace_bytes(shape))) {}

template <class Exec>
void FiniteFrames<Exec>::load(const Exec& exec, std::string_view operation, const Region& source,
                              const Region& work) const {
  if (is_integer(source.type)) return run_convert(exec, operation, source, work, {});
  constexpr int threads = is_gpu<Exec> ? 256 : 1;
  const Shape shape = work.shape();
  const Segments segments = segments_in(m_workspace.data(), shape);
  run_fill(exec, make_dense_region(m_workspace.data(), ElementType::u32, {1, 1, 1}), 0, operation);
  const Walk walk = make_walk(std::array{work, source});
  const FlagNonFinite flagging{{}, reinterpret_cast<std::uint32_t*>(m_workspace.data())};
  if (work.type == ElementType::f32) {
    run_map<Signature<Exactly<float>, Exactly<float>>>(exec, operation, walk, flagging);
  } else {
    run_map<Signature<Exactly<double>, Access<double, double, float>>>(exec, operation, walk, flagging);
  }
  const Region grid = work.sliced(row_axis, 0, segments.count);
  for_each_position(exec, operation, grid, {}, SumSegment{segments, DeviceImage(work)});
  launch_teams<threads, 1>(exec, {operation, "means"}, shape.frames * shape.channels,
                           threads * sizeof(FiniteSum), SumPlane{segments});
  for_each_position(exec, operation, grid, {},
                    ReplaceNonFinite{segments, DeviceImage(work), DeviceImage(work), false});
}

template <class Exec>
void FiniteFrames<Exec>::restore(const Exec& exec, std::string_view operation, const Region& source,
                                 const Region& work) const {
  if (is_integer(source.type)) return;
  const Segments segments = segments_in(m_workspace.data(), work.shape());
  for_each_position(exec, operation, work.sliced(row_axis, 0, segments.count), {},
                    ReplaceNonFinite{segments, DeviceImage(source), DeviceImage(work), true});
}

#define KOPIX_INSTANTIATE(Exec) template class FiniteFrames<Exec>;
KOPIX_FOR_EACH_SPACE(KOPIX_INSTANTIATE)
#undef KOPIX_INSTANTIATE

}  // namespace kopix::detail
