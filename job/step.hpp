#pragma once

#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include <kopix/options/filter.hpp>

#include "job/step_input.hpp"

namespace kopix::job {

// These two are in workspace.hpp, which needs Kokkos.
class Workspace;
struct Operation;

/// How a step reads its frames.
enum class Reads : std::uint8_t {
  /// It moves no pixel, and gives a view of its input.
  nothing,
  /// It has its full speed on any view.
  any_order,
  /// It is slow on a transposed or flipped view, so that is copied first.
  windows,
};

/// What a step must see at once to give a part of its result. It decides how a job goes through the stack.
enum class Reach : std::uint8_t {
  /// Some frames, with the halo's frames on either side. They are whole, unless its Effect has a window.
  frames,
  /// The same whole rows of all frames. The result has the input's frame size.
  rows_of_all_frames,
  /// The same pixels of all frames. Their neighbours do not matter, so the step gets them as one row.
  pixels_of_all_frames,
  /// Nothing. Frames and rows change places as they are written.
  swap,
};

struct Needs {
  Reads reads = Reads::any_order;
  Reach reach = Reach::frames;
  /// How many frames on either side a step on frames reads. It is run on those too, and what it gives for
  /// them is dropped. At the ends of the stack there is no halo, so the step's own border applies.
  std::int64_t halo = 0;
  /// Whether the halo goes on round the ends of the stack instead.
  bool halo_wraps = false;
  /// A step on frames makes each of its own of so many of the input's. It gets only whole bins.
  std::int64_t frames_per_bin = 1;
  /// A step on all frames that can add them up gets this many at a time, in order. With 0 it gets all.
  std::int64_t group = 0;
  bool takes_complex = false;
  /// Whether it treats alpha like any channel. Otherwise it sees only the others.
  bool takes_alpha = false;
  /// Whether it treats each element alone, so that it does not matter which axis is which.
  bool takes_any_axes = false;

  [[nodiscard]] bool mixes_frames() const { return halo > 0 || frames_per_bin > 1; }
  [[nodiscard]] bool all_frames() const {
    return reach == Reach::rows_of_all_frames || reach == Reach::pixels_of_all_frames;
  }
};

/// For a step whose windows span that many frames.
inline Needs window_needs(std::int64_t depth, Border border) {
  return {.reads = Reads::windows, .halo = depth / 2, .halo_wraps = depth > 1 && border == Border::wrap};
}

/// What a step could be in a kernel that it shares with its neighbours.
struct Fusable {
  /// Whether its Operation can add it to a kopix::Chain, and how many images it takes there.
  bool is_link = false;
  int images = 0;
  /// Whether those images can be read past their edges, as a filter that wraps would.
  bool images_wrap = true;
  const FilterOptions* filter = nullptr;
};

inline constexpr Fusable plain_link{.is_link = true};

/// A step of a job, with its options. steps/registry.hpp says how to add a kind.
class Step {
 public:
  virtual ~Step() = default;

  [[nodiscard]] virtual Needs needs() const { return {}; }
  /// Is called once, before Kokkos starts. Opens any darks and masks. Throws if the step cannot take this
  /// input.
  virtual Effect plan(const StepInput& input) = 0;
  /// Takes all its memory from `workspace`. It is also called to count that memory, and then the result is
  /// not run. A step on all frames is prepared for each length of band, so it keeps what a first look found.
  [[nodiscard]] virtual Operation prepare(Workspace& workspace) const = 0;

  [[nodiscard]] virtual Fusable fusable() const { return {}; }
};

using Steps = std::vector<std::shared_ptr<Step>>;

/// With the name that the user called it by. One use of a name may give several steps.
struct NamedStep {
  std::string_view name;
  std::shared_ptr<Step> step;
};

}  // namespace kopix::job
