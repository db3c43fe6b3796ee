#include "pipeline.hpp"

#include <algorithm>
#include <functional>
#include <variant>
#include <vector>

#include <kopix/kopix.hpp>

#include "io/buffer.hpp"

namespace kopix::cli {
namespace {

using Exec = Kokkos::DefaultExecutionSpace;
using Frames = ImageView<void>;

/// Runs a stage on a block of frames, and returns a view of the result.
using Operation = std::function<Frames(const Frames&)>;

Shape with_frames(Shape shape, std::int64_t frames) {
  shape.frames = frames;
  return shape;
}

ImageView<void, Kokkos::HostSpace> host_view(const Buffer& buffer, const Frames& like) {
  return {buffer.data(), like.type(), like.shape(), dense_strides(like.shape())};
}

/// Uploads a file block by block, and calls `use` with each.
template <class Use>
void for_each_block(const Exec& exec, const Source& source, std::int64_t block, Use use) {
  const Contents contents = source.reader->contents();
  const Image<void> on_device(source.path.string(), contents.type, with_frames(contents.shape, block));
  const Buffer on_host(source.path, block * contents.frame_bytes());
  for (std::int64_t first = 0; first < contents.shape.frames; first += block) {
    const Frames frames = on_device.frame_range(0, std::min(block, contents.shape.frames - first));
    source.reader->read(first, on_host.first(frames.frames() * contents.frame_bytes()));
    upload(exec, host_view(on_host, frames), frames);
    use(frames);
    exec.fence("kopix::cli::block");
  }
}

/// The mean frame of a dark or flat, summed in f64, in the size and type of `result`.
Image<void> mean_frame(const Exec& exec, const Calibration& calibration, const Contents& result) {
  const Contents stack = calibration.source.reader->contents();
  const Shape shape = with_frames(result.shape, 1);
  const std::string label = "mean of " + calibration.source.path.string();
  const Image<double> sum(label, shape);
  const Image<double> count(label, {.rows = 1, .cols = 1});
  Image<void> mean(label, result.type, shape);
  fill(exec, sum, 0.0);
  fill(exec, count, static_cast<double>(stack.shape.frames));
  const std::int64_t block = frames_per_block(stack.shape.frames, stack.frame_bytes());
  for_each_block(exec, calibration.source, block, [&](const Frames& frames) {
    const Frames part = frames.roi(calibration.origin.row, calibration.origin.col, shape.rows, shape.cols);
    for (std::int64_t frame = 0; frame < part.frames(); ++frame) add(exec, sum, part.frame(frame), sum);
  });
  divide(exec, sum, count.broadcast_to(shape), mean);
  exec.fence("kopix::cli::mean_frame");
  return mean;
}

/// Allocates what a stage needs for blocks of some length.
class OperationMaker {
 public:
  OperationMaker(const Exec& exec, const Stage& stage, std::int64_t block)
      : m_exec(exec), m_stage(&stage), m_shape(with_frames(stage.result.shape, block)) {}

  Operation operator()(const CropStep& crop) const {
    return [crop, shape = m_shape](const Frames& frames) {
      return frames.roi(crop.rows.begin, crop.cols.begin, shape.rows, shape.cols);
    };
  }

  Operation operator()(const CorrectStep& step) const {
    const auto mean_of = [&](const std::optional<Calibration>& calibration) {
      return calibration ? mean_frame(m_exec, *calibration, m_stage->result) : Image<void>();
    };
    return into_new_image("corrected frames",
                          [step, dark = mean_of(m_stage->dark), flat = mean_of(m_stage->flat)](
                              const Exec& exec, const Frames& raw, const Frames& result) {
                            if (step.flat) {
                              correct(exec, raw, dark, flat, result, step.options);
                            } else {
                              correct(exec, raw, dark, result);
                            }
                          });
  }

  Operation operator()(const FilterStep& step) const {
    return into_new_image("filtered frames",
                          [plan = FilterPlan<Exec>(m_exec, m_shape, step.options)](
                              const Exec& exec, const Frames& frames, const Frames& result) {
                            filter(exec, frames, result, plan);
                          });
  }

  Operation operator()(const ConvertStep& step) const {
    return into_new_image("converted frames",
                          [step](const Exec& exec, const Frames& frames, const Frames& result) {
                            convert(exec, frames, result, step.options);
                          });
  }

 private:
  template <class Call>
  Operation into_new_image(const char* label, const Call& call) const {
    return [exec = m_exec, call,
            image = Image<void>(label, m_stage->result.type, m_shape)](const Frames& frames) {
      const Frames result = image.frame_range(0, frames.frames());
      call(exec, frames, result);
      return result;
    };
  }

  Exec m_exec;
  const Stage* m_stage;
  Shape m_shape;
};

}  // namespace

void run_stages(const Job& job, Writer& output) {
  const Exec exec;
  const Contents input = job.input.reader->contents();
  const Contents result = job.result();
  std::int64_t bytes_per_frame = input.frame_bytes();
  for (const Stage& stage : job.stages) bytes_per_frame += stage.result.frame_bytes();
  const std::int64_t block = frames_per_block(input.shape.frames, bytes_per_frame);

  std::vector<Operation> operations;
  operations.reserve(job.stages.size());
  for (const Stage& stage : job.stages) {
    operations.push_back(std::visit(OperationMaker(exec, stage, block), stage.step));
  }
  const Buffer on_host(job.input.path, block * result.frame_bytes());
  for_each_block(exec, job.input, block, [&](Frames frames) {
    for (const Operation& operation : operations) frames = operation(frames);
    download(exec, frames, host_view(on_host, frames));
    exec.fence("kopix::cli::download");
    output.append(on_host.first(frames.frames() * result.frame_bytes()));
  });
}

}  // namespace kopix::cli
