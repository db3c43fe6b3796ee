#pragma once

#include <algorithm>
#include <string_view>

#include <kopix/detail/backend/launch.hpp>
#include <kopix/detail/map/map_kernels.hpp>
#include <kopix/detail/map/relayout.hpp>
#include <kopix/detail/map/tuning.hpp>
#include <kopix/detail/plan/integers.hpp>
#include <kopix/detail/plan/launch_in_parts.hpp>
#include <kopix/detail/plan/map_plan.hpp>

namespace kopix::detail {

/// How a kernel reaches its operands: one Access for each.
template <class DestinationAccess, class... SourceAccesses>
struct Signature {
  using Destination = DestinationAccess;
  template <class Functor>
  using ReaderFor = Reader<Functor, SourceAccesses...>;
  static constexpr bool is_lean = false;
};

/// For a kernel of several sources that is known to do well with few registers, and so gets more threads.
template <class DestinationAccess, class... SourceAccesses>
struct LeanSignature : Signature<DestinationAccess, SourceAccesses...> {
  static constexpr bool is_lean = true;
};

template <class Kernel, int BlockThreads, int MinBlocks = 1, class Exec, class Functor>
void launch_map(const Exec& exec, std::string_view operation, const Walk& walk, const ChunkShape& chunk,
                const Functor& functor) {
  launch_in_parts(walk, [&](const Walk& part) {
    const MapPlan plan = plan_map(part, chunk);
    if (plan.work_items() > max_work_items) return false;
    launch_items<BlockThreads, MinBlocks>(exec, {operation, name_of(plan.path)}, plan.work_items(),
                                          Kernel(part, plan, functor));
    return true;
  });
}

template <class Exec, class Destination, class First, class... Rest, class Functor>
void launch_repeating(const Exec& exec, std::string_view operation, const Walk& walk,
                      Signature<Destination, First, Rest...> /*signature*/, const Functor& functor) {
  using SourceReader = Reader<Functor, First, Repeated<Rest>...>;
  constexpr MapKernelTuning tuning =
      MapTuningFor<Exec>::repeating(std::max(First::widest, Destination::widest));
  using Kernel = PackedMap<SourceReader, Destination, tuning.length, tuning.in_flight, tuning.rounds, true>;
  launch_map<Kernel, tuning.block_threads>(exec, operation, walk, tuning.chunk(), functor);
}

/// Computes destination = functor(sources...) over a walk. `Packed` is the signature for contiguous rows, and
/// `Strided` for all other layouts. To save compile time, many `Packed` signatures of fixed types can have
/// the same `Strided` one, which chooses types at run time.
template <class Packed, class Strided = Packed, class Exec, class Functor>
void run_map(const Exec& exec, std::string_view operation, const Walk& walk, const Functor& functor) {
  if (walk.empty()) return;
  using StridedReader = typename Strided::template ReaderFor<Functor>;
  if constexpr (StridedReader::source_count > 1) {
    if (choose_path(walk) == MapPath::repeating)
      return launch_repeating(exec, operation, walk, Strided{}, functor);
  }
  if constexpr (StridedReader::source_count > 0) {
    using Launch = RelayoutLaunch<Exec, StridedReader, typename Strided::Destination>;
    if (needs_relayout(walk)) {
      const auto plan = plan_relayout(walk, Launch::tuning(exec));
      if (plan) return Launch::run(exec, operation, walk, *plan, functor);
    }
  }
  if (choose_path(walk) == MapPath::general) {
    constexpr MapKernelTuning tuning = MapTuningFor<Exec>::strided();
    using Kernel = StridedMap<StridedReader, typename Strided::Destination, tuning.in_flight, tuning.rounds>;
    launch_map<Kernel, tuning.block_threads>(exec, operation, walk, tuning.chunk(), functor);
  } else {
    using SourceReader = typename Packed::template ReaderFor<Functor>;
    constexpr int widest = std::max(SourceReader::widest, Packed::Destination::widest);
    constexpr MapKernelTuning tuning =
        Packed::is_lean ? MapTuningFor<Exec>::lean(widest, sizeof(typename Packed::Destination::Value),
                                                   Packed::Destination::branches)
                        : MapTuningFor<Exec>::packed(widest, SourceReader::source_count);
    using Kernel =
        PackedMap<SourceReader, typename Packed::Destination, tuning.length, tuning.in_flight, tuning.rounds>;
    launch_map<Kernel, tuning.block_threads, tuning.blocks>(exec, operation, walk, tuning.chunk(), functor);
  }
}

}  // namespace kopix::detail
