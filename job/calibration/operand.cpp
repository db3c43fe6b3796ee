#include "job/calibration/operand.hpp"

#include <kopix/transfer.hpp>

#include "common/failure.hpp"
#include "job/row_reading.hpp"

namespace kopix::job {

Calibration open_operand(const StepInput& input, const ImageOpener& open, bool may_be_complex) {
  const Contents& image = input.image();
  const Source file = open("operand", with_frames(image.shape, 1));
  const Contents& found = file.contents;
  if (is_complex(found.type) && !may_be_complex) fail(file.path, "it is complex, which only multiply takes");
  require_alpha_last(file.path, found);
  const Shape wanted = image.data_shape();
  Shape shape = found.data_shape();
  // A file that cannot say that its last channel is alpha may be made from an input that does.
  if (!found.alpha && shape.channels == image.shape.channels) shape.channels = wanted.channels;
  const auto fits = [](std::int64_t extent, std::int64_t of_image) {
    return extent == 1 || extent == of_image;
  };
  if (!fits(shape.frames, wanted.frames) || !fits(shape.rows, wanted.rows) ||
      !fits(shape.cols, wanted.cols) || !fits(shape.channels, wanted.channels)) {
    fail(file.path, "it is ", shape.frames, " frames of ", frame_size(shape), ", but the image is ",
         wanted.frames, " of ", frame_size(wanted), " at that step; each axis must have that length, or 1");
  }
  const bool both_state_order =
      found.row_order != RowOrder::unstated && image.row_order != RowOrder::unstated;
  return {.source = file,
          .is_upside_down = both_state_order && found.row_order != image.row_order,
          .origin = {},
          .channels = shape.channels};
}

HeldOperand::HeldOperand(Workspace& workspace, const Calibration& file)
    : m_file(file),
      m_by_frames(file.source.contents.shape.frames > 1),
      m_by_rows(workspace.band_rows().value_or(INT64_MAX) < file.source.contents.shape.rows) {
  if (file.source.resident) return;
  if (m_by_rows) m_file.source = readable_by_rows(file.source);
  const Contents& contents = m_file.source.contents;
  Shape shape = with_frames(contents.shape, m_by_frames ? workspace.shape().frames : 1);
  if (m_by_rows) shape.rows = workspace.shape_with_halo().rows;
  workspace.count(contents.reader_bytes);
  m_image = workspace.image(file.source.path.string(), contents.type, shape);
  m_buffer =
      std::make_shared<Buffer>(workspace.buffer(file.source.path, shape.elements() * size_of(contents.type)));
  if (!m_by_frames && !m_by_rows) workspace.on_device([&](const Device& device) { load(device.exec, {}); });
}

void HeldOperand::load(const Exec& exec, const Part& part) const {
  const Source& source = m_file.source;
  const Shape& whole = source.contents.shape;
  const Shape shape{m_by_frames ? part.frames.count : 1, m_by_rows ? part.rows.count : whole.rows, whole.cols,
                    whole.channels};
  const HostFrames frames = host_view(*m_buffer, source.contents.type, shape);
  const std::int64_t first_row = m_file.is_upside_down ? whole.rows - part.rows.end() : part.rows.first;
  for (std::int64_t frame = 0; frame < shape.frames; ++frame) {
    const std::int64_t number = part.frame(frame, whole.frames);
    m_by_rows ? source.read_rows(number, first_row, bytes_of(frames.frame(frame)))
              : source.read(number, bytes_of(frames.frame(frame)));
  }
  upload(exec, frames, rows_of(m_image.frame_range(0, shape.frames), {0, shape.rows}));
  exec.fence("kopix::job::operand");
}

Frames HeldOperand::on(const Exec& exec, const Part& part, const Shape& shape) const {
  if (const std::optional<ResidentStack>& resident = m_file.source.resident)
    return frames_of(*resident)
        .frame_range(m_by_frames ? part.frames.first : 0, m_by_frames ? shape.frames : 1)
        .broadcast_to(shape);
  if (m_by_frames || m_by_rows) load(exec, part);
  Frames held = m_image.frame_range(0, m_by_frames ? shape.frames : 1).channel_range(0, m_file.channels);
  if (m_by_rows) held = rows_of(held, {0, shape.rows});
  if (m_file.is_upside_down) held = held.flipped_vertically();
  if (held.rows() > shape.rows) held = rows_of(held, part.rows);
  return held.broadcast_to(shape);
}

}  // namespace kopix::job
