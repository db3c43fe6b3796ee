// OpenCV's nearest form of each job, offered as many threads as Kokkos has.

#include <opencv2/imgproc.hpp>

#include "device.hpp"
#include "job.hpp"

namespace bench {
namespace {

int depth_of(ElementType type) {
  return kopix::with_type(type, [](auto zero) -> int {
    // OpenCV has no u32, and no case uses one.
    return cv::DataType<
        std::conditional_t<std::is_same_v<decltype(zero), std::uint32_t>, int, decltype(zero)>>::depth;
  });
}

/// Planes follow one another as more rows; LayoutLeft is its transpose.
cv::Mat as_matrix(const Region& image) {
  const kopix::Shape shape = image.shape();
  const std::int64_t planes = image.strides[3] == 1 ? 1 : shape.channels;
  return {static_cast<int>(shape.rows * planes), static_cast<int>(shape.cols),
          CV_MAKETYPE(depth_of(image.type), static_cast<int>(shape.channels / planes)), image.data,
          static_cast<std::size_t>(std::max(image.strides[1], image.strides[2]) * size_of(image.type))};
}

cv::Mat as_kernel(const kopix::Numbers& taps, std::int64_t divisor) {
  if (taps.values().empty()) return cv::Mat::ones(1, 1, CV_64F);
  return cv::Mat(taps.values(), true) / static_cast<double>(divisor);
}

}  // namespace

Call opencv_call(const Job& job) {
  const bool is_offered = job.operation == Operation::subtract ||
                          (job.operation == Operation::convert && job.destination.extents[3] == 1) ||
                          (job.operation == Operation::filter && is_one_frame_of_one_type(job));
  if (!is_offered) return {};
  cv::setNumThreads(host_threads());
  const cv::Mat source = as_matrix(job.sources[0]);
  const cv::Mat destination = as_matrix(job.destination);
  if (job.operation == Operation::convert)
    return [=] { source.convertTo(destination, destination.type(), job.convert.scale, job.convert.offset); };
  if (job.operation == Operation::subtract) {
    return [=, dark = as_matrix(job.sources[1])] {
      cv::subtract(source, dark, destination, cv::noArray(), CV_32F);
    };
  }
  if (job.filter.border == kopix::Border::reflect) {
    const int taps = static_cast<int>(job.filter.horizontal.values().size());
    const double sigma = (taps - 1) / 8.0;
    return [=] { cv::GaussianBlur(source, destination, {taps, taps}, sigma, sigma, cv::BORDER_REFLECT); };
  }
  return [=, horizontal = as_kernel(job.filter.horizontal, job.filter.divisor),
          vertical = as_kernel(job.filter.vertical, job.filter.divisor)] {
    cv::sepFilter2D(source, destination, -1, horizontal, vertical, {-1, -1}, 0, cv::BORDER_CONSTANT);
  };
}

}  // namespace bench
