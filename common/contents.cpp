#include "common/contents.hpp"

#include <limits>

#include "common/failure.hpp"

namespace kopix {

double opaque_in(ElementType type) {
  if (!is_integer(type)) return 1;
  return with_type(type,
                   []<class T>(T /*zero*/) { return static_cast<double>(std::numeric_limits<T>::max()); });
}

void fail_for_doubt(const Path& path, const Contents& contents, std::string_view needer) {
  if (contents.doubt == Doubt::frames_or_colours) {
    fail<UsageError>(path, "its planes could be frames or the channels of one, and ", needer,
                     " depends on which; say so with --axes nhw or --axes chw");
  }
  fail<UsageError>(path, "of four axes that end in a length of ", contents.changes.original.channels,
                   ", any two could be the rows and columns, and ", needer,
                   " depends on which; say so with --axes nhwc, nchw or nnhw");
}

void require_alpha_last(const Path& path, const Contents& contents) {
  if (contents.alpha && contents.alpha->channel != contents.shape.channels - 1) {
    fail(path, "channel ", contents.alpha->channel, " of ", contents.shape.channels,
         " is alpha, which kopix can leave out only as the last; give --no-alpha to take it as data");
  }
}

bool same_frame_size(const Shape& one, const Shape& other) {
  return one.rows == other.rows && one.cols == other.cols && one.channels == other.channels;
}

std::string frame_size(const Shape& shape) {
  return text(shape.rows, " rows x ", shape.cols, " columns",
              shape.channels == 1 ? "" : text(" x ", shape.channels, " channels"));
}

}  // namespace kopix
