#pragma once

#include <Kokkos_Core.hpp>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>

#include <kopix/complex.hpp>
#include <kopix/options/fft.hpp>

namespace kopix {

template <class Exec>
class FftPlan;

namespace detail {

class FftBlueprint;

enum class FftAction : std::uint8_t { fft, ifft, rfft, irfft, filter };

struct FftCall {
  FftAction action;
  std::string_view operation;
  Planes source;
  Planes destination;
  Planes transfer = {};
};

template <class Exec>
void run_fft(const Exec& exec, const FftCall& call, const FftPlan<Exec>& plan);

/// Plans for this call alone, and waits for it.
template <class Exec>
void run_fft(const Exec& exec, const FftCall& call, const FftOptions& options);

}  // namespace detail

/// Twiddles and workspace for Fourier transforms of signals of one shape, or with fewer frames
/// unless those are a volume.
///
/// The signal's type picks the transforms and their precision: c64 or c128 for fft and ifft, and a real type
/// for rfft and irfft in its working type. Construction allocates and waits. Calls that share a plan, or
/// copies of it, share its workspace, so they must not run at the same time.
template <class Exec = Kokkos::DefaultExecutionSpace>
class FftPlan {
 public:
  FftPlan(const Exec& exec, const Shape& signal_shape, ElementType signal_type,
          const FftOptions& options = {});

  /// The memory that such a plan would own, tables included.
  [[nodiscard]] static std::size_t workspace_bytes(const Shape& signal_shape, ElementType signal_type,
                                                   const FftOptions& options = {});
  [[nodiscard]] std::size_t workspace_bytes() const { return m_workspace.size(); }

  [[nodiscard]] Shape signal_shape() const;
  [[nodiscard]] Shape spectrum_shape() const;

 private:
  friend void detail::run_fft<Exec>(const Exec& exec, const detail::FftCall& call, const FftPlan& plan);

  std::shared_ptr<const detail::FftBlueprint> m_blueprint;
  /// For a volume: that of the lines across the frames.
  std::shared_ptr<const detail::FftBlueprint> m_across;
  Kokkos::View<std::byte*, typename Exec::memory_space> m_workspace;
};

}  // namespace kopix
