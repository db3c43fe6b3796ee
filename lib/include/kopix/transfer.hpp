#pragma once

#include <Kokkos_Core.hpp>

#include <kopix/detail/arguments.hpp>
#include <kopix/planner/transfer_plan.hpp>

// Transfers move any region between host memory and the execution space's memory, in order with the other
// work on that instance. Fence it before reading a downloaded image or changing an uploaded one.
//
// Between a GPU and pinned memory they do not wait, if both sides run the same way in memory, whatever their
// pitches. Other layouts are rearranged on the host, through a buffer of 4 MiB, and the call waits.

namespace kopix {
namespace detail {

template <class Exec>
void run_transfer(const Exec& exec, Direction direction, const Region& source, const Region& destination);

}  // namespace detail

template <class Exec, class Source, class Destination>
void upload(const Exec& exec, const Source& host_source, const Destination& destination) {
  static_assert(detail::same_elements<Source, Destination>,
                "kopix: upload needs the same element type on both sides");
  detail::run_transfer(detail::precompiled(exec), detail::Direction::upload,
                       detail::readable<Kokkos::DefaultHostExecutionSpace>(host_source),
                       detail::writable<Exec>(destination));
}

template <class Exec, class Source, class Destination>
void download(const Exec& exec, const Source& source, const Destination& host_destination) {
  static_assert(detail::same_elements<Source, Destination>,
                "kopix: download needs the same element type on both sides");
  detail::run_transfer(detail::precompiled(exec), detail::Direction::download, detail::readable<Exec>(source),
                       detail::writable<Kokkos::DefaultHostExecutionSpace>(host_destination));
}

}  // namespace kopix
