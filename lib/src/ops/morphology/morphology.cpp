#include <kopix/morphology.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>
#include <vector>

#include <kopix/arithmetic.hpp>
#include <kopix/detail/plan/checks.hpp>
#include <kopix/detail/storage.hpp>

#include "backend/dispatch.hpp"
#include "ops/morphology/box_passes.hpp"
#include "ops/morphology/extremes.hpp"
#include "plan/workspace_image.hpp"

namespace kopix {
namespace detail {
namespace {

std::string_view name_of(Morphology kind) {
  constexpr std::array<std::string_view, 5> names{"erode", "dilate", "opening", "closing", "tophat"};
  return names.at(static_cast<std::size_t>(kind));
}

Centre centre_for(Extreme extreme) {
  return extreme == Extreme::least ? Centre::plain : Centre::turned;
}

/// Runs one call, in as many passes as it takes. They use the two images of the workspace in turn.
template <class Exec>
class Morphing {
 public:
  Morphing(const Exec& exec, const MorphologyCall& call, const MorphologyOptions& options)
      : m_exec(exec), m_call(call), m_options(options), m_surroundings(surroundings_of(options)) {
    const std::string_view operation = name_of(call.kind);
    m_window = checked_window(operation, options);
    double& constant = m_surroundings.border_value;
    if (!std::isnan(constant)) {
      constant =
          with_type(call.source.type, [&](auto zero) -> double { return narrow<decltype(zero)>(constant); });
      if (call.of_flags) constant = std::min(constant, 1.0);
    }
    m_source =
        make_window_spec(operation, {"source", call.source}, call.destination, m_window, m_surroundings)
            .source;
  }

  /// With the frames and channels that it has when it is broadcast.
  [[nodiscard]] const Region& source() const { return m_source; }

  void use(std::byte* workspace, std::size_t image_bytes, std::size_t all_bytes) {
    m_images = {workspace, workspace + image_bytes};
    m_room = {reinterpret_cast<double*>(workspace + 2 * image_bytes),
              (all_bytes - 2 * image_bytes) / sizeof(double)};
  }

  void run() {
    const Region& destination = m_call.destination;
    if (destination.empty()) return;
    const Morphology kind = m_call.kind;
    const Origin origin = m_surroundings.origin.value_or(Origin{});
    const Extreme last =
        kind == Morphology::erode || kind == Morphology::closing ? Extreme::least : Extreme::greatest;
    Region from = m_source;
    if (kind != Morphology::erode && kind != Morphology::dilate)
      from = extremes(from, last == Extreme::least ? Extreme::greatest : Extreme::least, {}, from.extents,
                      nullptr);
    const Region result = extremes(from, last, origin, destination.extents,
                                   kind == Morphology::tophat ? nullptr : &destination);
    if (kind != Morphology::tophat) return;
    const Region covered = m_source.sliced(frame_axis, origin.frame, destination.extents[frame_axis])
                               .sliced(row_axis, origin.row, destination.extents[row_axis])
                               .sliced(col_axis, origin.col, destination.extents[col_axis]);
    run_arithmetic(m_exec, Arithmetic::subtract_opening, covered, result, destination);
  }

 private:
  /// Gives the part of `extents` at `origin`, in `destination` or else in the workspace.
  Region extremes(Region from, Extreme extreme, const Origin& origin, const PerAxis& extents,
                  const Region* destination) {
    const bool is_box = m_options.footprint.values().empty();
    const std::vector<PerAxis> passes =
        is_box ? passes_for(m_window, m_images[0] != nullptr) : std::vector{m_window};
    PerAxis start{origin.frame, origin.row, origin.col, 0};
    PerAxis left = m_window;
    for (const PerAxis& box : passes) {
      // An axis keeps its ghost cells until its own pass.
      PerAxis made = from.extents;
      PerAxis first{};
      for (int axis = 0; axis < axis_count; ++axis) {
        left[axis] /= box[axis];
        if (left[axis] > 1) continue;
        made[axis] = extents[axis];
        first[axis] = std::exchange(start[axis], 0);
      }
      std::swap(m_images[0], m_images[1]);
      const Region to = &box == &passes.back() && destination != nullptr
                            ? *destination
                            : workspace_image(m_images[0], from.type, made, m_source);
      Surroundings placed = m_surroundings;
      placed.origin = Origin{first[row_axis], first[col_axis], first[frame_axis]};
      run_pass(make_window_spec(name_of(m_call.kind), {"source", from}, to, box, placed, centre_for(extreme)),
               extreme, is_box);
      from = to;
    }
    return from;
  }

  void run_pass(const WindowSpec& spec, Extreme extreme, bool is_box) const {
    if (!is_box || suits_footprint(spec)) {
      const Shape shape{spec.size[frame_axis], spec.size[row_axis], spec.size[col_axis]};
      const Weights footprint =
          is_box ? Weights(shape, std::vector<double>(shape.elements(), 1.0)) : m_options.footprint;
      return run_footprint_extremes(m_exec, make_weighted_spec(spec, footprint, centre_for(extreme)),
                                    extreme);
    }
    const WindowSpec flat = within_frames(spec);
    flat.size[row_axis] > max_direct_side ? run_long_extremes(m_exec, flat, extreme, m_room)
                                          : run_box_extremes(m_exec, flat, extreme);
  }

  const Exec& m_exec;
  const MorphologyCall& m_call;
  const MorphologyOptions& m_options;
  Surroundings m_surroundings;
  PerAxis m_window{};
  Region m_source;
  std::array<std::byte*, 2> m_images{};
  std::span<double> m_room;
};

}  // namespace

template <class Exec>
void run_morphology(const Exec& exec, const MorphologyCall& call, const MorphologyPlan<Exec>& plan) {
  Morphing<Exec> morphing(exec, call, plan.m_options);
  if (call.destination.empty()) return;
  check_fits_plan(name_of(call.kind), "source", morphing.source().shape(), plan.m_source_shape);
  if (call.source.type != plan.m_source_type)
    fail(name_of(call.kind), "source holds ", call.source.type, ", but the plan is for ", plan.m_source_type);
  morphing.use(plan.m_workspace.data(), workspace_image_bytes(plan.m_source_type, plan.m_source_shape),
               plan.workspace_bytes());
  morphing.run();
}

template <class Exec>
void run_morphology(const Exec& exec, const MorphologyCall& call, const MorphologyOptions& options) {
  Morphing<Exec> morphing(exec, call, options);
  if (call.kind == Morphology::erode || call.kind == Morphology::dilate) {
    if (needs_plan(options)) {
      fail(name_of(call.kind), "a box with a side over ", max_direct_side, ", or with over ",
           max_direct_weights, " places on three axes, takes a kopix::MorphologyPlan");
    }
    return morphing.run();
  }
  const MorphologyPlan<Exec> plan(exec, morphing.source().shape(), call.source.type, options);
  run_morphology(exec, call, plan);
  exec.fence("kopix::morphology::one_call");
}

}  // namespace detail

template <class Exec>
std::size_t MorphologyPlan<Exec>::workspace_bytes(const Shape& source_shape, ElementType source_type,
                                                  const MorphologyOptions& options) {
  detail::check_shape("MorphologyPlan", source_shape);
  detail::check_window_extents("MorphologyPlan", source_shape);
  const detail::PerAxis window = detail::checked_window("MorphologyPlan", options);
  const std::int64_t room =
      options.footprint.values().empty() ? detail::room_for_tiles(source_shape, window) : 0;
  return 2 * detail::workspace_image_bytes(source_type, source_shape) +
         sizeof(double) * static_cast<std::size_t>(room);
}

template <class Exec>
MorphologyPlan<Exec>::MorphologyPlan(const Exec& /*exec*/, const Shape& source_shape, ElementType source_type,
                                     MorphologyOptions options)
    : m_source_shape(source_shape), m_source_type(source_type), m_options(std::move(options)) {
  m_workspace = detail::allocate_bytes<typename Exec::memory_space>(
      "MorphologyPlan", "kopix::MorphologyPlan::workspace",
      workspace_bytes(source_shape, source_type, m_options));
}

#define KOPIX_INSTANTIATE(Exec)                                                    \
  template class MorphologyPlan<Exec>;                                             \
  template void detail::run_morphology(const Exec&, const detail::MorphologyCall&, \
                                       const MorphologyPlan<Exec>&);               \
  template void detail::run_morphology(const Exec&, const detail::MorphologyCall&, const MorphologyOptions&);
KOPIX_FOR_EACH_SPACE(KOPIX_INSTANTIATE)
#undef KOPIX_INSTANTIATE

}  // namespace kopix
