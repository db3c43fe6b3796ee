#pragma once

#include <cstdint>
#include <string_view>

#include <kopix/detail/plan/patch.hpp>
#include <kopix/detail/window/sliver.hpp>

namespace kopix::detail {

/// The low bits of a thread's number give its place in a patch, and the others the patch.
template <class Body>
struct PatchKernel {
  Positions patches;
  int total_bits;
  int bits[axis_count];
  int first_bits[axis_count];
  Indices extents;
  Body body;

  KOPIX_INLINE void operator()(int number) const {
    Indices at;
    patches.read(number >> total_bits, at);
    if (total_bits > 0) {
      bool is_inside = true;
      KOPIX_UNROLL
      for (int axis = 0; axis < axis_count; ++axis) {
        at[axis] = at[axis] << bits[axis] | (number >> first_bits[axis] & ((1 << bits[axis]) - 1));
        is_inside &= at[axis] < extents[axis];
      }
      if (!is_inside) return;
    }
    body(at);
  }
};

/// Calls body(at) for each position in the patch's grid. `Blocks` is that of a SliverTuning.
template <int Blocks, class Exec, class Body>
void for_each_in_patches(const Exec& exec, const Label& label, const Patch& patch, const Body& body) {
  const auto launch = [&](const Positions& patches, std::int64_t count) {
    PatchKernel<Body> kernel{patches, patch.bits(), {}, {}, {}, body};
    for (int axis = 0; axis < axis_count; ++axis) {
      kernel.bits[axis] = patch.bits(axis);
      kernel.first_bits[axis] = patch.first_bit(axis);
      kernel.extents[axis] = patch.extents()[axis];
    }
    launch_items<256, Blocks>(exec, label, count << patch.bits(), kernel);
  };
  launch_on_positions({patch.grid(), {}}, max_work_items >> patch.bits(), launch);
}

/// Calls functor(sliver) for each sliver of `destination`, by patches of its sliver_grid. `Functor::tuning`
/// is a SliverTuning.
template <class Exec, class Functor>
void run_patches(const Exec& exec, std::string_view operation, const Region& destination, const Patch& patch,
                 const Functor& functor) {
  using Body = WindowKernel<row_axis, Functor::tuning.length, 1, Functor>;
  for_each_in_patches<Functor::tuning.blocks>(
      exec, {operation, "slivers"}, patch,
      Body{functor, DeviceImage(destination), destination.extents[row_axis]});
}

}  // namespace kopix::detail
