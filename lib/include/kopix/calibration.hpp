#pragma once

#include <cstddef>
#include <optional>

#include <kopix/correct.hpp>
#include <kopix/image.hpp>
#include <kopix/pipeline.hpp>

namespace kopix {
namespace detail {

/// A member of an options struct that takes any real image, or is left out.
template <class Exec>
struct OptionalImage {
  OptionalImage() = default;
  template <class Argument>
  OptionalImage(const Argument& argument) : region(readable<Exec>(argument)) {}
  template <class Argument>
  OptionalImage(const std::optional<Argument>& argument) {
    if (argument) region = readable<Exec>(*argument);
  }

  std::optional<Region> region;
};

}  // namespace detail

/// Each image is one frame, or a stack whose mean is taken without its NaN. Any may be left out.
template <class Exec = Kokkos::DefaultExecutionSpace>
struct CalibrationFrames {
  /// What the detector reads after no exposure at all.
  detail::OptionalImage<Exec> bias = {};
  /// What it reads in the dark, bias included.
  detail::OptionalImage<Exec> dark = {};
  /// The raw frames' exposure over the dark's. They lose bias + dark_scale * (dark - bias).
  double dark_scale = 1;
  /// An even illumination as the detector read it. The result is a transmission.
  detail::OptionalImage<Exec> flat = {};
  /// The flat's exposure over the dark's, if that is not `dark_scale`.
  std::optional<double> flat_dark_scale = {};
  /// A flat that has lost its dark already. It is divided by its mean, so the result keeps its counts.
  detail::OptionalImage<Exec> master_flat = {};
  /// Stands for that mean, where `master_flat` is only a part of the detector's frame.
  std::optional<double> master_flat_mean = {};
  /// Turn this off for a part of the detector's frame, and call `check_gain` for all parts together.
  bool checks_gain = true;
};

/// Thrown for a flat that would leave most pixels without a result.
class UnusableFlat : public Error {
 public:
  using Error::Error;
};

/// Throws UnusableFlat unless a gain with this median and greatest value is usable. `has_lost_dark` says
/// whether a bias or a dark was subtracted to make it.
void check_gain(double median, double greatest, bool has_lost_dark);

/// The offset and the gain of a plan, or the same part of both. Without a flat the gain is empty.
template <class Exec = Kokkos::DefaultExecutionSpace>
struct CalibrationView {
  ImageView<void, typename Exec::memory_space> offset;
  ImageView<void, typename Exec::memory_space> gain;
};

/// Reduces calibration frames to an offset and a gain for each pixel, in their working type. They are not
/// needed afterwards. Construction allocates and waits. Calls that share a plan may run at the same time.
template <class Exec = Kokkos::DefaultExecutionSpace>
class CalibrationPlan {
 public:
  using Frame = Image<void, typename Exec::memory_space>;

  CalibrationPlan(const Exec& exec, const CalibrationFrames<Exec>& frames);

  /// What is subtracted from a raw frame.
  [[nodiscard]] const Frame& offset() const { return m_offset; }
  /// What the difference is divided by. Without a flat it is empty.
  [[nodiscard]] const Frame& gain() const { return m_gain; }
  [[nodiscard]] std::size_t workspace_bytes() const { return m_offset.bytes() + m_gain.bytes(); }
  /// The same beforehand, for calibration frames of this shape and working type.
  [[nodiscard]] static std::size_t workspace_bytes(const Shape& frame, ElementType type, bool has_flat) {
    return (has_flat ? 2 : 1) * image_bytes(type, {1, frame.rows, frame.cols, frame.channels});
  }

 private:
  Frame m_offset;
  Frame m_gain;
};

/// destination = (raw - offset) / gain, or `fill` where gain <= 0. It may run in place.
template <class Exec, class Raw, class Destination>
void correct(const Exec& exec, const Raw& raw, const Destination& destination,
             const CalibrationView<Exec>& view, const CorrectOptions& options = {}) {
  if (view.gain.empty()) return correct(exec, raw, view.offset, destination);
  detail::run_correct(detail::precompiled(exec), detail::readable<Exec>(raw), region_of(view.offset),
                      region_of(view.gain), detail::writable<Exec>(destination), options,
                      detail::FlatKind::without_dark);
}

template <class Exec, class Raw, class Destination>
void correct(const Exec& exec, const Raw& raw, const Destination& destination,
             const CalibrationPlan<Exec>& plan, const CorrectOptions& options = {}) {
  correct(exec, raw, destination, CalibrationView<Exec>{plan.offset(), plan.gain()}, options);
}

/// destination = filter((raw - offset) / gain) * scale + the options' offset, in one kernel.
template <class Exec, class Raw, class Destination>
void pipeline(const Exec& exec, const Raw& raw, const Destination& destination,
              const CalibrationView<Exec>& view, const PipelineOptions& options) {
  if (view.gain.empty()) return pipeline(exec, raw, view.offset, destination, options);
  detail::run_pipeline(detail::precompiled(exec), detail::readable<Exec>(raw), region_of(view.offset),
                       region_of(view.gain), detail::writable<Exec>(destination), options,
                       detail::FlatKind::without_dark);
}

template <class Exec, class Raw, class Destination>
void pipeline(const Exec& exec, const Raw& raw, const Destination& destination,
              const CalibrationPlan<Exec>& plan, const PipelineOptions& options) {
  pipeline(exec, raw, destination, CalibrationView<Exec>{plan.offset(), plan.gain()}, options);
}

}  // namespace kopix
