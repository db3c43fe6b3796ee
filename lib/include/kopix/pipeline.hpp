#pragma once

#include <optional>

#include <kopix/detail/arguments.hpp>
#include <kopix/options/convert.hpp>
#include <kopix/options/filter.hpp>

// correct, filter and convert in one precompiled kernel, with no image in between. All three run in the
// working type of all the operands. The destination is disjoint from the sources.

namespace kopix {
namespace detail {

template <class Exec>
void run_pipeline(const Exec& exec, const Region& source, const Region& destination,
                  const PipelineOptions& options);
template <class Exec>
void run_pipeline(const Exec& exec, const Region& raw, const Region& dark, const std::optional<Region>& flat,
                  const Region& destination, const PipelineOptions& options,
                  FlatKind kind = FlatKind::with_dark);

}  // namespace detail

/// destination = filter((raw - dark) / (flat - dark)) * scale + offset.
template <class Exec, class Raw, class Dark, class Flat, class Destination>
void pipeline(const Exec& exec, const Raw& raw, const Dark& dark, const Flat& flat,
              const Destination& destination, const PipelineOptions& options) {
  detail::run_pipeline(detail::precompiled(exec), detail::readable<Exec>(raw), detail::readable<Exec>(dark),
                       detail::readable<Exec>(flat), detail::writable<Exec>(destination), options);
}

/// destination = filter(raw - dark) * scale + offset.
template <class Exec, class Raw, class Dark, class Destination>
void pipeline(const Exec& exec, const Raw& raw, const Dark& dark, const Destination& destination,
              const PipelineOptions& options) {
  detail::run_pipeline(detail::precompiled(exec), detail::readable<Exec>(raw), detail::readable<Exec>(dark),
                       std::nullopt, detail::writable<Exec>(destination), options);
}

/// destination = filter(source) * scale + offset.
template <class Exec, class Source, class Destination>
void pipeline(const Exec& exec, const Source& source, const Destination& destination,
              const PipelineOptions& options) {
  detail::run_pipeline(detail::precompiled(exec), detail::readable<Exec>(source),
                       detail::writable<Exec>(destination), options);
}

}  // namespace kopix
