#pragma once

#include <cstddef>
#include <tuple>
#include <utility>

#include <kopix/detail/arguments.hpp>
#include <kopix/detail/map/map.hpp>

namespace kopix {
namespace detail {

template <class Exec, class Arguments, std::size_t... Index>
void map_sources(const Exec& exec, const Arguments& arguments, std::index_sequence<Index...> /*sources*/) {
  constexpr std::size_t count = sizeof...(Index);
  using Destination = std::remove_cvref_t<std::tuple_element_t<count, Arguments>>;
  if constexpr (suit_functors<Destination, std::tuple_element_t<Index, Arguments>...>()) {
    using Result = std::invoke_result_t<std::tuple_element_t<count + 1, Arguments>,
                                        ElementOf<std::tuple_element_t<Index, Arguments>>...>;
    const Walk walk = pointwise_walk(
        "map", {NamedRegion{source_names[Index], readable<Exec>(std::get<Index>(arguments))}...},
        writable<Exec, std::is_same_v<Result, bool>>(std::get<count>(arguments)));
    run_map<Signature<Exactly<ElementOf<Destination>>,
                      Exactly<ElementOf<std::tuple_element_t<Index, Arguments>>>...>>(
        exec, "map", walk, std::get<count + 1>(arguments));
  }
}

}  // namespace detail

/// map(exec, sources..., destination, functor) sets destination = functor(sources...), for up to 8 sources.
///
/// The functor gets each element in its own type, and must have no side effects: it may see an element
/// twice. Its result is rounded and saturated like any other. The destination is exactly one of the sources,
/// or disjoint from all. Unlike the other operations, this one compiles kernels in your file.
template <class Exec, class... Arguments>
void map(const Exec& exec, const Arguments&... arguments) {
  static_assert(sizeof...(Arguments) >= 2 && sizeof...(Arguments) <= detail::max_sources + 2,
                "kopix: map takes an execution space, up to 8 sources, a destination and a functor");
  detail::map_sources(exec, std::tie(arguments...), std::make_index_sequence<sizeof...(Arguments) - 2>{});
}

}  // namespace kopix
