#include "calibration.hpp"

#include <cstring>
#include <string>

#include <kopix/arithmetic.hpp>
#include <kopix/copy.hpp>

namespace kopix::cli {
namespace {

Blocks blocks_for(const Contents& stack) {
  return {.frames =
              items_per_piece(image_bytes(stack.type, with_frames(stack.shape, 1)), stack.shape.frames)};
}

}  // namespace

Image<void> mean_frame(const Exec& exec, const Calibration& file, const Contents& result) {
  const Contents& stack = file.source.contents;
  const Shape shape = with_frames(result.shape, 1);
  const std::string label = "mean of " + file.source.path.string();
  const Image<double> sum(label, shape);
  const Image<double> count(label, {.rows = 1, .cols = 1});
  Image<void> mean(label, result.type, shape);
  fill(exec, sum, 0.0);
  fill(exec, count, static_cast<double>(stack.shape.frames));
  stream(
      exec, stack.shape.frames,
      [&](const HostFrames& block, std::int64_t first) { file.source.read(first, bytes_of(block)); },
      [&](const Frames& frames, const Frames& /*result*/, std::int64_t /*first*/) {
        const Frames part = frames.roi(file.origin.row, file.origin.col, shape.rows, shape.cols);
        for (std::int64_t frame = 0; frame < part.frames(); ++frame) add(exec, sum, part.frame(frame), sum);
      },
      nullptr, StreamPlan<Exec>(exec, stream_options(blocks_for(stack), stack)));
  divide(exec, sum, count.broadcast_to(shape), mean);
  exec.fence("kopix::cli::mean_frame");
  return mean;
}

Footprint mean_frame_footprint(const Calibration& file, const Contents& result) {
  const Contents& stack = file.source.contents;
  const Shape shape = with_frames(result.shape, 1);
  return {.kept = image_bytes(result.type, shape) + stack.reader_bytes,
          .passing = image_bytes(ElementType::f64, shape) + stream_bytes(blocks_for(stack), stack) -
                     stack.reader_bytes};
}

Image<std::uint8_t> load_mask(const Exec& exec, const std::optional<Calibration>& file, const Shape& shape) {
  if (!file) return {};
  const Contents& contents = file->source.contents;
  Image<std::uint8_t> mask(file->source.path.string(), {1, shape.rows, shape.cols, contents.shape.channels});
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
  upload(exec, whole.roi(file->origin.row, file->origin.col, shape.rows, shape.cols), mask);
  exec.fence("kopix::cli::mask");
  return mask;
}

Footprint mask_footprint(const Calibration& file) {
  const Contents& contents = file.source.contents;
  return {.kept = image_bytes(ElementType::u8, contents.shape) + contents.reader_bytes,
          .passing = contents.frame_bytes()};
}

}  // namespace kopix::cli
