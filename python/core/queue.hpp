#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <kopix/options/fft.hpp>
#include <kopix/options/filter.hpp>
#include <kopix/options/median.hpp>
#include <kopix/options/morphology.hpp>
#include <kopix/options/reduce.hpp>
#include <kopix/options/warp.hpp>

#include "common/source.hpp"
#include "python/core/plan_cache.hpp"

// What the bindings ask of the library. It names nothing of Kokkos or of Python.

namespace kopix::python {

using Pixels = ResidentStack;

enum class Pairwise : std::uint8_t { add, subtract, hypot };
enum class Transform : std::uint8_t { fft, ifft, rfft, irfft };

struct StepOption {
  std::string name;
  std::string help;
  std::string value_name;
  bool takes_image = false;
  bool holds_weights = false;
  bool is_required = false;
};

struct StepDeclaration {
  std::string name;
  std::string summary;
  std::string result_type;
  std::vector<StepOption> options;
};

struct StepCall {
  std::string name;
  Pixels input;
  bool has_frame_axis = false;
  bool has_channel_axis = false;
  /// As the tool would get them.
  std::map<std::string, std::string> texts;
  std::map<std::string, Pixels> images;
};

/// What a step gives beside its pixels.
struct StepReport {
  /// It may have left frames out.
  std::int64_t frames = 0;
  std::optional<StackStatistics> statistics;
  /// For each frame: the shift down and along, the quality and the angle.
  std::vector<std::array<double, 4>> matches;
};

/// An instance of an execution space. Its calls run in order, and only one thread at a time may use any
/// queue.
class Queue {
 public:
  Queue() = default;
  Queue(const Queue&) = delete;
  Queue& operator=(const Queue&) = delete;
  virtual ~Queue() = default;

  virtual void wait() = 0;
  virtual void fill(const Pixels& to, double value) = 0;
  virtual void convert(const Pixels& from, const Pixels& to) = 0;
  /// For hypot, all three hold f32, or all f64.
  virtual void pairwise(const Pixels& left, const Pixels& to, Pairwise kind, const Pixels& right) = 0;
  virtual void filter(const Pixels& from, const Pixels& to, const FilterOptions& options) = 0;
  virtual void correlate(const Pixels& from, const Pixels& to, const KernelOptions& options) = 0;
  virtual void median(const Pixels& from, const Pixels& to, const MedianOptions& options) = 0;
  virtual void rank_filter(const Pixels& from, const Pixels& to, const RankOptions& options) = 0;
  virtual void extreme(const Pixels& from, const Pixels& to, bool greatest,
                       const MorphologyOptions& options) = 0;
  /// By `map` if there is one, and else by `affine`.
  virtual void warp(const Pixels& from, const Pixels& to, const AffineMap& affine,
                    const std::optional<Pixels>& map, const WarpOptions& options) = 0;
  virtual void transform(const Pixels& from, const Pixels& to, Transform kind, const FftOptions& options) = 0;
  /// `output` is as describe_step says, or empty for a step that gives only numbers.
  virtual StepReport run_step(const StepCall& call, const Pixels& output) = 0;
};

}  // namespace kopix::python

namespace kopix::job {

/// On a GPU it runs on `stream`, or without one on Kokkos's own.
std::unique_ptr<python::Queue> make_queue(std::optional<std::uintptr_t> stream, python::PlanCache& plans);

// These two do not need Kokkos to be running.
std::vector<python::StepDeclaration> declare_steps();
Contents describe_step(const python::StepCall& call);

}  // namespace kopix::job

#ifndef KOPIX_JOB_ON_HOST
// Only a GPU build has this copy of the namespace above.
namespace kopix::job_on_host {

std::unique_ptr<python::Queue> make_queue(std::optional<std::uintptr_t> stream, python::PlanCache& plans);

}  // namespace kopix::job_on_host
#endif
