#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>

#include <kopix/detail/kernel/odometer.hpp>
#include <kopix/detail/kernel/pack.hpp>
#include <kopix/detail/plan/relayout_plan.hpp>

namespace kopix::detail {

/// Returns an offset in scratch with `Pad` unused bytes inserted after every 128. Threads that read elements
/// at a constant stride then mostly hit different banks of shared memory.
template <int Pad>
KOPIX_INLINE int padded(int place) {
  return place + (place >> 7) * Pad;
}

/// How many of a tile's indices from `start` on lie in the walk.
KOPIX_INLINE int clipped(const TileAxis& axis, std::int64_t start) {
  return static_cast<int>(smaller<std::int64_t>(axis.total - start, axis.extent));
}

/// Copies one source's part of a tile into scratch. Vectors may reach past the tile, but never past the view.
template <int Pad, int InFlight>
class TileLoader {
  enum Track : std::uint8_t { corner_track, along_track, first_track, second_track, tracks };

 public:
  TileLoader(const RelayoutPlan& plan, const StagedSource& source, const Region& region)
      : m_data(region.data),
        m_vectors(source.vectors_per_line),
        m_first_lines(source.across[0].extent),
        m_start(source.start),
        m_origin(source.origin),
        m_run_bytes(std::abs(source.unit_bytes) * source.along.extent),
        m_view_bytes(std::abs(source.unit_bytes) * source.along.total),
        m_first_view_begin(source.unit_bytes < 0 ? m_run_bytes - m_view_bytes : 0) {
    std::ranges::copy(source.across, m_across);
    std::ranges::copy(source.line_pitches, m_pitches);
    const auto bytes_along = [&](int axis) {
      return axis < 0 ? 0 : region.strides[axis] * size_of(region.type);
    };
    m_strides[0] = bytes_along(m_across[0].axis);
    m_strides[1] = bytes_along(m_across[1].axis);
    for (const int axis : plan.order) {
      m_odometer.add_axis(plan.counts[axis], [&](int track) -> std::int64_t {
        if (track == corner_track) return plan.steps[axis] * bytes_along(axis);
        if (track == along_track) return axis == source.along.axis ? plan.steps[axis] * source.unit_bytes : 0;
        return axis == m_across[track - first_track].axis ? plan.steps[axis] : 0;
      });
    }
  }

  /// Returns the offset in scratch of the tile's first element, before padding.
  template <class Team>
  KOPIX_INLINE int load(const Team& team, std::byte* scratch) const {
    const Tile tile = find(team.number());
    const int lines = m_across[0].extent * tile.counts[1];
    KOPIX_NO_UNROLL
    for (int first = team.lane(); first < lines * m_vectors.divisor(); first += InFlight * Team::threads) {
      copy_vectors<Team::threads>(tile, scratch, first);
    }
    if (tile.view_begin > -vector_bytes || tile.view_end < m_run_bytes + vector_bytes) {
      KOPIX_NO_UNROLL
      for (int end = team.lane(); end < 2 * lines; end += Team::threads) {
        copy_end(tile, scratch, end < lines ? end : end - lines,
                 end < lines ? tile.view_begin : tile.view_end - 1);
      }
    }
    return tile.place + m_origin;
  }

 private:
  struct Tile {
    /// The offsets of the first line's lowest byte, in the source and in scratch. For a tile at an edge, that
    /// byte may lie outside the view.
    std::int64_t corner;
    int place;
    /// The bytes of a line, counted from its lowest, that lie in the view.
    int view_begin;
    int view_end;
    int counts[2];
  };

  struct Line {
    std::int64_t offset;
    int place;
    bool exists;
  };

  [[nodiscard]] KOPIX_INLINE Tile find(int number) const {
    std::int64_t sums[tracks];
    m_odometer.read(number, sums);
    const std::int64_t corner = sums[corner_track] - m_origin;
    const std::int64_t view_begin = m_first_view_begin - sums[along_track];
    return {corner,
            m_start + static_cast<int>((reinterpret_cast<std::uintptr_t>(m_data) + corner) % vector_bytes),
            static_cast<int>(larger<std::int64_t>(view_begin, -vector_bytes)),
            static_cast<int>(smaller<std::int64_t>(view_begin + m_view_bytes, m_run_bytes + vector_bytes)),
            {clipped(m_across[0], sums[first_track]), clipped(m_across[1], sums[second_track])}};
  }

  [[nodiscard]] KOPIX_INLINE Line line_of(const Tile& tile, int number) const {
    const auto [second, first] = m_first_lines.divide(number);
    return {tile.corner + static_cast<unsigned>(first) * m_strides[0] +
                static_cast<unsigned>(second) * m_strides[1],
            tile.place + first * m_pitches[0] + second * m_pitches[1],
            first < tile.counts[0] && second < tile.counts[1]};
  }

  template <int Threads>
  KOPIX_INLINE void copy_vectors(const Tile& tile, std::byte* scratch, int first) const {
    constexpr int words = words_in<vector_bytes>;
    std::uint32_t loaded[InFlight][words];
    int places[InFlight];
    const int end = smaller(tile.view_end - vector_bytes + 1, m_run_bytes);
    KOPIX_UNROLL
    for (int k = 0; k < InFlight; ++k) {
      const auto [number, vector] = m_vectors.divide(first + k * Threads);
      const Line line = line_of(tile, number);
      const int from = vector * vector_bytes - (line.place & (vector_bytes - 1));
      const bool wanted = line.exists && from >= tile.view_begin && from < end;
      load_vector_if(wanted, m_data, line.offset + from, loaded[k]);
      places[k] = wanted ? line.place + from : -1;
    }
    KOPIX_UNROLL
    for (int k = 0; k < InFlight; ++k) {
      if (places[k] < 0) continue;
      *reinterpret_cast<MemoryWords<std::uint32_t, words, Pad>*>(scratch + padded<Pad>(places[k])) = {
          {loaded[k][0], loaded[k][1], loaded[k][2], loaded[k][3]}};
    }
  }

  /// Copies the vector that holds byte `inside` of a line, if the view ends within that vector. It loads
  /// single bytes, so as to read nothing outside the view.
  KOPIX_INLINE void copy_end(const Tile& tile, std::byte* scratch, int number, int inside) const {
    const Line line = line_of(tile, number);
    const int from = inside - ((line.place + inside) & (vector_bytes - 1));
    const int begin = larger(tile.view_begin, 0) - from;
    const int end = smaller(tile.view_end, m_run_bytes) - from;
    const bool whole = from >= tile.view_begin && from + vector_bytes <= tile.view_end;
    if (!line.exists || whole || begin >= vector_bytes || end <= 0) return;
    // Repeating a byte keeps the loads free of branches, so that all are in flight together.
    std::byte loaded[vector_bytes];
    KOPIX_UNROLL
    for (int i = 0; i < vector_bytes; ++i)
      loaded[i] = m_data[line.offset + from + larger(begin, smaller(i, end - 1))];
    std::byte* const vector = scratch + padded<Pad>(line.place + from);
    KOPIX_UNROLL
    for (int i = 0; i < vector_bytes; ++i) vector[i] = loaded[i];
  }

  const std::byte* m_data;
  Odometer<tracks> m_odometer;
  TileAxis m_across[2];
  std::int64_t m_strides[2] = {};
  int m_pitches[2] = {};
  SmallDivisor m_vectors;
  SmallDivisor m_first_lines;
  int m_start;
  int m_origin;
  int m_run_bytes;
  /// The length in bytes of the view's run that a line is part of, and where it begins relative to the first
  /// tile's line.
  std::int64_t m_view_bytes;
  std::int64_t m_first_view_begin;
};

}  // namespace kopix::detail
