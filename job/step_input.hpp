#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>

#include "common/source.hpp"
#include "job/calibration/correction.hpp"
#include "job/row_window.hpp"

namespace kopix::job {

/// What a step does to the places of pixels, which decides the darks that fit later. A crop with a step
/// thins the pixels out, and a negative step turns them. A warp does both by a matrix, and a remapping by
/// none.
enum class Geometry : std::uint8_t { kept, cropped, thinned, turned, resampled, warped, remapped, spectrum };

/// What a step makes of the image. An output's metadata follows from this.
struct Effect {
  Shape shape;
  ElementType type;
  Values values = Values::rescaled;
  /// Without one, the step gets whole frames.
  std::optional<RowWindow> window = {};
  /// Whether most pixels are made of their neighbours too.
  bool mixes_neighbours = false;
  Geometry geometry = Geometry::kept;
  /// Where the result's pixels, frames and channels lie in the input.
  PixelMap pixels = {};
  Stride frames = {};
  Stride channels = {};
  /// For a step that bins frames, whose `frames` are then as they were.
  FrameBins bins = {};
  bool drops_frame_axis = false;
  bool drops_channel_axis = false;
  /// Whether opaque alpha takes the value that is usual in the new type.
  bool rescales_alpha = false;
  Joining joining = Joining::none;
  /// The frame onto which the others are shifted.
  std::optional<std::int64_t> reference = {};
  /// Whether the values are only good to look at.
  bool is_for_display = false;
  /// Then nothing above says where the result lies in the input.
  bool swaps_frames_and_rows = false;
  /// Whether all frames are scaled to the level of the first.
  bool normalises = false;
};

/// Gives a dark, flat or mask, which a front end has as a file or an array. `role` is what it is to the job,
/// and `shape` what its frames should be like, for a file that does not say.
using ImageOpener = std::function<Source(std::string_view role, const Shape& shape)>;

/// The image that reaches a step, as the steps before it have left it.
class StepInput {
 public:
  explicit StepInput(const Source& source);

  /// The job's input.
  [[nodiscard]] const Source& source() const { return m_source; }
  [[nodiscard]] const Contents& image() const { return m_image; }
  [[nodiscard]] std::string_view last_step() const { return m_last_step; }

  /// Throws unless it fits the image. After a crop, it may be cropped already, or have the earlier
  /// size.
  [[nodiscard]] Calibration open_calibration(const ImageOpener& open, std::string_view role) const;
  /// A mask must also be one frame. One channel of it may serve all.
  [[nodiscard]] Calibration open_mask(const ImageOpener& open) const;

  /// Becomes the input of the next step.
  void apply(std::string_view step, const Effect& effect);

 private:
  [[nodiscard]] Calibration open_fitting(const ImageOpener& open, std::string_view role, bool is_mask) const;

  const Source& m_source;
  Contents m_image;
  /// The image before the crops since the last turn or resampling, and where it lies in that.
  Shape m_uncropped;
  Origin m_origin;
  std::string_view m_last_reshaping;
  std::string_view m_last_turn;
  std::string_view m_last_step;
};

}  // namespace kopix::job
