#include <kopix/options/resample.hpp>

#include <kopix/error.hpp>

namespace kopix {

Shape binned_shape(const Shape& source, const BinOptions& options) {
  const std::int64_t vertical = options.vertical.value_or(options.factor);
  const std::int64_t horizontal = options.horizontal.value_or(options.factor);
  for (const std::int64_t factor : {vertical, horizontal, options.depth}) {
    if (factor < 1) detail::fail("bin", "a factor is ", factor, ", but must be at least 1");
  }
  return {source.frames / options.depth, source.rows / vertical, source.cols / horizontal, source.channels};
}

}  // namespace kopix
