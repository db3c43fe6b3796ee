// kopix._core, which only the package calls. _core.pyi describes it.

#include <nanobind/nanobind.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <exception>
#include <tuple>

#include <kopix/error.hpp>
#include <kopix/version.hpp>

#include "common/failure.hpp"
#include "python/core/array_view.hpp"
#include "python/core/kokkos_lifetime.hpp"
#include "python/core/runtime.hpp"

namespace kopix::python {
namespace {

namespace nb = nanobind;
using namespace nb::literals;

using Triple = std::array<std::int64_t, 3>;
using Doubles = std::vector<double>;
/// The border, its value, and where the output starts in the input.
using Edges = std::tuple<Border, double, std::optional<Triple>>;

/// These two complete the temporary options of a call in place.
template <class Options>
const Options& with_edges(Options&& options, const Edges& edges) {
  const auto& [border, value, origin] = edges;
  options.border = border;
  options.border_value = value;
  if (origin) options.origin = Origin{(*origin)[1], (*origin)[2], (*origin)[0]};
  return options;
}

template <class Options>
const Options& with_window(Options&& options, const Triple& sides, const Edges& edges) {
  options.depth = sides[0];
  options.vertical = sides[1];
  options.horizontal = sides[2];
  return with_edges(std::forward<Options>(options), edges);
}

Weights weights_of(const Triple& sides, const Doubles& values) {
  return values.empty() ? Weights() : Weights({sides[0], sides[1], sides[2]}, values);
}

/// Calls a method of the queue on the pixels of two views.
template <class Method, class... Rest>
void from_to(const QueueHandle& handle, Method method, const ArrayView& from, const ArrayView& to,
             const Rest&... rest) {
  const Pixels source = from.readable(handle.gpu());
  const Pixels destination = to.writable(handle.gpu());
  handle.run([&](Queue& queue) { (queue.*method)(source, destination, rest...); });
}

void translate(const std::exception_ptr& thrown, void* /*unused*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const OutOfMemory& error) {
    PyErr_SetString(PyExc_MemoryError, std::string(error.reason()).c_str());
  } catch (const Error& error) {
    PyErr_SetString(PyExc_ValueError, std::string(error.reason()).c_str());
  } catch (const UsageError& error) {
    PyErr_SetString(PyExc_ValueError, error.what());
  } catch (const MemoryFailure& error) {
    PyErr_SetString(PyExc_MemoryError, error.what());
  } catch (const Failure& error) {
    PyErr_SetString(PyExc_ValueError, error.what());
  }
}

void bind_types(nb::module_& module) {
  nb::enum_<ElementType>(module, "Type")
      .value("uint8", ElementType::u8)
      .value("uint16", ElementType::u16)
      .value("int16", ElementType::i16)
      .value("uint32", ElementType::u32)
      .value("int32", ElementType::i32)
      .value("float32", ElementType::f32)
      .value("float64", ElementType::f64)
      .value("complex64", ElementType::c64)
      .value("complex128", ElementType::c128);
  nb::enum_<Border>(module, "Border")
      .value("reflect", Border::reflect)
      .value("mirror", Border::mirror)
      .value("nearest", Border::nearest)
      .value("wrap", Border::wrap)
      .value("constant", Border::constant);
  nb::enum_<Pairwise>(module, "Pairwise")
      .value("add", Pairwise::add)
      .value("subtract", Pairwise::subtract)
      .value("hypot", Pairwise::hypot);
  nb::enum_<Transform>(module, "Transform")
      .value("fft", Transform::fft)
      .value("ifft", Transform::ifft)
      .value("rfft", Transform::rfft)
      .value("irfft", Transform::irfft);
  nb::enum_<FftNorm>(module, "Norm")
      .value("backward", FftNorm::backward)
      .value("ortho", FftNorm::ortho)
      .value("forward", FftNorm::forward);
  module.def("working_type", [](ElementType one, ElementType other) { return working_type(one, other); });

  nb::class_<ArrayView>(module, "View")
      .def(nb::init<nb::handle, const PerAxis&, bool>())
      .def_prop_ro("type", &ArrayView::type)
      .def_prop_ro("shape", &ArrayView::extents)
      .def_prop_ro("is_aligned", &ArrayView::is_aligned)
      .def("holding", &ArrayView::holding)
      .def("may_overlap", &ArrayView::may_overlap)
      .def("swapped", &ArrayView::swapped)
      .def("sliced", &ArrayView::sliced)
      .def("part", &ArrayView::part);
}

void bind_operations(nb::class_<QueueHandle>& queues) {
  using Handle = const QueueHandle&;
  using View = const ArrayView&;
  queues.def("wait", [](Handle handle) { handle.run([](Queue& queue) { queue.wait(); }); });
  queues.def("fill", [](Handle handle, View to, double value) {
    handle.run([&, pixels = to.writable(handle.gpu())](Queue& queue) { queue.fill(pixels, value); });
  });
  queues.def("convert",
             [](Handle handle, View from, View to) { from_to(handle, &Queue::convert, from, to); });
  queues.def("pairwise", [](Handle handle, View from, View to, Pairwise kind, View other) {
    from_to(handle, &Queue::pairwise, from, to, kind, other.readable(handle.gpu()));
  });
  queues.def("filter", [](Handle handle, View from, View to, const std::array<Doubles, 3>& taps,
                          std::int64_t divisor, const Edges& edges) {
    from_to(
        handle, &Queue::filter, from, to,
        with_edges(
            FilterOptions{.horizontal = taps[2], .vertical = taps[1], .divisor = divisor, .depth = taps[0]},
            edges));
  });
  queues.def("correlate", [](Handle handle, View from, View to, const Triple& sides, const Doubles& weights,
                             const Edges& edges) {
    from_to(handle, &Queue::correlate, from, to,
            with_edges(KernelOptions{weights_of(sides, weights)}, edges));
  });
  queues.def("median", [](Handle handle, View from, View to, const Triple& sides, const Edges& edges) {
    from_to(handle, &Queue::median, from, to, with_window(MedianOptions{}, sides, edges));
  });
  queues.def("rank_filter", [](Handle handle, View from, View to, const Triple& sides,
                               const Doubles& footprint, std::int64_t rank, const Edges& edges) {
    from_to(handle, &Queue::rank_filter, from, to,
            with_window(RankOptions{.rank = rank, .footprint = weights_of(sides, footprint)}, sides, edges));
  });
  queues.def("extreme", [](Handle handle, View from, View to, const Triple& sides, const Doubles& footprint,
                           bool greatest, const Edges& edges) {
    from_to(handle, &Queue::extreme, from, to, greatest,
            with_window(MorphologyOptions{.footprint = weights_of(sides, footprint)}, sides, edges));
  });
  using Interpolation = std::tuple<std::int64_t, Border, double, bool, bool>;
  queues.def("warp", [](Handle handle, View from, View to, const std::array<double, 6>& by,
                        const Interpolation& how) {
    from_to(handle, &Queue::warp, from, to, AffineMap{{{by[0], by[1]}, {by[3], by[4]}}, {by[2], by[5]}},
            std::optional<Pixels>(), std::make_from_tuple<WarpOptions>(how));
  });
  queues.def("remap", [](Handle handle, View from, View to, View map, const Interpolation& how) {
    from_to(handle, &Queue::warp, from, to, AffineMap{}, std::optional(map.readable(handle.gpu())),
            std::make_from_tuple<WarpOptions>(how));
  });
  queues.def("transform",
             [](Handle handle, View from, View to, Transform kind, std::size_t rank, FftNorm norm) {
               constexpr std::array axes{FftAxes::horizontal, FftAxes::both, FftAxes::volume};
               from_to(handle, &Queue::transform, from, to, kind, FftOptions{axes.at(rank - 1), norm});
             });
}

void bind_steps(nb::module_& module, nb::class_<QueueHandle>& queues) {
  nb::class_<StepOption>(module, "StepOption")
      .def_ro("name", &StepOption::name)
      .def_ro("help", &StepOption::help)
      .def_ro("value_name", &StepOption::value_name)
      .def_ro("takes_image", &StepOption::takes_image)
      .def_ro("holds_weights", &StepOption::holds_weights)
      .def_ro("is_required", &StepOption::is_required);
  nb::class_<StepDeclaration>(module, "StepDeclaration")
      .def_ro("name", &StepDeclaration::name)
      .def_ro("summary", &StepDeclaration::summary)
      .def_ro("result_type", &StepDeclaration::result_type)
      .def_ro("options", &StepDeclaration::options);
  module.def("declare_steps", &job::declare_steps);

  nb::class_<Statistics>(module, "Statistics")
      .def_ro("count", &Statistics::count)
      .def_ro("nan_count", &Statistics::nan_count)
      .def_ro("min", &Statistics::min)
      .def_ro("max", &Statistics::max)
      .def_ro("sum", &Statistics::sum)
      .def_ro("mean", &Statistics::mean)
      .def_ro("variance", &Statistics::variance);
  nb::class_<StackStatistics>(module, "StackStatistics")
      .def_ro("frames", &StackStatistics::frames)
      .def_ro("total", &StackStatistics::total);
  nb::class_<StepReport>(module, "StepReport")
      .def_ro("frames", &StepReport::frames)
      .def_ro("statistics", &StepReport::statistics)
      .def_ro("matches", &StepReport::matches);

  // The package keeps the views alive while it uses a call.
  using Views = std::map<std::string, ArrayView>;
  nb::class_<StepCall>(module, "StepCall")
      .def("__init__",
           [](StepCall* call, const QueueHandle& handle, const std::string& name, const ArrayView& input,
              bool has_frames, bool has_channels, const std::map<std::string, std::string>& texts,
              const Views& images, const Views& weights) {
             StepCall made{name, input.readable(handle.gpu()), has_frames, has_channels, texts, {}};
             for (const auto& [role, view] : images) made.images.emplace(role, view.readable(handle.gpu()));
             for (const auto& [role, view] : weights) made.images.emplace(role, view.readable(std::nullopt));
             new (call) StepCall(std::move(made));
           })
      .def("describe", [](const StepCall& call) {
        const Contents result = job::describe_step(call);
        const Shape& shape = result.shape;
        return std::tuple(PerAxis{shape.frames, shape.rows, shape.cols, shape.channels}, result.type,
                          result.has_frame_axis, result.has_channel_axis);
      });
  queues.def(
      "run_step",
      [](const QueueHandle& handle, const StepCall& call, const std::optional<ArrayView>& to) {
        StepReport report;
        handle.run([&, pixels = to ? to->writable(handle.gpu()) : Pixels{}](Queue& queue) {
          report = queue.run_step(call, pixels);
        });
        return report;
      },
      "call"_a, "to"_a.none());
}

void bind_runtime(nb::module_& module) {
  module.attr("version") = std::string(library_version);
  module.attr("max_direct_weights") = max_direct_weights;
  module.attr("max_taps") = max_taps;
  module.attr("max_median_size") = max_median_size;
  module.attr("max_median_volume") = max_median_volume;
  module.attr("max_rank_footprint") = max_rank_footprint;
  module.def("space_name", &default_space_name);
  module.def("shut_down", &shut_down);
  module.def("cache_info", [] {
    std::array<std::size_t, 3> info{};
    with_plans([&](const PlanCache& plans) { info = {plans.count(), plans.bytes(), plans.limit()}; });
    return info;
  });
  module.def("clear_cache", [] { with_plans([](PlanCache& plans) { plans.clear(); }); });
  module.def("set_cache_limit",
             [](std::size_t bytes) { with_plans([&](PlanCache& plans) { plans.set_limit(bytes); }); });
}

}  // namespace
}  // namespace kopix::python

// NOLINTNEXTLINE(performance-unnecessary-value-param): the macro declares it so
NB_MODULE(_core, module) {
  using namespace kopix::python;
  // Views and queues may rightly be alive when the interpreter exits.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(translate);
  bind_types(module);
  nb::class_<QueueHandle> queues(module, "Queue");
  queues.def(nb::init<std::optional<int>, std::optional<std::uintptr_t>, nb::object>(), "gpu"_a.none(),
             "stream"_a.none(), "owner"_a.none());
  bind_operations(queues);
  bind_steps(module, queues);
  bind_runtime(module);
}
