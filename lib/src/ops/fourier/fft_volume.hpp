#pragma once

#include <vector>

#include <kopix/fft_plan.hpp>

// A volume is transformed by two plans: one for its frames, and one for the lines across them.

namespace kopix::detail {

/// Those lines are the columns of a view whose frames and rows are swapped.
inline Shape across_frames(const Shape& spectrum) {
  return {spectrum.rows, spectrum.frames, spectrum.cols, spectrum.channels};
}

struct VolumeStep {
  bool is_across_frames;
  FftCall call;
};

/// `call` has been checked against the plan of the frames. `spectrum` is room for half a spectrum, which only
/// the transforms that end in a real signal need, since they must not write their source.
inline std::vector<VolumeStep> volume_steps(const FftCall& call, const Planes& spectrum) {
  const auto within = [&](FftAction action, const Planes& from, const Planes& to) {
    return VolumeStep{false, {action, call.operation, from, to}};
  };
  const auto across = [&](FftAction action, const Planes& from, const Planes& to) {
    const auto swap = [](const Region& part) { return part.swapped(frame_axis, row_axis); };
    return VolumeStep{
        true,
        {action, call.operation, from.with_each(swap), to.with_each(swap), call.transfer.with_each(swap)}};
  };
  const Planes& source = call.source;
  const Planes& result = call.destination;
  switch (call.action) {
    case FftAction::fft:
    case FftAction::ifft:
      return {within(call.action, source, result), across(call.action, result, result)};
    case FftAction::rfft:
      return {within(FftAction::rfft, source, result), across(FftAction::fft, result, result)};
    case FftAction::irfft:
      return {across(FftAction::ifft, source, spectrum), within(FftAction::irfft, spectrum, result)};
    case FftAction::filter:
      break;
  }
  if (result.is_complex()) {
    return {within(FftAction::fft, source, result), across(FftAction::filter, result, result),
            within(FftAction::ifft, result, result)};
  }
  return {within(FftAction::rfft, source, spectrum), across(FftAction::filter, spectrum, spectrum),
          within(FftAction::irfft, spectrum, result)};
}

}  // namespace kopix::detail
