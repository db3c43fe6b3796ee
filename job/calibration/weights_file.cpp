#include "job/calibration/weights_file.hpp"

#include <cmath>
#include <cstring>
#include <limits>
#include <string_view>
#include <vector>

#include <kopix/error.hpp>
#include <kopix/options/morphology.hpp>

#include "common/buffer.hpp"
#include "common/failure.hpp"

namespace kopix::job {
namespace {

Weights read_weights(const StepInput& input, const Source& file, std::string_view role) {
  // As f64, so many take 128 MiB beside --memory.
  constexpr std::int64_t most_weights = std::int64_t{1} << 24;
  const Contents& found = file.contents;
  Shape shape = found.shape;
  if (is_complex(found.type)) fail(file.path, "a ", role, " must be real, but this is complex");
  if (shape.channels > 1 && (shape.frames > 1 || found.metadata->colours == Colours::rgb || found.alpha))
    fail(file.path, "a ", role, " has one channel, but this has ", shape.channels);
  // A short last axis is read as channels.
  if (shape.channels > 1) shape = {shape.rows, shape.cols, shape.channels};
  if (shape.frames > 1 && input.image().shape.frames == 1)
    fail(file.path, "this ", role, " has three axes, but the image is one frame, and no volume");
  if (shape.elements() > most_weights)
    fail(file.path, "a ", role, " may have at most 2^24 values, but this has ", shape.elements());

  const Buffer bytes(file.path, shape.elements() * size_of(found.type));
  file.read(0, bytes.all());
  std::vector<double> values(shape.elements());
  with_type(found.type, [&](auto value) {
    for (std::size_t index = 0; index < values.size(); ++index) {
      std::memcpy(&value, bytes.data() + index * sizeof value, sizeof value);
      values[index] = value;
      if (!std::isfinite(values[index]))
        fail(file.path, "a ", role, " must be finite, but this holds ", values[index]);
    }
  });
  return {shape, values};
}

/// What a raw file is taken to hold, unless its name says more.
constexpr Shape usual_shape{1, 3, 3};

}  // namespace

Weights read_kernel(const StepInput& input, const ImageOpener& open) {
  const Source file = open("kernel", usual_shape);
  Weights kernel = read_weights(input, file, "kernel");
  const Shape& shape = kernel.shape();
  if (shape.frames > 1 && shape.elements() > max_direct_weights)
    fail(file.path, "a kernel of three axes may have at most ", max_direct_weights, " weights, but this has ",
         shape.elements());
  const bool works_in_f32 = working_type(input.image().type) == ElementType::f32;
  for (const double weight : kernel.values()) {
    if (works_in_f32 && std::abs(weight) > std::numeric_limits<float>::max())
      fail(file.path, "a weight is ", weight, ", which f32 cannot hold; put convert --type f64 first");
  }
  return kernel;
}

Weights read_footprint(const StepInput& input, const ImageOpener& open) {
  const Source file = open("footprint", usual_shape);
  const MorphologyOptions options{.footprint = read_weights(input, file, "footprint")};
  try {
    validate(options);
  } catch (const Error& error) {
    fail(file.path, error.reason());
  }
  return options.footprint;
}

}  // namespace kopix::job
