#pragma once

#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include <kopix/options/convert.hpp>
#include <kopix/options/filter.hpp>

#include "job/step_input.hpp"

namespace kopix::cli {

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

struct Needs {
  Reads reads = Reads::any_order;
  bool takes_complex = false;
  /// Whether it treats alpha like any channel. Otherwise it sees only the others.
  bool takes_alpha = false;
};

/// The part of kopix::pipeline that a step could be, if any.
struct Fusable {
  const Correction* correction = nullptr;
  const FilterOptions* filter = nullptr;
  const ConvertOptions* conversion = nullptr;
};

/// A step of a job, with its options. steps/registry.hpp says how to add a kind.
class Step {
 public:
  virtual ~Step() = default;

  [[nodiscard]] virtual Needs needs() const { return {}; }
  /// Is called once, before Kokkos starts. Throws if the step cannot take this input.
  virtual Effect plan(const StepInput& input) = 0;
  /// Takes all its memory from `workspace`. It is also called to count that memory, and then the result is
  /// not run.
  [[nodiscard]] virtual Operation prepare(Workspace& workspace) const = 0;

  [[nodiscard]] virtual Fusable fusable() const { return {}; }
  /// The darks, flats and masks that plan() opened.
  [[nodiscard]] virtual std::vector<const Calibration*> calibrations() const { return {}; }
};

using Steps = std::vector<std::shared_ptr<Step>>;

/// With the name that the user called it by. One use of a name may give several steps.
struct NamedStep {
  std::string_view name;
  std::shared_ptr<Step> step;
};

}  // namespace kopix::cli
