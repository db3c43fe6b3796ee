#pragma once

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>

#include <kopix/detail/backend/instructions.hpp>
#include <kopix/detail/kernel/numbers.hpp>

// The only place that builds a Kokkos policy or takes scratch.

namespace kopix::detail {

template <class Exec>
inline constexpr bool is_gpu = !Kokkos::SpaceAccessibility<Exec, Kokkos::HostSpace>::accessible;

inline constexpr int warp_lanes = 32;

/// Profilers show kopix::operation::path.
struct Label {
  std::string_view operation;
  std::string_view path;

  [[nodiscard]] std::string text() const {
    constexpr std::size_t longest = 48;
    std::string joined;
    joined.reserve(longest);
    joined.append("kopix::").append(operation).append("::").append(path);
    return joined;
  }
};

/// Passes a kernel's members as its arguments, with no staging in constant memory and so no wait.
using LightWeight = Kokkos::Experimental::WorkItemProperty::HintLightWeight_t;

/// Runs kernel(i) for i in [0, count), where count is at most max_work_items.
template <int BlockThreads, int MinBlocks, class Exec, class Kernel>
void launch_items(const Exec& exec, const Label& label, std::int64_t count, const Kernel& kernel) {
  using Policy = Kokkos::RangePolicy<Exec, Kokkos::IndexType<int>,
                                     Kokkos::LaunchBounds<BlockThreads, MinBlocks>, LightWeight>;
  // Naming a chunk size spares Kokkos its search for one. On a host it gives each thread one run of items.
  const auto items_per_thread = static_cast<int>(is_gpu<Exec> ? 1 : count / exec.concurrency() + 1);
  Kokkos::parallel_for(label.text(),
                       Policy(exec, 0, static_cast<int>(count), Kokkos::ChunkSize(items_per_thread)), kernel);
}

/// A team of `Threads` threads with scratch; on a host it is one thread that plays every lane.
template <class Member, int Threads>
class Team {
 public:
  static constexpr int threads = Threads;

  KOPIX_INLINE Team(const Member& member, std::byte* scratch) : m_member(member), m_scratch(scratch) {}

  [[nodiscard]] KOPIX_INLINE int number() const { return m_member.league_rank(); }
  [[nodiscard]] KOPIX_INLINE int lane() const { return m_member.team_rank(); }
  [[nodiscard]] KOPIX_INLINE std::byte* scratch() const { return m_scratch; }

  KOPIX_INLINE void barrier() const {
    if constexpr (Threads > 1) whole_block_barrier(m_member);
  }

  /// Prepares for_each_place. `place_of(item)` gives a round, and a position in it under 2^16. A team of
  /// several threads has one for every item, and each works its place out once, here.
  template <class PlaceOf>
  KOPIX_INLINE auto places(const PlaceOf& place_of) const {
    if constexpr (Threads == 1) {
      return place_of;
    } else {
      // Both halves share one register.
      const Division place = place_of(lane());
      return pin_in_register_per_thread(place.quotient << 16 | place.remainder);
    }
  }

  /// Calls body(round, position) for the items of the first `rounds` rounds, at positions before `end`.
  template <class Places, class Body>
  KOPIX_INLINE void for_each_place(const Places& places, int rounds, int end, const Body& body) const {
    if constexpr (Threads == 1) {
      for (int item = 0;; ++item) {
        const Division place = places(item);
        if (place.quotient >= rounds) break;
        if (end > place.remainder) body(place.quotient, place.remainder);
      }
    } else if (rounds > places >> 16 && end > (places & 0xFFFF)) {
      body(places >> 16, places & 0xFFFF);
    }
  }

 private:
  const Member& m_member;
  std::byte* m_scratch;
};

/// Kokkos aligns scratch to 8 bytes; kernels want a GPU's widest access, or a host's cache line.
template <int Threads>
inline constexpr int scratch_alignment = Threads > 1 ? 16 : 64;

/// A host's first level holds 32 KiB, and its second is the same memory.
template <int Threads>
inline constexpr int scratch_level = Threads > 1 ? 0 : 1;

/// What Kokkos and the aligning add to a GPU team's scratch.
constexpr int scratch_overhead(int threads) {
  return 8 * threads + 64;
}

/// The most scratch that each of `teams` teams may have. Kokkos refuses a launch unless that many fit one
/// multiprocessor, and gives a host team 32 KiB.
template <class Exec>
int scratch_for([[maybe_unused]] const Exec& exec, [[maybe_unused]] int teams, [[maybe_unused]] int threads) {
  if constexpr (is_gpu<Exec>) {
    const auto& device = exec.cuda_device_prop();
    return static_cast<int>(smaller(device.sharedMemPerMultiprocessor / teams, device.sharedMemPerBlock)) -
           scratch_overhead(threads);
  } else {
    return 32'000;
  }
}

/// For kernels whose scratch is fixed: how many of `teams` teams fit a multiprocessor of the GPU that Kokkos
/// is built for.
constexpr int teams_that_fit(int teams, int threads, int scratch_bytes) {
#if defined(KOKKOS_ARCH_HOPPER) || defined(KOKKOS_ARCH_BLACKWELL100)
  constexpr int processor_kib = 228;
#elif defined(KOKKOS_ARCH_AMPERE80)
  constexpr int processor_kib = 164;
#elif defined(KOKKOS_ARCH_TURING75)
  constexpr int processor_kib = 64;
#else
  constexpr int processor_kib = 96;
#endif
  return std::min(teams, processor_kib * 1024 / (scratch_bytes + scratch_overhead(threads)));
}

/// Kokkos's own aligning and counting of scratch cost each thread 50 instructions, so kernels align by hand.
/// Those that derive from this run long enough to gain more from the code that nvcc makes of Kokkos's way.
struct AlignedByKokkos {};

template <int Threads, class Kernel>
struct WithTeam {
  Kernel kernel;
  int scratch_bytes;

  template <class Member>
  KOPIX_INLINE void operator()(const Member& member) const {
    // Copies, since Kokkos takes references and device code has none to a host's constant.
    const int level = scratch_level<Threads>;
    const int alignment = scratch_alignment<Threads>;
    if constexpr (Threads > 1 && std::is_base_of_v<AlignedByKokkos, Kernel>) {
      void* const start = as_scratch(member.team_shmem().get_shmem_aligned(scratch_bytes, alignment));
      kernel(Team<Member, Threads>(member, static_cast<std::byte*>(start)));
    } else {
      auto* const start = static_cast<std::byte*>(as_scratch(member.team_scratch(level).get_shmem(0)));
      kernel(Team<Member, Threads>(member, start + -reinterpret_cast<std::uintptr_t>(start) % alignment));
    }
  }
};

/// Runs kernel(team) for `count` teams, where count is at most max_work_items.
template <int Threads, int MinTeams, class Exec, class Kernel>
void launch_teams(const Exec& exec, const Label& label, std::int64_t count, int scratch_bytes,
                  const Kernel& kernel) {
  Kokkos::TeamPolicy<Exec, Kokkos::IndexType<int>, Kokkos::LaunchBounds<Threads, MinTeams>, LightWeight>
      policy(exec, static_cast<int>(count), Threads);
  policy.set_scratch_size(scratch_level<Threads>,
                          Kokkos::PerTeam(scratch_bytes + scratch_alignment<Threads>));
  Kokkos::parallel_for(label.text(), policy, WithTeam<Threads, Kernel>{kernel, scratch_bytes});
}

}  // namespace kopix::detail
