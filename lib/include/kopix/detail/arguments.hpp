#pragma once

#include <Kokkos_Core.hpp>
#include <type_traits>

#include <kopix/adapters.hpp>
#include <kopix/detail/region.hpp>

// Every kind of View becomes a Region at the door, so that a call compiles no kernel.

namespace kopix::detail {

/// What on_load and on_store return.
template <class Argument>
concept WithFunctor = requires { typename Argument::fused_functor; };

/// As image(), but anything else gets one compile error that names the cause, and then a stand-in.
template <class Argument>
auto checked_image(const Argument& argument) {
  if constexpr (requires { image(argument); }) {
    return image(argument);
  } else {
    static_assert(
        !std::is_arithmetic_v<Argument>,
        "kopix: a number is not an image; only add, subtract, multiply and divide take one, beside an image");
    static_assert(std::is_arithmetic_v<Argument>,
                  "kopix: an operand must be a Kokkos::View, a kopix::ImageView or a kopix::Image");
    return ImageView<float>();
  }
}

/// nvcc before 12.6 confuses an alias of this decltype with one in the standard library, so it is in a
/// struct.
template <class Argument>
struct AsImage {
  static const Argument& argument();
  using Type = decltype(checked_image(argument()));
};

template <class Argument>
using ImageOf = typename AsImage<std::remove_cvref_t<Argument>>::Type;

template <class Argument>
using ElementOf = AsNumber<typename ImageOf<Argument>::value_type>;

template <class Argument>
inline constexpr bool holds_bool = std::is_same_v<const typename ImageOf<Argument>::value_type, const bool>;

template <class Exec, class Argument>
inline constexpr bool can_reach =
    Kokkos::SpaceAccessibility<Exec, typename ImageOf<Argument>::memory_space>::accessible;

template <class Exec>
inline constexpr bool runs_on_host = Kokkos::SpaceAccessibility<Exec, Kokkos::HostSpace>::accessible;

/// A run-time type matches any here; the operation checks it when it runs.
template <class A, class B>
inline constexpr bool same_elements = std::is_same_v<ElementOf<A>, ElementOf<B>> ||
                                      std::is_void_v<ElementOf<A>> || std::is_void_v<ElementOf<B>>;

template <class Exec>
const Exec& precompiled(const Exec& exec) {
  static_assert(
      std::is_same_v<Exec, Kokkos::DefaultExecutionSpace> ||
          (KOPIX_HOST_KERNELS != 0 && std::is_same_v<Exec, Kokkos::DefaultHostExecutionSpace>),
      "kopix: the first argument must be an instance of Kokkos::DefaultExecutionSpace or, unless kopix was "
      "built without host kernels, of Kokkos::DefaultHostExecutionSpace");
  return exec;
}

/// For the operations that take complex elements too.
template <class Exec, class Argument>
Region any_readable(const Argument& argument) {
  static_assert(
      can_reach<Exec, Argument>,
      "kopix: this execution space cannot reach the View's memory. Move the pixels with kopix::upload or "
      "kopix::download, or pass an execution space that can");
  return region_of(checked_image(argument));
}

/// `GivesFlags` says that the operation writes only 0 and 1.
template <class Exec, bool GivesFlags = false, class Argument>
Region any_writable(const Argument& argument) {
  static_assert(GivesFlags || !holds_bool<Argument>,
                "kopix: this call may give other values than 0 and 1, so its destination cannot hold bool; "
                "use uint8_t, or kopix::threshold");
  static_assert(!std::is_const_v<typename ImageOf<Argument>::value_type>,
                "kopix: the destination's elements must not be const");
  return any_readable<Exec>(argument);
}

/// Whether a user's functor can take the elements of all the arguments. If not, a compile error says why.
template <class... Arguments>
constexpr bool suit_functors() {
  static_assert(!(ComplexElement<ElementOf<Arguments>> || ...),
                "kopix: functors take real elements; pass kopix::image(view).real() and .imag()");
  static_assert(!(std::is_void_v<ElementOf<Arguments>> || ...),
                "kopix: functors need element types that are known at compile time; use view.as<T>()");
  return (Element<ElementOf<Arguments>> && ...);
}

template <class Argument>
Region real_only(const Region& region) {
  static_assert(!ComplexElement<ElementOf<Argument>>,
                "kopix: this operation takes real elements; pass image.real() or image.imag()");
  if (is_complex(region.type)) {
    fail("ImageView", "this operation takes real elements, but a view of ", region.shape(), " holds ",
         region.type, "; pass its real() or imag()");
  }
  return region;
}

template <class Exec, class Argument>
Region readable(const Argument& argument) {
  return real_only<Argument>(any_readable<Exec>(argument));
}

template <class Exec, bool GivesFlags = false, class Argument>
Region writable(const Argument& argument) {
  return real_only<Argument>(any_writable<Exec, GivesFlags>(argument));
}

}  // namespace kopix::detail
