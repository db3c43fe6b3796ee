#include <algorithm>
#include <array>

#include <kopix/arithmetic.hpp>
#include <kopix/detail/plan/fastest_axis.hpp>
#include <kopix/detail/window/patches.hpp>

#include "backend/dispatch.hpp"

namespace kopix::detail {

/// The map engine has one destination, and a product has two parts, so it goes by slivers.
template <class Working>
struct ComplexProduct {
  static constexpr SliverTuning tuning{.length = 4, .blocks = 3};
  using Parts = Block<Working, 1, tuning.length>;

  struct Factor {
    DeviceImage real;
    DeviceImage imag;
    bool is_complex;

    explicit Factor(const Planes& planes)
        : real(planes.real()), imag(planes.imag()), is_complex(planes.is_complex()) {}
  };

  Factor left;
  Factor right;
  /// The sliver's own destination is the real parts.
  DeviceImage imag_result;
  /// -1 takes the conjugate of the right factor.
  Working sign;

  KOPIX_INLINE static Parts load(const DeviceImage& part, const Sliver& sliver) {
    const std::int64_t first = part.offset(sliver.at);
    return AnyTypeAs<Working>::template gather<1, tuning.length>(
        part.operand,
        [&](int i, int) KOPIX_INLINE_LAMBDA { return first + smaller(i, sliver.length - 1) * part.row; });
  }

  KOPIX_INLINE void operator()(const Sliver& sliver) const {
    const Parts a = load(left.real, sliver);
    const Parts b = left.is_complex ? load(left.imag, sliver) : Parts{};
    const Parts c = load(right.real, sliver);
    const Parts d = right.is_complex ? load(right.imag, sliver) : Parts{};
    Parts real;
    Parts imag;
    KOPIX_UNROLL
    for (int i = 0; i < tuning.length; ++i) {
      // A real factor scales both parts. Its imaginary 0 times an infinity would be NaN.
      const Working ad = right.is_complex ? a[i][0] * (sign * d[i][0]) : 0;
      const Working bc = left.is_complex ? b[i][0] * c[i][0] : 0;
      const Working bd = left.is_complex && right.is_complex ? b[i][0] * (sign * d[i][0]) : 0;
      real[i][0] = a[i][0] * c[i][0] - bd;
      imag[i][0] = ad + bc;
    }
    sliver.writer().store_all<AnyTypeAs<Working>, false>(real);
    SliverWriter{imag_result, imag_result.offset(sliver.at), imag_result.row, sliver.length}
        .store_all<AnyTypeAs<Working>, false>(imag);
  }
};

template <class Exec>
void run_product(const Exec& exec, const Planes& left, const Planes& right, const Planes& destination,
                 bool conjugates) {
  const std::string_view operation = conjugates ? "multiply_conjugate" : "multiply";
  if (!destination.is_complex()) {
    if (left.is_complex() || right.is_complex())
      fail(operation, "a source is complex, but destination holds ", destination.type());
    return run_arithmetic(exec, Arithmetic::multiply, left.real(), right.real(), destination.real());
  }
  check_destination(operation, destination);
  // Slivers run along the destination's longest axis other than its fastest.
  const std::array<int, axis_count> order = axes_by_distance(destination.real());
  const int along = *std::ranges::max_element(order.begin() + 1, order.end(), {},
                                              [&](int axis) { return destination.real().extents[axis]; });
  const auto turned = [&](const Region& part) { return part.swapped(row_axis, along); };
  const auto matched = [&](std::string_view name, const Planes& source) {
    const Planes planes = source.with_each(
        [&](const Region& part) { return match_shape(operation, name, part, destination.real()); });
    check_overlap(operation, name, planes, destination, InPlace::allowed);
    return planes.with_each(turned);
  };
  const Planes first = matched("left", left);
  const Planes second = matched("right", right);
  const Planes result = destination.with_each(turned);
  if (result.shape().empty()) return;
  with_working_type(working_type(left.real().type, right.real().type, result.real().type), [&](auto zero) {
    using Product = ComplexProduct<decltype(zero)>;
    using Factor = typename Product::Factor;
    run_patches(
        exec, operation, result.real(),
        Patch(sliver_grid(result.real(), Product::tuning.length), result.real()),
        Product{Factor(first), Factor(second), DeviceImage(result.imag()), conjugates ? zero - 1 : zero + 1});
  });
}

#define KOPIX_INSTANTIATE(Exec) \
  template void run_product(const Exec&, const Planes&, const Planes&, const Planes&, bool);
KOPIX_FOR_EACH_SPACE(KOPIX_INSTANTIATE)
#undef KOPIX_INSTANTIATE

}  // namespace kopix::detail
