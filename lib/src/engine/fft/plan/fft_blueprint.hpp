#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include <kopix/detail/planes.hpp>
#include <kopix/options/fft.hpp>

#include "engine/fft/plan/fft_schedule.hpp"

namespace kopix::detail {

/// The axis that a real transform halves.
constexpr int halved_axis(FftAxes axes) {
  return axes == FftAxes::vertical ? row_axis : col_axis;
}

/// How one batch goes through the workspace.
struct FftRoute {
  const FftSchedule& schedule;
  /// Whether the frames are the fastest axis of the buffers.
  bool interleaves_frames;
};

/// All of an FftPlan but its memory: the schedules, and what lies where in the workspace.
class FftBlueprint {
 public:
  /// Frames go through all passes in batches of about `batch_bytes`. Throws if a shape is past the limits.
  FftBlueprint(std::string_view operation, const Shape& signal_shape, ElementType signal_type,
               const FftOptions& options, const TileTuning& tuning, std::int64_t batch_bytes);

  [[nodiscard]] const Shape& signal_shape() const { return m_signal_shape; }
  [[nodiscard]] const Shape& spectrum_shape() const { return m_spectrum_shape; }
  [[nodiscard]] bool is_real() const { return m_real; }
  /// f32 or f64.
  [[nodiscard]] ElementType precision() const { return m_precision; }
  [[nodiscard]] std::int64_t frames_at_once() const { return m_frames_at_once; }
  [[nodiscard]] const FftTables& tables() const { return m_tables; }

  /// The factor that the norm puts on the forward or the inverse transform.
  [[nodiscard]] double scale(bool inverse) const;

  /// The route that suits the way two operands lie in memory. `first` meets the first pass of the forward
  /// schedule, and `last` its last, unless both are the ends of a filter.
  [[nodiscard]] FftRoute route_for(const Region& first, const Region& last, bool filters) const;

  // The workspace holds the tables of factors, the tables of entries, the home buffer and the wide buffer, in
  // that order.
  [[nodiscard]] std::size_t entries_offset() const { return m_entries_offset; }
  [[nodiscard]] std::size_t bytes() const { return m_bytes; }
  [[nodiscard]] Planes buffer(std::byte* workspace, const FftRoute& route, const FftPass& pass,
                              FftBuffer which, std::int64_t frames) const;

 private:
  void check_launches(std::string_view operation) const;
  void lay_out_workspace();

  Shape m_signal_shape;
  Shape m_spectrum_shape;
  FftOptions m_options;
  bool m_real;
  ElementType m_precision;
  std::int64_t m_frames_at_once = 1;
  FftTables m_tables;
  /// One for each axis along which a signal may lie in memory; none if the signal is empty.
  std::vector<FftSchedule> m_schedules;
  std::size_t m_entries_offset = 0;
  std::size_t m_home_offset = 0;
  std::size_t m_wide_offset = 0;
  std::size_t m_bytes = 0;
};

}  // namespace kopix::detail
