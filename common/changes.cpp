#include "common/changes.hpp"

namespace kopix {

PixelMap PixelMap::scaling(double rows, double cols) {
  return {.matrix = {{{rows, 0}, {0, cols}}}, .offset = {(rows - 1) / 2, (cols - 1) / 2}};
}

PixelMap::Point PixelMap::at(const Point& pixel) const {
  Point place = offset;
  for (const int axis : {0, 1}) place[axis] += matrix[axis][0] * pixel[0] + matrix[axis][1] * pixel[1];
  return place;
}

PixelMap PixelMap::then(const PixelMap& later) const {
  PixelMap both{.offset = at(later.offset)};
  for (const int row : {0, 1}) {
    for (const int col : {0, 1})
      both.matrix[row][col] = matrix[row][0] * later.matrix[0][col] + matrix[row][1] * later.matrix[1][col];
  }
  return both;
}

std::int64_t FrameBins::offset(std::int64_t member) const {
  std::int64_t distance = 0;
  for (const Level& level : levels) {
    distance += member % level.count * level.step;
    member /= level.count;
  }
  return distance;
}

std::int64_t Changes::input_frame(std::int64_t frame) const {
  return frames ? frames->at(frame) : listed_frames->at(frame);
}

}  // namespace kopix
