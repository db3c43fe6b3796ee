#pragma once

#include <Kokkos_Core.hpp>
#include <cstddef>
#include <cstdint>

#include <kopix/detail/arguments.hpp>
#include <kopix/options/morphology.hpp>

// Flat grey morphology, as SciPy's. NaN is skipped. Source and destination are disjoint, and may differ in
// type and layout; if the source holds bool, the destination may too.
//
// `how` is MorphologyOptions or a MorphologyPlan. With a plan, no call allocates or waits. With options,
// neither do `erode` and `dilate`; the others make a plan, and so do both.

namespace kopix {

template <class Exec>
class MorphologyPlan;

namespace detail {

enum class Morphology : std::uint8_t { erode, dilate, opening, closing, tophat };

struct MorphologyCall {
  Morphology kind;
  Region source;
  Region destination;
  /// Whether the source holds bool, so that a constant border must be 0 or 1.
  bool of_flags;
};

template <class Exec>
void run_morphology(const Exec& exec, const MorphologyCall& call, const MorphologyPlan<Exec>& plan);
template <class Exec>
void run_morphology(const Exec& exec, const MorphologyCall& call, const MorphologyOptions& options);

template <class Exec, class Source, class Destination, class How>
void morph(const Exec& exec, Morphology kind, const Source& source, const Destination& destination,
           const How& how) {
  run_morphology(precompiled(exec),
                 MorphologyCall{kind, readable<Exec>(source), writable<Exec, holds_bool<Source>>(destination),
                                holds_bool<Source>},
                 how);
}

}  // namespace detail

/// A window with the workspace for any of the operations, for sources of one type and shape or with fewer
/// frames. It owns two images like the source. Construction allocates. Calls that share a plan must not run
/// at the same time.
template <class Exec = Kokkos::DefaultExecutionSpace>
class MorphologyPlan {
 public:
  MorphologyPlan(const Exec& exec, const Shape& source_shape, ElementType source_type,
                 MorphologyOptions options);

  /// The memory that such a plan would own.
  [[nodiscard]] static std::size_t workspace_bytes(const Shape& source_shape, ElementType source_type,
                                                   const MorphologyOptions& options);
  [[nodiscard]] std::size_t workspace_bytes() const { return m_workspace.size(); }

 private:
  friend void detail::run_morphology<Exec>(const Exec& exec, const detail::MorphologyCall& call,
                                           const MorphologyPlan& plan);

  Shape m_source_shape;
  ElementType m_source_type;
  MorphologyOptions m_options;
  Kokkos::View<std::byte*, typename Exec::memory_space> m_workspace;
};

/// The least pixel of each window. A box of 4 covers the offsets -2 to 1.
template <class Exec, class Source, class Destination, class How = MorphologyOptions>
void erode(const Exec& exec, const Source& source, const Destination& destination, const How& how = {}) {
  detail::morph(exec, detail::Morphology::erode, source, destination, how);
}

/// The greatest pixel of each window, which is turned round: a box of 4 covers the offsets -1 to 2.
template <class Exec, class Source, class Destination, class How = MorphologyOptions>
void dilate(const Exec& exec, const Source& source, const Destination& destination, const How& how = {}) {
  detail::morph(exec, detail::Morphology::dilate, source, destination, how);
}

/// Erodes, and then dilates. It removes bright features that the window does not fit into.
template <class Exec, class Source, class Destination, class How = MorphologyOptions>
void opening(const Exec& exec, const Source& source, const Destination& destination, const How& how = {}) {
  detail::morph(exec, detail::Morphology::opening, source, destination, how);
}

/// Dilates, and then erodes.
template <class Exec, class Source, class Destination, class How = MorphologyOptions>
void closing(const Exec& exec, const Source& source, const Destination& destination, const How& how = {}) {
  detail::morph(exec, detail::Morphology::closing, source, destination, how);
}

/// The source less its opening: the features that the opening removes.
template <class Exec, class Source, class Destination, class How = MorphologyOptions>
void tophat(const Exec& exec, const Source& source, const Destination& destination, const How& how = {}) {
  detail::morph(exec, detail::Morphology::tophat, source, destination, how);
}

}  // namespace kopix
