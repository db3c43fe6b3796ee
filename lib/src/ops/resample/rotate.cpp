#include <cmath>

#include <kopix/rearrange.hpp>
#include <kopix/warp.hpp>

#include "backend/dispatch.hpp"

namespace kopix::detail {

template <class Exec>
void run_rotate(const Exec& exec, const Region& source, const Region& destination,
                const RotateOptions& options) {
  constexpr std::string_view operation = "rotate";
  const WarpOptions how{options.order, options.border, options.border_value};
  validate(how);
  const Shape enlarged = rotated_shape(source.shape(), options.degrees);
  const Shape wanted = options.keep_size ? source.shape() : enlarged;
  const bool moves_pixels = std::fmod(options.degrees, 90) == 0 && wanted == enlarged;
  if (moves_pixels &&
      (source.type == destination.type || is_complex(source.type) || is_complex(destination.type)))
    return run_rearrange(exec, operation, rotated(source, std::llround(std::fmod(options.degrees, 360))),
                         destination);
  if (is_complex(source.type) || is_complex(destination.type))
    fail(operation, "complex elements can only be moved by quarter turns; turn real() and imag() one by one");
  const Shape shape = destination.shape();
  if (shape.rows != wanted.rows || shape.cols != wanted.cols) {
    fail(operation, "source is ", source.shape(), ", so destination must be ", wanted, ", but it is ", shape,
         " (frames x rows x columns x channels)");
  }
  const WarpCall call{operation, source, destination, rotation(source.shape(), shape, options.degrees)};
  run_warp(exec, call, moves_pixels ? WarpOptions{0} : how);
}

#define KOPIX_INSTANTIATE(Exec) \
  template void run_rotate(const Exec&, const Region&, const Region&, const RotateOptions&);
KOPIX_FOR_EACH_SPACE(KOPIX_INSTANTIATE)
#undef KOPIX_INSTANTIATE

}  // namespace kopix::detail
