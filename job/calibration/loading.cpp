#include "job/calibration/loading.hpp"

#include <cstring>
#include <string>

#include <kopix/convert.hpp>
#include <kopix/statistics.hpp>

#include "job/running_totals.hpp"

namespace kopix::job {
namespace {

/// The file's frames with their rows in the input's order, and without alpha.
template <class View>
View upright(const Calibration& file, const View& frames) {
  return (file.is_upside_down ? frames.flipped_vertically() : frames).channel_range(0, file.channels);
}

template <class View>
View part_under(const Shape& image, const Origin& origin, const View& frames) {
  return frames.roi(origin.row, origin.col, image.rows, image.cols);
}

/// The mean of the part of a stack that lies under `image`.
Image<void> mean_frame(Allocator& memory, const Calibration& file, ElementType type, const Shape& image,
                       const Origin& origin) {
  const Contents& stack = file.source.contents;
  const Shape shape{1, image.rows, image.cols, file.channels};
  Image<void> mean = memory.image("mean of " + file.source.path.string(), type, shape);
  memory.briefly([&](Allocator& brief) {
    const auto frame_bytes = static_cast<std::int64_t>(image_bytes(stack.type, with_frames(stack.shape, 1)));
    const Shape block = with_frames(stack.shape, items_per_piece(frame_bytes, stack.shape.frames));
    std::optional<RunningTotals> totals;
    if (stack.shape.frames > 1)
      totals.emplace(brief, Combination::mean, stack.type, with_frames(shape, block.frames));
    const auto plan =
        brief.plan<StreamPlan<Exec>>(StreamOptions{.input = {stack.type, block}, .overlap = false});
    brief.on_device([&](const Device& device) {
      const Exec& exec = device.exec;
      if (totals) totals->reset(exec);
      stream(
          exec, stack.shape.frames,
          [&](const HostFrames& frames, std::int64_t first) { file.source.read(first, bytes_of(frames)); },
          [&](const Frames& frames, const Frames& /*result*/, std::int64_t /*first*/) {
            const Frames part = part_under(shape, origin, upright(file, frames));
            if (totals) return totals->add_group(exec, part);
            convert(exec, part, mean);
          },
          nullptr, *plan);
      if (totals) totals->finish(exec, stack, mean);
      exec.fence("kopix::job::mean_frame");
    });
  });
  return mean;
}

/// 0 times an infinity is NaN, which statistics skip.
double finite_mean(Allocator& memory, const Frames& frame, ElementType type, const Shape& shape) {
  double mean = 0;
  memory.briefly([&](Allocator& brief) {
    const Image<void> finite = brief.image("finite values", type, shape);
    brief.on_device([&](const Device& device) {
      convert(device.exec, frame, finite, {.scale = 0});
      add(device.exec, finite, frame, finite);
      mean = statistics(device.exec, finite).total.mean;
    });
  });
  return mean;
}

CalibrationPlan<Exec> plan_of(const Exec& exec, const CalibrationFrames<Exec>& frames,
                              const Correction& correction) try {
  return {exec, frames};
} catch (const UnusableFlat& error) {
  fail(correction.calibrations().back()->source.path, error.reason(),
       correction.flat && (correction.dark || correction.bias)
           ? "; if it has lost its dark already, or is normalised, give it as --master-flat"
           : "");
}

}  // namespace

std::shared_ptr<const CalibrationPlan<Exec>> hold_calibration(Allocator& memory,
                                                              const Correction& correction) {
  const ElementType type = correction.result.type;
  const Shape image = correction.result.data_shape();
  for (const Calibration* file : correction.calibrations()) memory.count(file->source.contents.reader_bytes);
  std::shared_ptr<const CalibrationPlan<Exec>> plan;
  memory.briefly([&](Allocator& brief) {
    const auto mean_of = [&](const std::optional<Calibration>& file) {
      return file ? std::optional(mean_frame(brief, *file, type, image, file->origin)) : std::nullopt;
    };
    const auto bias = mean_of(correction.bias);
    const auto dark = mean_of(correction.dark);
    const auto flat = mean_of(correction.flat);
    CalibrationFrames<Exec> frames{.bias = bias,
                                   .dark = dark,
                                   .dark_scale = correction.dark_scales.of_input,
                                   .flat = flat,
                                   .flat_dark_scale = correction.dark_scales.of_flat};
    Image<void> master_flat;
    if (const std::optional<Calibration>& file = correction.master_flat) {
      // It is taken whole, so that a crop does not change the mean that it is divided by.
      const Shape& whole = file->source.contents.shape;
      master_flat = mean_frame(brief, *file, type, whole, {});
      frames.master_flat_mean =
          finite_mean(brief, master_flat, type, {1, whole.rows, whole.cols, file->channels});
    }
    plan = memory.hold(CalibrationPlan<Exec>::workspace_bytes(image, type, flat || correction.master_flat),
                       [&](const Device& device) {
                         if (correction.master_flat)
                           frames.master_flat =
                               part_under(image, correction.master_flat->origin, master_flat.view());
                         return plan_of(device.exec, frames, correction);
                       });
  });
  return plan;
}

std::shared_ptr<const Image<std::uint8_t>> hold_mask(Allocator& memory, const Calibration& mask,
                                                     const Shape& shape) {
  const Contents& contents = mask.source.contents;
  const Shape part{1, shape.rows, shape.cols, mask.channels};
  memory.count(contents.reader_bytes);
  const auto held = memory.hold(image_bytes(ElementType::u8, part), [&](const Device& /*device*/) {
    return Image<std::uint8_t>(mask.source.path.string(), part);
  });
  memory.briefly([&](Allocator& brief) {
    const Buffer pixels = brief.buffer(mask.source.path, contents.frame_bytes());
    brief.on_device([&](const Device& device) {
      mask.source.read(0, pixels.all());
      auto* const flags = reinterpret_cast<std::uint8_t*>(pixels.data());
      with_type(contents.type, [&](auto value) {
        for (std::int64_t index = 0; index < contents.frame_elements(); ++index) {
          std::memcpy(&value, flags + index * sizeof value, sizeof value);
          flags[index] = value == 0 ? 0 : 1;
        }
      });
      const ImageView<std::uint8_t, Kokkos::HostSpace> whole(flags, contents.shape);
      upload(device.exec, part_under(part, mask.origin, upright(mask, whole)), *held);
      device.exec.fence("kopix::job::mask");
    });
  });
  return held;
}

}  // namespace kopix::job
