#include "job/calibration.hpp"

#include <cstring>
#include <string>

#include <kopix/convert.hpp>
#include <kopix/statistics.hpp>

#include "job/stack/running_totals.hpp"

namespace kopix::cli {
namespace {

Blocks blocks_for(const Contents& stack) {
  return {.frames =
              items_per_piece(padded_bytes(stack.type, with_frames(stack.shape, 1)), stack.shape.frames)};
}

/// The file's frames with their rows in the input's order, and without alpha.
template <class View>
View upright(const Calibration& file, const View& frames) {
  return (file.is_upside_down ? frames.flipped_vertically() : frames).channel_range(0, file.channels);
}

template <class View>
View part_under(const Shape& image, const Origin& origin, const View& frames) {
  return frames.roi(origin.row, origin.col, image.rows, image.cols);
}

/// A master flat is taken whole, so that a crop does not change the mean that it is divided by.
bool is_taken_whole(const Correction& correction, const Calibration& file) {
  return correction.master_flat && &file == &*correction.master_flat;
}

Shape mean_shape(const Correction& correction, const Calibration& file) {
  const Shape& shape =
      is_taken_whole(correction, file) ? file.source.contents.shape : correction.result.shape;
  return {1, shape.rows, shape.cols, file.channels};
}

Image<void> mean_frame(const Exec& exec, const Correction& correction, const Calibration& file) {
  const Contents& stack = file.source.contents;
  const Shape shape = mean_shape(correction, file);
  const Origin origin = is_taken_whole(correction, file) ? Origin{} : file.origin;
  Image<void> mean("mean of " + file.source.path.string(), correction.result.type, shape);
  std::optional<RunningTotals> totals;
  if (stack.shape.frames > 1) totals.emplace(Combination::mean, shape).reset(exec);
  stream(
      exec, stack.shape.frames,
      [&](const HostFrames& block, std::int64_t first) { file.source.read(first, bytes_of(block)); },
      [&](const Frames& frames, const Frames& /*result*/, std::int64_t /*first*/) {
        const Frames part = part_under(shape, origin, upright(file, frames));
        if (totals) return totals->add_group(exec, part);
        convert(exec, part, mean);
      },
      nullptr, StreamPlan<Exec>(exec, stream_options(blocks_for(stack), stack)));
  if (totals) totals->finish(exec, stack, mean);
  exec.fence("kopix::cli::mean_frame");
  return mean;
}

/// 0 times an infinity is NaN, which statistics skip.
double finite_mean(const Exec& exec, const Image<void>& frame) {
  const Image<void> finite("finite values", frame.type(), frame.shape());
  convert(exec, frame, finite, {.scale = 0});
  add(exec, finite, frame, finite);
  return statistics(exec, finite).total.mean;
}

CalibrationPlan<Exec> load_calibration(const Exec& exec, const Correction& correction) {
  const auto mean_of = [&](const std::optional<Calibration>& file) {
    return file ? std::optional(mean_frame(exec, correction, *file)) : std::nullopt;
  };
  const auto bias = mean_of(correction.bias);
  const auto dark = mean_of(correction.dark);
  const auto flat = mean_of(correction.flat);
  const auto master_flat = mean_of(correction.master_flat);
  CalibrationFrames<Exec> frames{.bias = bias,
                                 .dark = dark,
                                 .dark_scale = correction.dark_scales.of_input,
                                 .flat = flat,
                                 .flat_dark_scale = correction.dark_scales.of_flat};
  if (master_flat && correction.master_flat) {
    frames.master_flat =
        part_under(correction.result.shape, correction.master_flat->origin, master_flat->view());
    frames.master_flat_mean = finite_mean(exec, *master_flat);
  }
  try {
    return {exec, frames};
  } catch (const UnusableFlat& error) {
    fail(correction.calibrations().back()->source.path, reason_of(error),
         flat && (dark || bias)
             ? "; if it has lost its dark already, or is normalised, give it as --master-flat"
             : "");
  }
}

Footprint calibration_footprint(const Correction& correction) {
  const ElementType type = correction.result.type;
  const int planned = correction.flat || correction.master_flat ? 2 : 1;
  Footprint footprint{.kept = planned * padded_bytes(type, with_frames(correction.result.data_shape(), 1))};
  std::int64_t means = 0;
  for (const Calibration* file : correction.calibrations()) {
    const Contents& stack = file->source.contents;
    const Shape shape = mean_shape(correction, *file);
    means += padded_bytes(type, shape);
    footprint +=
        {.kept = stack.reader_bytes,
         .passing = (stack.shape.frames > 1 ? RunningTotals::bytes(shape) : padded_bytes(type, shape)) +
                    stream_bytes(blocks_for(stack), stack) - stack.reader_bytes};
  }
  footprint.passing += means;
  return footprint;
}

}  // namespace

std::shared_ptr<const CalibrationPlan<Exec>> hold_calibration(Workspace& workspace,
                                                              const Correction& correction) {
  return workspace.hold(calibration_footprint(correction), [&](const Workspace::Device& device) {
    return load_calibration(device.exec, correction);
  });
}

Image<std::uint8_t> load_mask(const Exec& exec, const std::optional<Calibration>& file, const Shape& shape) {
  if (!file) return {};
  const Contents& contents = file->source.contents;
  Image<std::uint8_t> mask(file->source.path.string(), {1, shape.rows, shape.cols, file->channels});
  const Buffer pixels(file->source.path, contents.frame_bytes());
  file->source.read(0, pixels.all());
  auto* const flags = reinterpret_cast<std::uint8_t*>(pixels.data());
  with_type(contents.type, [&](auto value) {
    for (std::int64_t index = 0; index < contents.frame_elements(); ++index) {
      std::memcpy(&value, flags + index * sizeof value, sizeof value);
      flags[index] = value == 0 ? 0 : 1;
    }
  });
  const ImageView<std::uint8_t, Kokkos::HostSpace> whole(flags, contents.shape);
  upload(exec, part_under(shape, file->origin, upright(*file, whole)), mask);
  exec.fence("kopix::cli::mask");
  return mask;
}

Footprint mask_footprint(const Calibration& file) {
  const Contents& contents = file.source.contents;
  return {.kept = padded_bytes(ElementType::u8, contents.shape) + contents.reader_bytes,
          .passing = contents.frame_bytes()};
}

}  // namespace kopix::cli
