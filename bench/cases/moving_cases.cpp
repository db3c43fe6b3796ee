// Jobs whose cost is their layout.

#include "placed.hpp"

namespace bench {
namespace {

using Exec = Kokkos::DefaultExecutionSpace;
using kopix::Channels;
using kopix::Shape;
using std::uint16_t;
using std::uint8_t;

/// `turn` makes the view that `call` is expected to copy.
template <class T, class Turn, class Move>
Job turn_job(const Shape& shape, const Turn& turn, const Move& move) {
  const Placed<T> source = whole<T>(shape);
  const Placed<T> destination = whole<T>(turn(source.view).shape());
  return {.operation = Operation::copy,
          .sources = {randomised(turn(source.view))},
          .destination = randomised(destination.view),
          .call = [=] { move(source.view, destination.view); }};
}

template <class T>
Job transpose_job(const Shape& shape) {
  using View = kopix::ImageView<T>;
  return turn_job<T>(
      shape, [](const View& source) { return source.transposed(); },
      [](const View& source, const View& destination) { kopix::transpose(Exec(), source, destination); });
}

template <class T>
Job rotate_job(const Shape& shape, int degrees) {
  using View = kopix::ImageView<T>;
  return turn_job<T>(
      shape, [=](const View& source) { return source.rotated(degrees); },
      [=](const View& source, const View& destination) {
        kopix::rotate(Exec(), source, destination, {degrees});
      });
}

Job reorder_job(const Shape& shape, const std::vector<std::int64_t>& order) {
  const Placed<uint8_t> source = whole<uint8_t>(shape);
  const Placed<uint8_t> destination = whole<uint8_t>(shape);
  return {.operation = Operation::copy,
          .sources = {randomised(source.view)},
          .destination = randomised(destination.view),
          .order = order,
          .call = [=] { kopix::reorder_channels(Exec(), source.view, destination.view, {order}); }};
}

Job right_to_left_job(std::int64_t rows, std::int64_t cols) {
  const Kokkos::View<float**, Kokkos::LayoutRight> right("right", rows, cols);
  const Kokkos::View<float**, Kokkos::LayoutLeft> left("left", rows, cols);
  return {.operation = Operation::copy,
          .sources = {randomised(kopix::image(right))},
          .destination = randomised(kopix::image(left)),
          .call = [=] { kopix::copy(Exec(), right, left); }};
}

template <class T>
Job channels_job(const Shape& shape, Channels from, Channels to) {
  return copy_job(whole<T>(shape, from), whole<T>(shape, to));
}

Job tall_upload_job(const Shape& shape) {
  Job job = upload_job(shape, 32);
  job.peer = {
      .name = "one flat copy", .call = flat_copy(job.sources[0], job.destination), .only_copies = true};
  return job;
}

}  // namespace

std::vector<Case> moving_cases() {
  using enum Channels;
  const std::int64_t side = on_gpu() ? 8192 : 4096;
  const Shape square{1, side, side};
  const Shape rgb{1, side, side, 3};
  const Shape region{1, side - 2, side - 5};
  const Shape video{on_gpu() ? 64 : 8, 1080, 1920, 3};
  const kopix::ConvertOptions to_unit{.scale = 2.0 / 255, .offset = -1.0};
  const kopix::ConvertOptions normalised{.channel_scales = {0.0171, 0.0175, 0.0174},
                                         .channel_offsets = {-2.118, -2.036, -1.804}};
  return {
      {"copy_u8_roi",
       [=] { return copy_job(placed<uint8_t>(region, side, 3), placed<uint8_t>(region, side, 1)); }},
      {"convert_u8_f32_roi",
       [=] {
         return convert_job(placed<uint8_t>(region, side + 1, 3), placed<float>(region, side + 3, 1),
                            to_unit);
       }},
      {"transpose_f32", [=] { return transpose_job<float>(square); }},
      {"transpose_u16", [=] { return transpose_job<uint16_t>(square); }},
      {"transpose_u8", [=] { return transpose_job<uint8_t>(square); }},
      {"transpose_u8_roi",
       [=] {
         return copy_job(placed<uint8_t>(region, side + 1, 3),
                         placed<uint8_t>({1, region.cols, region.rows}, side + 3, 1).transposed());
       }},
      {"rotate90_rgb8", [=] { return rotate_job<uint8_t>(rgb, 90); }},
      {"rotate180_u8", [=] { return rotate_job<uint8_t>(square, 180); }},
      {"copy_right_to_left_f32", [=] { return right_to_left_job(side - 1, side + 1); }},
      {"deinterleave_u8", [=] { return channels_job<uint8_t>(rgb, interleaved, planar); }},
      {"interleave_u8", [=] { return channels_job<uint8_t>(rgb, planar, interleaved); }},
      {"reorder_rgb8", [=] { return reorder_job(rgb, {2, 1, 0}); }},
      {"convert_hwc_u8_chw_f32",
       [=] { return convert_job(whole<uint8_t>(video), whole<float>(video, planar), normalised); }},
      {"upload_tall_narrow", [=] { return tall_upload_job({1, on_gpu() ? 2'000'000 : 500'000, 30}); }},
  };
}

}  // namespace bench
