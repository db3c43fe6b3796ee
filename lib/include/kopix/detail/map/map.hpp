#pragma once

#include <algorithm>
#include <string_view>

#include <kopix/detail/backend/launch.hpp>
#include <kopix/detail/map/map_kernels.hpp>
#include <kopix/detail/map/relayout.hpp>
#include <kopix/detail/plan/integers.hpp>
#include <kopix/detail/plan/launch_in_parts.hpp>
#include <kopix/detail/plan/map_plan.hpp>

namespace kopix::detail {

struct MapTuning {
  /// Elements per pack.
  int length;
  /// Packs that a lane loads before it uses the first.
  int in_flight;
  int rounds;
  int lanes;
  int block_threads;

  [[nodiscard]] constexpr StripShape strip() const { return {length, in_flight * rounds, lanes}; }
};

template <class Exec>
constexpr MapTuning packed_tuning(int widest, int sources) {
  if (is_gpu<Exec>) {
    // A pack of the widest type is one full access, so that the accesses of neighbouring lanes coalesce.
    return {.length = access_bytes / widest,
            .in_flight = sources > 3 ? 2 : 4,
            .rounds = 1,
            .lanes = 32,
            .block_threads = 256};
  }
  return {.length = 16, .in_flight = 1, .rounds = 256, .lanes = 1, .block_threads = 1};
}

/// Such rows are short. With more packs to a lane, too few lanes would share a row to write whole sectors.
template <class Exec>
constexpr MapTuning repeating_tuning(int widest) {
  MapTuning tuning = packed_tuning<Exec>(widest, 1);
  tuning.in_flight = std::min(tuning.in_flight, 2);
  return tuning;
}

template <class Exec>
constexpr MapTuning strided_tuning() {
  if (is_gpu<Exec>) return {.length = 1, .in_flight = 4, .rounds = 1, .lanes = 32, .block_threads = 256};
  return {.length = 1, .in_flight = 1, .rounds = 1024, .lanes = 1, .block_threads = 1};
}

/// How a kernel reaches its operands: one Access for each.
template <class DestinationAccess, class... SourceAccesses>
struct Signature {
  using Destination = DestinationAccess;
  template <class Functor>
  using ReaderFor = Reader<Functor, SourceAccesses...>;
};

template <class Kernel, int BlockThreads, class Exec, class Functor>
void launch_map(const Exec& exec, std::string_view operation, const Walk& walk, const StripShape& strip,
                const Functor& functor) {
  launch_in_parts(walk, [&](const Walk& part) {
    const MapPlan plan = plan_map(part, strip);
    if (plan.work_items() > max_work_items) return false;
    launch_items<BlockThreads, 1>(exec, {operation, name_of(plan.path)}, plan.work_items(),
                                  Kernel(part, plan, functor));
    return true;
  });
}

template <class Exec, class Destination, class First, class... Rest, class Functor>
void launch_repeating(const Exec& exec, std::string_view operation, const Walk& walk,
                      Signature<Destination, First, Rest...> /*signature*/, const Functor& functor) {
  using SourceReader = Reader<Functor, First, Repeated<Rest>...>;
  constexpr MapTuning tuning = repeating_tuning<Exec>(std::max(First::widest, Destination::widest));
  using Kernel = PackedMap<SourceReader, Destination, tuning.length, tuning.in_flight, tuning.rounds, true>;
  launch_map<Kernel, tuning.block_threads>(exec, operation, walk, tuning.strip(), functor);
}

/// destination = functor(sources...) over a walk. Many typed `Packed` signatures can share one `Strided`
/// signature of run-time types, and so its kernels for unlike layouts.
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
    constexpr MapTuning tuning = strided_tuning<Exec>();
    using Kernel = StridedMap<StridedReader, typename Strided::Destination, tuning.in_flight, tuning.rounds>;
    launch_map<Kernel, tuning.block_threads>(exec, operation, walk, tuning.strip(), functor);
  } else {
    using SourceReader = typename Packed::template ReaderFor<Functor>;
    constexpr MapTuning tuning = packed_tuning<Exec>(
        std::max(SourceReader::widest, Packed::Destination::widest), SourceReader::source_count);
    using Kernel =
        PackedMap<SourceReader, typename Packed::Destination, tuning.length, tuning.in_flight, tuning.rounds>;
    launch_map<Kernel, tuning.block_threads>(exec, operation, walk, tuning.strip(), functor);
  }
}

}  // namespace kopix::detail
