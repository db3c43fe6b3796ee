#pragma once

#include <array>
#include <cstddef>
#include <tuple>
#include <type_traits>
#include <utility>

#include <kopix/detail/arguments.hpp>
#include <kopix/detail/window/neighbourhoods.hpp>
#include <kopix/options/stencil.hpp>

// Stencils with a functor of your own. Like `map`, they compile kernels in your file.

namespace kopix {
namespace detail {

/// To a 3D stencil, a rank-3 View is a volume as it stands.
template <bool IsVolume, class Argument>
auto stencil_operand(const Argument& argument) {
  if constexpr (IsVolume && Kokkos::is_view_v<Argument>) {
    return as_nhw(argument);
  } else {
    return checked_image(argument);
  }
}

/// A functor gets the elements in the type that the image has, even if that is bool.
template <class Image>
using SourceOf = NeighbourSource<std::remove_const_t<typename ImageOf<Image>::value_type>>;

template <bool IsVolume, int Radius, class Exec, class Functor, class Destination, std::size_t... Index,
          class... Sources>
void stencil_of_images(const Exec& exec, const Functor& functor, const StencilOptions& options,
                       const Destination& destination, std::index_sequence<Index...> numbers,
                       const Sources&... sources) {
  if constexpr (suit_functors<Destination, Sources...>()) {
    using Result =
        std::invoke_result_t<const Functor&,
                             const typename SourceOf<Sources>::template Neighbourhood<IsVolume, Radius>&...>;
    const Region to = writable<Exec, std::is_same_v<Result, bool>>(destination);
    const std::string_view operation = IsVolume ? "stencil_3d" : "stencil_2d";
    std::array<WindowSpec, sizeof...(Sources)> specs{
        make_window_spec(operation, NamedRegion{source_names[Index], readable<Exec>(sources)}, to,
                         neighbourhood_size(IsVolume, Radius), surroundings_of(options))...};
    for (const WindowSpec& spec : specs) {
      check_holds_border(spec, spec.source.type);
      if (spec.source.extents != specs[0].source.extents)
        fail(operation, "one source is ", specs[0].source.shape(), " but another is ", spec.source.shape());
    }
    using To = Exactly<ElementOf<Destination>>;
    if (prefers_transposed(specs[0].source)) {
      for (WindowSpec& spec : specs) spec = spec.swapped(row_axis, col_axis);
      run_neighbourhoods<IsVolume, Radius, true, To, SourceOf<Sources>...>(exec, specs, functor, numbers);
    } else {
      run_neighbourhoods<IsVolume, Radius, false, To, SourceOf<Sources>...>(exec, specs, functor, numbers);
    }
  }
}

template <bool IsVolume, int Radius, class Exec, class Arguments, std::size_t... Index>
void stencil_of_sources(const Exec& exec, const StencilOptions& options, const Arguments& arguments,
                        std::index_sequence<Index...> numbers) {
  constexpr std::size_t count = sizeof...(Index);
  stencil_of_images<IsVolume, Radius>(exec, std::get<count + 1>(arguments), options,
                                      stencil_operand<IsVolume>(std::get<count>(arguments)), numbers,
                                      stencil_operand<IsVolume>(std::get<Index>(arguments))...);
}

template <bool IsVolume, int Radius, class Exec, class... Arguments>
void stencil(const Exec& exec, const Arguments&... arguments) {
  static_assert(Radius >= 0 && Radius <= max_stencil_radius, "kopix: a stencil's radius is 0 to 8");
  using Last = std::tuple_element_t<sizeof...(Arguments), std::tuple<Exec, Arguments...>>;
  constexpr bool has_options = std::is_same_v<Last, StencilOptions>;
  constexpr int sources = int{sizeof...(Arguments)} - (has_options ? 3 : 2);
  static_assert(sources >= 1 && sources <= max_sources,
                "kopix: a stencil takes an execution space, 1 to 8 sources, a destination, a functor and "
                "perhaps StencilOptions");
  StencilOptions options;
  if constexpr (has_options) options = std::get<sizeof...(Arguments) - 1>(std::tie(arguments...));
  stencil_of_sources<IsVolume, Radius>(exec, options, std::tie(arguments...),
                                       std::make_index_sequence<sources>{});
}

}  // namespace detail

/// stencil_2d<Radius>(exec, sources..., destination, functor, StencilOptions{...}) sets each pixel to
/// functor(neighbourhoods...), with a Neighbourhood2D<T, Radius> of each source. The options may be left out.
///
/// The functor must have no side effects. Its result is rounded and saturated like any other. The sources
/// have one shape, and the destination is disjoint from all of them.
template <int Radius, class Exec, class... Arguments>
void stencil_2d(const Exec& exec, const Arguments&... arguments) {
  detail::stencil<false, Radius>(exec, arguments...);
}

/// The same for volumes, with a Neighbourhood3D. Each operand is a rank-3 View, or an image whose frames are
/// the first axis.
template <int Radius, class Exec, class... Arguments>
void stencil_3d(const Exec& exec, const Arguments&... arguments) {
  detail::stencil<true, Radius>(exec, arguments...);
}

}  // namespace kopix
