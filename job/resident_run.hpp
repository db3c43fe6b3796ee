#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "job/workspace.hpp"

namespace kopix::job {

/// A job whose input and output both lie where it computes. Its stages run one after another, and none of
/// them but the first may take a first look. Nothing is read, and nothing is transferred.
class ResidentRun {
 public:
  /// It prepares the steps, which may look at `input`.
  ResidentRun(const Exec& exec, Job job, const Frames& input);
  ResidentRun(const ResidentRun&) = delete;
  ResidentRun& operator=(const ResidentRun&) = delete;

  [[nodiscard]] const Job& job() const { return m_job; }
  [[nodiscard]] std::int64_t bytes() const { return m_footprint.kept; }
  /// If so, it serves only that input.
  [[nodiscard]] bool has_looked() const { return m_has_looked; }

  /// `output` has the result's shape and type, or is empty for a step that gives only numbers. Returns how
  /// many of its frames were filled, since a step may drop some.
  [[nodiscard]] std::int64_t run(const Exec& exec, const Frames& input, const Frames& output) const;

 private:
  struct Prepared {
    Operation operation;
    /// How many frames it takes at a time, or 0 for all.
    std::int64_t block = 0;
    /// Is empty for the last stage.
    OwnedFrames result;
  };

  [[nodiscard]] std::int64_t run_stage(const Exec& exec, std::size_t index, const Frames& input,
                                       const Frames& output) const;

  Job m_job;
  Ranks m_alone;
  Footprint m_footprint;
  bool m_has_looked = false;
  std::optional<std::vector<std::int64_t>> m_kept_frames;
  std::vector<Prepared> m_stages;
};

}  // namespace kopix::job
