#pragma once

#include <Kokkos_Core.hpp>
#include <cstddef>
#include <optional>
#include <span>
#include <string_view>
#include <type_traits>

#include <kopix/detail/arguments.hpp>
#include <kopix/detail/results.hpp>
#include <kopix/options/warp.hpp>

// Source and destination are disjoint, and may differ in size, type and layout. With WarpOptions, orders 0
// and 1 neither allocate nor wait. Order 3 needs workspace, so it does both unless it has a WarpPlan.

namespace kopix {

template <class Exec>
class WarpPlan;

namespace detail {

/// One of `common`, `of_each_frame` and `map` says where the results lie.
struct WarpCall {
  std::string_view operation;
  Region source;
  Region destination;
  AffineMap common = {};
  std::optional<std::span<const AffineMap>> of_each_frame = {};
  std::optional<Region> map = {};
};

template <class Exec>
void run_warp(const Exec& exec, const WarpCall& call, const WarpPlan<Exec>& plan);
template <class Exec>
void run_warp(const Exec& exec, const WarpCall& call, const WarpOptions& options);

template <class Exec, class Source, class Maps, class Destination, class How>
void warp_by(const Exec& exec, const Source& source, const Maps& maps, const Destination& destination,
             const How& how) {
  WarpCall call{"warp", readable<Exec>(source), writable<Exec>(destination)};
  if constexpr (Kokkos::is_view_v<Maps>) {
    call.of_each_frame = values_in<Exec, const AffineMap>("warp", maps);
  } else {
    call.common = maps;
  }
  run_warp(precompiled(exec), call, how);
}

template <class Exec, class Source, class Map, class Destination, class How>
void remap_by(const Exec& exec, const Source& source, const Map& map, const Destination& destination,
              const How& how) {
  WarpCall call{"remap", readable<Exec>(source), writable<Exec>(destination)};
  call.map = readable<Exec>(map);
  run_warp(precompiled(exec), call, how);
}

}  // namespace detail

/// The options of a warp with its workspace, for sources of one shape or with fewer frames.
///
/// For order 3 it owns the spline's coefficients, in the working type of `source_type`; for the others,
/// nothing. Construction allocates. Calls that share a plan must not run at the same time.
template <class Exec = Kokkos::DefaultExecutionSpace>
class WarpPlan {
 public:
  WarpPlan(const Exec& exec, const Shape& source_shape, ElementType source_type, const WarpOptions& options);

  /// The memory that such a plan would own.
  [[nodiscard]] static std::size_t workspace_bytes(const Shape& source_shape, ElementType source_type,
                                                   const WarpOptions& options);
  [[nodiscard]] std::size_t workspace_bytes() const { return m_workspace.size(); }

 private:
  friend void detail::run_warp<Exec>(const Exec& exec, const detail::WarpCall& call, const WarpPlan& plan);

  Shape m_source_shape;
  ElementType m_working;
  WarpOptions m_options;
  Kokkos::View<std::byte*, typename Exec::memory_space> m_workspace;
};

/// destination(row, col) = source(map.matrix * (row, col) + map.offset), as SciPy's affine_transform. `maps`
/// is one AffineMap, or a View<AffineMap*> with one for each frame.
template <class Exec, class Source, class Maps = AffineMap, class Destination>
void warp(const Exec& exec, const Source& source, const Maps& maps, const Destination& destination,
          const WarpOptions& options = {}) {
  detail::warp_by(exec, source, maps, destination, options);
}

template <class Exec, class Source, class Maps = AffineMap, class Destination>
void warp(const Exec& exec, const Source& source, const Maps& maps, const Destination& destination,
          const WarpPlan<Exec>& plan) {
  detail::warp_by(exec, source, maps, destination, plan);
}

/// destination(row, col) = source(map(row, col)), as SciPy's map_coordinates. The map holds f32 or f64, and
/// has the destination's rows and columns. Its two channels are the row and the column. One frame of it may
/// serve all.
template <class Exec, class Source, class Map, class Destination>
void remap(const Exec& exec, const Source& source, const Map& map, const Destination& destination,
           const WarpOptions& options = {}) {
  detail::remap_by(exec, source, map, destination, options);
}

template <class Exec, class Source, class Map, class Destination>
void remap(const Exec& exec, const Source& source, const Map& map, const Destination& destination,
           const WarpPlan<Exec>& plan) {
  detail::remap_by(exec, source, map, destination, plan);
}

}  // namespace kopix
