#include "job/step_input.hpp"

#include <algorithm>
#include <cmath>

#include "common/failure.hpp"

namespace kopix::job {
namespace {

void record(const Effect& effect, std::int64_t frames, Changes& changes) {
  if (effect.geometry == Geometry::spectrum || effect.geometry == Geometry::remapped) changes.pixels.reset();
  if (changes.pixels) changes.pixels = changes.pixels->then(effect.pixels);
  if (effect.reference) changes.reference = changes.input_frame(*effect.reference);
  if (changes.frames) changes.frames = changes.frames->then(effect.frames);
  if (effect.bins.count > 1 && changes.frames) {
    changes.bins.count *= effect.bins.count;
    changes.bins.are_sums |= effect.bins.are_sums;
    changes.bins.levels.push_back({effect.bins.count, changes.frames->step});
    changes.frames->step *= effect.bins.count;
  }
  changes.channels = changes.channels.then(effect.channels);
  changes.values = std::max(changes.values, effect.values);
  changes.is_normalised |= effect.normalises;
  changes.mixes_neighbours |= effect.mixes_neighbours;
  changes.is_resampled |= (effect.geometry == Geometry::resampled || effect.geometry == Geometry::warped) &&
                          effect.pixels != PixelMap{};
  changes.is_resampled |= effect.geometry == Geometry::remapped;
  if (effect.joining == Joining::none) return;
  changes.joining = effect.joining;
  changes.joined_frames = frames;
}

/// An alpha channel that is kept alone is the data.
std::optional<Alpha> alpha_after(const Effect& effect, Alpha alpha) {
  const std::int64_t distance = alpha.channel - effect.channels.first;
  alpha.channel = distance / effect.channels.step;
  if (effect.rescales_alpha) alpha.opaque = opaque_in(effect.type);
  const bool is_kept =
      distance % effect.channels.step == 0 && alpha.channel >= 0 && alpha.channel < effect.shape.channels;
  return is_kept && effect.shape.channels > 1 ? std::optional(alpha) : std::nullopt;
}

}  // namespace

StepInput::StepInput(const Source& source)
    : m_source(source), m_image(source.contents), m_uncropped(m_image.shape) {}

void StepInput::apply(std::string_view step, const Effect& effect) {
  record(effect, m_image.shape.frames, m_image.changes);
  if (effect.swaps_frames_and_rows) {
    m_image.changes = {.original = effect.shape, .before_swap = std::make_shared<const Contents>(m_image)};
    m_image.has_frame_axis = true;
    m_image.row_order = RowOrder::unstated;
  }
  m_image.shape = effect.shape;
  m_image.type = effect.type;
  if (m_image.alpha) m_image.alpha = alpha_after(effect, *m_image.alpha);
  m_image.has_frame_axis &= !effect.drops_frame_axis;
  m_image.has_channel_axis &= !effect.drops_channel_axis;
  m_last_step = step;
  if (effect.geometry == Geometry::cropped) {
    m_origin.row += std::llround(effect.pixels.offset[0]);
    m_origin.col += std::llround(effect.pixels.offset[1]);
  } else if (effect.geometry != Geometry::kept && effect.geometry != Geometry::spectrum) {
    // A later dark, flat or mask must fit the image as this step leaves it.
    m_uncropped = effect.shape;
    m_origin = {};
    m_last_reshaping = step;
  }
  if (effect.geometry == Geometry::turned || effect.geometry == Geometry::warped ||
      effect.geometry == Geometry::remapped)
    m_last_turn = step;
}

Calibration StepInput::open_calibration(const ImageOpener& open, std::string_view role) const {
  return open_fitting(open, role, false);
}

Calibration StepInput::open_mask(const ImageOpener& open) const {
  Calibration mask = open_fitting(open, "mask", true);
  const std::int64_t frames = mask.source.contents.shape.frames;
  if (frames != 1) fail(mask.source.path, "a mask is one frame, but this has ", frames);
  return mask;
}

Calibration StepInput::open_fitting(const ImageOpener& open, std::string_view role, bool is_mask) const {
  if (!m_last_turn.empty()) {
    fail<UsageError>(m_source.path, "correct would lay its frames the wrong way round after ", m_last_turn,
                     "; put correct before ", m_last_turn);
  }
  const Source source = open(role, m_uncropped);
  const Path& path = source.path;
  const Contents& found = source.contents;
  if (is_complex(found.type)) fail(path, "a ", role, " must be real, but this is complex");
  require_alpha_last(path, found);
  // Its three planes would be averaged.
  if (found.doubt == Doubt::frames_or_colours && m_image.doubt == found.doubt)
    fail_for_doubt(m_source.path, m_image, text("the ", role));
  // A file that cannot say that its last channel is alpha may be made from an input that does.
  const std::int64_t wanted = m_image.data_shape().channels;
  const std::int64_t channels =
      !found.alpha && found.shape.channels == m_image.shape.channels ? wanted : found.data_shape().channels;
  const auto fits = [&](const Shape& shape) {
    return found.shape.rows == shape.rows && found.shape.cols == shape.cols &&
           (channels == wanted || (is_mask && channels == 1));
  };
  if (fits(m_uncropped) || fits(m_image.shape)) {
    const bool both_state_order =
        found.row_order != RowOrder::unstated && m_image.row_order != RowOrder::unstated;
    return {.source = source,
            .is_upside_down = both_state_order && found.row_order != m_image.row_order,
            .origin = fits(m_uncropped) ? m_origin : Origin{},
            .channels = channels};
  }
  fail(path, "its frames are ", frame_size(found.shape), found.alpha ? " with alpha" : "", ", but those of ",
       m_source.path.string(), " are ", frame_size(m_uncropped), m_image.alpha ? " with alpha" : "",
       m_last_reshaping.empty() ? "" : text(" after ", m_last_reshaping),
       same_frame_size(m_uncropped, m_image.shape) ? "" : ", cropped to " + frame_size(m_image.shape),
       m_last_reshaping.empty()
           ? ""
           : text("; if it lies as the input does, put correct before ", m_last_reshaping));
}

}  // namespace kopix::job
