#pragma once

#include <memory>

#include "job/workspace.hpp"

namespace kopix::job {

/// Throws unless the file fits the image as it reaches the step. An axis of length 1 serves all of the
/// image's.
Calibration open_operand(const StepInput& input, const ImageOpener& open, bool may_be_complex);

/// The second image of an arithmetic step. One whole frame stays on the device; of anything more, each part
/// of the input reads its own.
class HeldOperand {
 public:
  HeldOperand(Workspace& workspace, const Calibration& file);

  /// What lies on a part of the step's input, with that `shape`. It lasts until the next call.
  [[nodiscard]] Frames on(const Exec& exec, const Part& part, const Shape& shape) const;

 private:
  /// It waits.
  void load(const Exec& exec, const Part& part) const;

  Calibration m_file;
  /// Whether the parts need different frames, or different rows.
  bool m_by_frames;
  bool m_by_rows;
  OwnedFrames m_image;
  std::shared_ptr<const Buffer> m_buffer;
};

}  // namespace kopix::job
