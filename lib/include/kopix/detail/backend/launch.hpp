#pragma once

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>

#include <kopix/detail/backend/instructions.hpp>
#include <kopix/detail/backend/runtime.hpp>
#include <kopix/detail/kernel/numbers.hpp>
#include <kopix/detail/plan/integers.hpp>
#include <kopix/error.hpp>

// The only place that builds a Kokkos policy or takes scratch.

namespace kopix::detail {

template <class Exec>
inline constexpr bool is_gpu = !Kokkos::SpaceAccessibility<Exec, Kokkos::HostSpace>::accessible;

template <class Exec, class Gpu, class Host>
using GpuOrHost = std::conditional_t<is_gpu<Exec>, Gpu, Host>;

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

/// Makes Kokkos pass the functor as a kernel argument. It would otherwise copy a large functor to constant
/// memory, and wait for the previous kernel that used it.
using LightWeight = Kokkos::Experimental::WorkItemProperty::HintLightWeight_t;

/// Limits a thread's registers, so that `Teams` teams of `Threads` fit a multiprocessor. HIP takes the number
/// of warps for each of a multiprocessor's four SIMD units instead of the teams.
template <int Threads, int Teams>
using LaunchBounds =
    Kokkos::LaunchBounds<Threads, KOPIX_KOKKOS_HIP ? std::max(Teams * Threads / (4 * warp_lanes), 1) : Teams>;

/// Runs kernel(i) for i in [0, count), where count is at most max_work_items.
template <int BlockThreads, int MinBlocks, class Exec, class Kernel>
void launch_items(const Exec& exec, const Label& label, std::int64_t count, const Kernel& kernel) {
  using Policy =
      Kokkos::RangePolicy<Exec, Kokkos::IndexType<int>, LaunchBounds<BlockThreads, MinBlocks>, LightWeight>;
  // With an explicit ChunkSize, Kokkos skips its search for one. On a host, each thread gets one contiguous
  // range of items.
  const auto items_per_thread = static_cast<int>(is_gpu<Exec> ? 1 : count / exec.concurrency() + 1);
  Kokkos::parallel_for(label.text(),
                       Policy(exec, 0, static_cast<int>(count), Kokkos::ChunkSize(items_per_thread)), kernel);
}

/// A team of `Threads` threads with scratch, which is shared memory on a GPU. On a host a team is one thread
/// that does all the work.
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

  /// Prepares the argument of for_each_place. `place_of(item)` returns a round as the quotient, and a
  /// position in that round, under 2^16, as the remainder. On a GPU each thread has one item, so it computes
  /// its place once, here, and not in every batch.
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

/// On a host, Kokkos limits level 0 of scratch to 32 KiB, and level 1 is the same kind of memory.
template <int Threads>
inline constexpr int scratch_level = Threads > 1 ? 0 : 1;

/// The bytes of shared memory that Kokkos and the alignment add to a GPU team's scratch.
constexpr int scratch_overhead(int threads) {
  return 8 * threads + 64;
}

/// The shared memory of a multiprocessor, on the architecture that kopix is built for.
inline constexpr int multiprocessor_scratch = KOPIX_MULTIPROCESSOR_KIB * 1024;

/// The cache that a host's team keeps its scratch in.
enum class HostCache : std::uint8_t { l1, l2 };

/// The most scratch that each of `teams` teams may have. Kokkos refuses a launch on CUDA unless that many fit
/// one multiprocessor.
template <class Exec>
int scratch_for([[maybe_unused]] const Exec& exec, [[maybe_unused]] int teams, [[maybe_unused]] int threads,
                [[maybe_unused]] HostCache cache = HostCache::l1) {
  if constexpr (is_gpu<Exec>) {
    // AMD's teams may have more than NVIDIA's 48 KiB, but no kernel is designed for that.
    constexpr int most = 48 * 1024;
    const GpuLimits card = limits_of(exec);
    const int share =
        std::min(card.multiprocessor_scratch, multiprocessor_scratch) / teams - card.reserved_scratch;
    return std::min(share, most) - scratch_overhead(threads);
  } else {
    return cache == HostCache::l1 ? 32'000 : 128'000;
  }
}

/// How many of `teams` teams fit a multiprocessor, if each needs `scratch_bytes`.
constexpr int teams_that_fit(int teams, int threads, int scratch_bytes) {
  return std::min(
      teams, multiprocessor_scratch / (scratch_bytes + scratch_overhead(threads) + most_reserved_scratch));
}

/// On a host, each thread stands for one.
template <class Exec>
int multiprocessors_of(const Exec& exec) {
  if constexpr (is_gpu<Exec>) {
    return limits_of(exec).multiprocessors;
  } else {
    return exec.concurrency();
  }
}

/// Kokkos's aligned allocation of scratch costs each thread 50 instructions, so most kernels align the
/// pointer themselves. A kernel that derives from this uses Kokkos's, because nvcc then generates better code
/// for the rest of it. On an H100, the stencil and relayout kernels are up to 7% slower without it.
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

/// Runs kernel(team) for `count` teams, where count is at most max_work_items. A kernel that does not rely on
/// Team::threads may be given fewer `threads`.
template <int Threads, int MinTeams, class Exec, class Kernel>
void launch_teams(const Exec& exec, const Label& label, std::int64_t count, int scratch_bytes,
                  const Kernel& kernel, int threads = Threads) {
  // Kokkos lets a program run on a later card of the same generation, which may have less shared memory.
  if (is_gpu<Exec> && scratch_bytes > scratch_for(exec, MinTeams, threads)) {
    fail(label.operation,
         "this GPU has less shared memory than the architecture that Kokkos was built for; "
         "build Kokkos and kopix for this one");
  }
  Kokkos::TeamPolicy<Exec, Kokkos::IndexType<int>, LaunchBounds<Threads, MinTeams>, LightWeight> policy(
      exec, static_cast<int>(count), threads);
  policy.set_scratch_size(scratch_level<Threads>,
                          Kokkos::PerTeam(scratch_bytes + scratch_alignment<Threads>));
  Kokkos::parallel_for(label.text(), policy, WithTeam<Threads, Kernel>{kernel, scratch_bytes});
}

}  // namespace kopix::detail
