#pragma once

#include <Kokkos_Core.hpp>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include <kopix/detail/arguments.hpp>
#include <kopix/image.hpp>
#include <kopix/transfer.hpp>

// Passes a stack of any length through the device, a block of frames at a time. Reading, upload, kernels,
// download and writing each work on a different block at once.

namespace kopix {

/// A block of frames on its way in or out.
struct BlockFormat {
  ElementType type = ElementType::u8;
  Shape shape;
};

struct StreamOptions {
  BlockFormat input;
  /// It has as many frames as the input. Leave it out if no pixels come back.
  BlockFormat output = {};
  /// Without overlap, the stages take turns on the calling thread, in half the memory.
  bool overlap = true;
  /// Is told the seconds that each round's transfers took. To time them, the round's work waits for them.
  std::function<void(double seconds)> on_transfers = {};
};

/// Fills or takes the gapless, pinned pixels of a block, given the number of its first frame.
using HostStage = std::function<void(const ImageView<void, Kokkos::HostSpace>& block, std::int64_t first)>;

/// The buffers of a stream, and instances for its transfers. Construction allocates and waits. Calls that
/// share a plan, or copies of it, must not run at the same time.
template <class Exec = Kokkos::DefaultExecutionSpace>
class StreamPlan {
 public:
  using Block = ImageView<void, typename Exec::memory_space>;
  /// Launches the kernels that make an output block of an input block, which they may overwrite.
  using Work = std::function<void(const Block& input, const Block& output, std::int64_t first)>;

  StreamPlan(const Exec& exec, const StreamOptions& options);

  /// The memory that such a plan would own, on the device and pinned together.
  [[nodiscard]] static std::size_t workspace_bytes(const StreamOptions& options);
  [[nodiscard]] std::size_t workspace_bytes() const { return workspace_bytes(m_options); }

 private:
  template <class Space>
  friend void stream(const Space& exec, std::int64_t frames, const HostStage& read,
                     const typename StreamPlan<Space>::Work& work, const HostStage& write,
                     const StreamPlan<Space>& plan);
  template <class Space, class Source, class Destination>
  friend void stream(const Space& exec, const Source& host_source,
                     const typename StreamPlan<Space>::Work& work, const Destination& host_destination,
                     const StreamPlan<Space>& plan);

  /// Where frames come from or go: through `stage` and the pinned buffers, or else straight to `stack`.
  struct End {
    HostStage stage;
    std::optional<detail::Region> stack;
  };

  struct Slot {
    Kokkos::View<std::byte*, Kokkos::SharedHostPinnedSpace> pinned;
    Image<void, typename Exec::memory_space> owner;
    Block on_device;
  };

  struct Side {
    Side(const Exec& exec, const char* label, const BlockFormat& block, bool overlap);

    Exec transfers;
    std::vector<Slot> slots;
  };

  void run(const Exec& exec, std::int64_t frames, const End& from, const Work& work, const End& to) const;

  StreamOptions m_options;
  Side m_input;
  Side m_output;
};

/// Reads `frames` frames block by block, calls `work` with each block on the device, and writes its output.
///
/// Each of the three gets the blocks in order. `work` runs on the calling thread and launches on `exec`;
/// `read` and `write` run on other threads at the same time. `write` is empty if the plan has no output. The
/// call waits for all of it. An exception from any stage ends the stream, and reaches the caller.
template <class Exec>
void stream(const Exec& exec, std::int64_t frames, const HostStage& read,
            const typename StreamPlan<Exec>::Work& work, const HostStage& write,
            const StreamPlan<Exec>& plan) {
  plan.run(detail::precompiled(exec), frames, {read, {}}, work, {write, {}});
}

/// The same from one stack in host memory to another, which is disjoint or exactly the same. Only pinned
/// memory lets the transfers overlap.
template <class Exec, class Source, class Destination>
void stream(const Exec& exec, const Source& host_source, const typename StreamPlan<Exec>::Work& work,
            const Destination& host_destination, const StreamPlan<Exec>& plan) {
  using Host = Kokkos::DefaultHostExecutionSpace;
  const detail::Region source = detail::any_readable<Host>(host_source);
  plan.run(detail::precompiled(exec), source.shape().frames, {{}, source}, work,
           {{}, detail::any_writable<Host>(host_destination)});
}

}  // namespace kopix
