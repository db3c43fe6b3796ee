#include <kopix/fft_plan.hpp>

#include <kopix/detail/plan/checks.hpp>
#include <kopix/detail/storage.hpp>

#include "backend/dispatch.hpp"
#include "engine/fft/fft.hpp"
#include "engine/fft/plan/fft_blueprint.hpp"
#include "engine/fft/tuning.hpp"
#include "ops/fourier/fft_volume.hpp"
#include "plan/workspace_image.hpp"

namespace kopix {
namespace detail {
namespace {

template <class Exec>
FftBlueprint blueprint_for(const Shape& signal_shape, ElementType signal_type, const FftOptions& options) {
  const FftTuning tuning = fft_tuning_for<Exec>(working_type(signal_type));
  const FftOptions of_frames{options.axes == FftAxes::volume ? FftAxes::both : options.axes, options.norm};
  return {"FftPlan", signal_shape, signal_type, of_frames, tuning.tile, tuning.batch_bytes};
}

template <class Exec>
FftBlueprint blueprint_across(const FftBlueprint& of_frames, FftNorm norm) {
  return blueprint_for<Exec>(across_frames(of_frames.spectrum_shape()), complex_type(of_frames.precision()),
                             FftOptions{FftAxes::vertical, norm});
}

/// A volume's workspace holds that of each blueprint, and then the half spectrum of a real signal.
std::size_t volume_bytes(const FftBlueprint& of_frames, const FftBlueprint& across) {
  const ElementType points = complex_type(of_frames.precision());
  return of_frames.bytes() + across.bytes() +
         (of_frames.is_real() ? workspace_image_bytes(points, of_frames.spectrum_shape()) : 0);
}

/// Copies a table to the workspace, and waits, because the caller may then free it.
template <class Exec, class T>
void send(const Exec& exec, const std::vector<T>& table, std::byte* destination) {
  using Unmanaged = Kokkos::MemoryTraits<Kokkos::Unmanaged>;
  const std::span<const std::byte> bytes = std::as_bytes(std::span(table));
  Kokkos::deep_copy(
      exec, Kokkos::View<std::byte*, typename Exec::memory_space, Unmanaged>(destination, bytes.size()),
      Kokkos::View<const std::byte*, Kokkos::HostSpace, Unmanaged>(bytes.data(), bytes.size()));
  exec.fence("kopix::FftPlan::tables");
}

bool reads_spectrum(FftAction action) {
  return action == FftAction::ifft || action == FftAction::irfft;
}

bool writes_spectrum(FftAction action) {
  return action == FftAction::fft || action == FftAction::rfft;
}

bool is_real(const FftCall& call) {
  return call.action == FftAction::rfft || call.action == FftAction::irfft ||
         (call.action == FftAction::filter && !call.destination.is_complex());
}

void check_types(const FftCall& call, const FftBlueprint& plan) {
  const bool real = is_real(call);
  if (call.destination.is_complex() != (!real || call.action == FftAction::rfft)) {
    fail(call.operation, "destination holds ", call.destination.type(), ", but must be ",
         call.destination.is_complex() ? "real" : "complex");
  }
  if (real && !reads_spectrum(call.action) && call.source.is_complex()) {
    fail(call.operation, "source is complex, which needs ",
         call.action == FftAction::rfft ? "kopix::fft" : "a complex destination");
  }
  if (real != plan.is_real()) {
    fail(call.operation, "the plan is for ", real ? "complex" : "real",
         " signals, but this call needs one for ", real ? plan.precision() : complex_type(plan.precision()));
  }
  for (const Planes* operand : {&call.source, &call.destination, &call.transfer})
    check_plan_type(call.operation, "an operand", operand->type(), plan.precision());
}

/// The operand with the planned rows and columns, and the destination's frames and channels.
Planes matched(const FftCall& call, std::string_view name, const Planes& operand, const Shape& planned) {
  const Shape shape = operand.shape();
  const bool is_destination = &operand == &call.destination;
  if (shape.rows != planned.rows || shape.cols != planned.cols ||
      (is_destination && (shape.frames > planned.frames || shape.channels != planned.channels))) {
    fail(call.operation, name, " is ", shape, ", but the transform needs ", planned,
         " (frames x rows x columns x channels)", shape.frames > planned.frames ? ", or fewer frames" : "");
  }
  if (shape.frames == call.destination.shape().frames && shape.channels == call.destination.shape().channels)
    return operand;
  return operand.with_each([&](const Region& part) {
    return match_frames_and_channels(call.operation, name, part, call.destination.real());
  });
}

FftCall checked(const FftCall& call, const FftBlueprint& plan) {
  check_types(call, plan);
  const auto shape = [&](bool spectrum) { return spectrum ? plan.spectrum_shape() : plan.signal_shape(); };
  const bool filters = call.action == FftAction::filter;
  const Planes destination =
      matched(call, "destination", call.destination, shape(writes_spectrum(call.action)));
  const FftCall result{call.action, call.operation,
                       matched(call, "source", call.source, shape(reads_spectrum(call.action))), destination,
                       filters ? matched(call, "transfer", call.transfer, plan.spectrum_shape()) : Planes{}};
  check_destination(call.operation, call.destination);
  const bool keeps_shape = filters || !plan.is_real();
  check_overlap(call.operation, "source", result.source, call.destination,
                keeps_shape ? InPlace::allowed : InPlace::refused);
  if (filters) check_overlap(call.operation, "transfer", result.transfer, call.destination, InPlace::refused);
  return result;
}

template <class Real, class Exec>
void run_batch(const Exec& exec, const FftCall& call, const FftBlueprint& plan, std::byte* workspace) {
  const bool filters = call.action == FftAction::filter;
  const bool from_half = call.action == FftAction::irfft;
  const FftRoute route = plan.route_for((from_half ? call.destination : call.source).real(),
                                        (from_half ? call.source : call.destination).real(), filters);
  const FftSchedule& schedule = route.schedule;
  // An inverse transform is the conjugate of the forward transform of the conjugate.
  const FftOperand source{&call.source, 1, reads_spectrum(call.action)};
  const FftOperand destination{&call.destination,
                               filters ? plan.scale(false) * plan.scale(true) : plan.scale(source.conjugated),
                               !writes_spectrum(call.action)};
  std::array<Planes, 2> buffers;
  // The kernel that made the source has probably left its end in the cache.
  TileOrder order = TileOrder::descending;
  for (const FftPass& pass : filters ? schedule.filter : from_half ? schedule.backward : schedule.forward) {
    std::array<FftOperand, side_count> operands{source, destination, {filters ? &call.transfer : nullptr}};
    for (const FftSide side : {read_side, write_side}) {
      if (pass.ends[side].buffer == FftBuffer::caller) continue;
      buffers[side] =
          plan.buffer(workspace, route, pass, pass.ends[side].buffer, call.destination.shape().frames);
      operands[side] = {&buffers[side]};
    }
    run_fft_pass<Real>(exec, call.operation, pass, operands, {workspace + plan.entries_offset(), workspace},
                       order);
    order = order == TileOrder::ascending ? TileOrder::descending : TileOrder::ascending;
  }
}

template <class Exec>
void send_tables(const Exec& exec, const FftBlueprint& blueprint, std::byte* workspace) {
  const FftTables& tables = blueprint.tables();
  with_working_type(blueprint.precision(),
                    [&](auto zero) { send(exec, tables.factors<decltype(zero)>(), workspace); });
  send(exec, tables.entries(), workspace + blueprint.entries_offset());
}

template <class Exec>
void run_batches(const Exec& exec, const FftCall& whole, const FftBlueprint& blueprint,
                 std::byte* workspace) {
  const auto run = [&](const FftCall& batch) {
    with_working_type(blueprint.precision(),
                      [&](auto zero) { run_batch<decltype(zero)>(exec, batch, blueprint, workspace); });
  };
  const std::int64_t frames = whole.destination.shape().frames;
  if (frames <= blueprint.frames_at_once()) return run(whole);
  for (std::int64_t first = 0; first < frames; first += blueprint.frames_at_once()) {
    const auto batch = [&](const Planes& operand) {
      return operand.with_each([&](const Region& part) {
        return part.sliced(frame_axis, first, std::min(blueprint.frames_at_once(), frames - first));
      });
    };
    run({whole.action, whole.operation, batch(whole.source), batch(whole.destination),
         batch(whole.transfer)});
  }
}

}  // namespace

template <class Exec>
void run_fft(const Exec& exec, const FftCall& call, const FftPlan<Exec>& plan) {
  const FftBlueprint& blueprint = *plan.m_blueprint;
  const FftCall whole = checked(call, blueprint);
  const Shape shape = whole.destination.shape();
  if (plan.m_across && shape.frames != blueprint.signal_shape().frames)
    fail(call.operation, "destination has ", shape.frames, " frames, but the plan's volume has ",
         blueprint.signal_shape().frames);
  if (shape.empty()) return;
  std::byte* const workspace = plan.m_workspace.data();
  if (!plan.m_across) return run_batches(exec, whole, blueprint, workspace);

  if (whole.destination.is_complex() && is_integer(whole.destination.type()))
    fail(call.operation, "destination holds ", whole.destination.type(),
         ", but a volume's spectrum needs f32 or f64");
  std::byte* const of_across = workspace + blueprint.bytes();
  const Region spectrum =
      workspace_image(of_across + plan.m_across->bytes(), complex_type(blueprint.precision()),
                      per_axis(blueprint.spectrum_shape()), whole.destination.real());
  for (const VolumeStep& step : volume_steps(whole, planes_of(spectrum))) {
    step.is_across_frames ? run_batches(exec, step.call, *plan.m_across, of_across)
                          : run_batches(exec, step.call, blueprint, workspace);
  }
}

template <class Exec>
void run_fft(const Exec& exec, const FftCall& call, const FftOptions& options) {
  Shape shape = call.destination.shape();
  if (call.action == FftAction::rfft) {
    shape.rows = call.source.shape().rows;
    shape.cols = call.source.shape().cols;
  }
  const ElementType working =
      working_type(call.source.real().type, call.destination.real().type, call.transfer.real().type);
  const FftPlan<Exec> plan(exec, shape, is_real(call) ? working : complex_type(working), options);
  run_fft(exec, call, plan);
  exec.fence("kopix::fft::one_call");
}

}  // namespace detail

template <class Exec>
std::size_t FftPlan<Exec>::workspace_bytes(const Shape& signal_shape, ElementType signal_type,
                                           const FftOptions& options) {
  const detail::FftBlueprint blueprint = detail::blueprint_for<Exec>(signal_shape, signal_type, options);
  if (options.axes != FftAxes::volume) return blueprint.bytes();
  return detail::volume_bytes(blueprint, detail::blueprint_across<Exec>(blueprint, options.norm));
}

template <class Exec>
FftPlan<Exec>::FftPlan(const Exec& exec, const Shape& signal_shape, ElementType signal_type,
                       const FftOptions& options)
    : m_blueprint(std::make_shared<const detail::FftBlueprint>(
          detail::blueprint_for<Exec>(signal_shape, signal_type, options))) {
  std::size_t bytes = m_blueprint->bytes();
  if (options.axes == FftAxes::volume) {
    m_across = std::make_shared<const detail::FftBlueprint>(
        detail::blueprint_across<Exec>(*m_blueprint, options.norm));
    bytes = detail::volume_bytes(*m_blueprint, *m_across);
  }
  if (signal_shape.empty()) return;
  m_workspace =
      detail::allocate_bytes<typename Exec::memory_space>("FftPlan", "kopix::FftPlan::workspace", bytes);
  detail::send_tables(exec, *m_blueprint, m_workspace.data());
  if (m_across) detail::send_tables(exec, *m_across, m_workspace.data() + m_blueprint->bytes());
}

template <class Exec>
Shape FftPlan<Exec>::signal_shape() const {
  return m_blueprint->signal_shape();
}

template <class Exec>
Shape FftPlan<Exec>::spectrum_shape() const {
  return m_blueprint->spectrum_shape();
}

#define KOPIX_INSTANTIATE(Exec)                                                             \
  template class FftPlan<Exec>;                                                             \
  template void detail::run_fft(const Exec&, const detail::FftCall&, const FftPlan<Exec>&); \
  template void detail::run_fft(const Exec&, const detail::FftCall&, const FftOptions&);
KOPIX_FOR_EACH_SPACE(KOPIX_INSTANTIATE)
#undef KOPIX_INSTANTIATE

}  // namespace kopix
