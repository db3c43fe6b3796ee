#include "job/passes.hpp"

#include <algorithm>
#include <cstddef>
#include <stdexcept>

#include <kopix/options/chain.hpp>

namespace kopix::job {
namespace {

bool is_filter(const Stage& stage) {
  return stage.step->fusable().filter != nullptr;
}

ElementType working_type_of(const Stage& stage) {
  return working_type(stage.input.type, stage.result.type);
}

/// How many of the first stages one call can take: links, with at most one filter among them.
std::size_t fusable(std::span<const Stage> stages) {
  std::size_t count = 0;
  int links = 0;
  int images = 0;
  bool images_wrap = true;
  bool has_filter = false;
  for (const Stage& stage : stages) {
    const Fusable part = stage.step->fusable();
    // A step may be followed by a rounding, and so takes up to two places in a chain.
    const bool joins = part.filter != nullptr
                           ? !has_filter && (images_wrap || part.filter->border != Border::wrap)
                           : part.is_link && 2 * (links + 1) <= max_chain_steps &&
                                 images + part.images <= (has_filter ? images : max_chain_images);
    if (!joins || is_complex(stage.result.type) || working_type_of(stage) != working_type_of(stages[0]))
      break;
    ++count;
    links = part.is_link ? links + 1 : 0;
    images += part.images;
    images_wrap &= part.images_wrap;
    has_filter |= part.filter != nullptr;
  }
  return std::max<std::size_t>(count, 1);
}

}  // namespace

std::string Pass::name() const {
  if (stages.empty()) return "(turned rows)";
  std::string names;
  for (const Stage& stage : stages) names.append(names.empty() ? "" : " + ").append(stage.name);
  return names;
}

bool Pass::is_view() const {
  return !stages.empty() && stages[0].step->needs().reads == Reads::nothing;
}

std::int64_t Pass::input_rows() const {
  return (stages.empty() ? result : stages[0].input).shape.rows;
}

std::optional<RowWindow> Pass::window() const {
  if (stages.empty()) return RowWindow{};
  const auto filter = std::ranges::find_if(stages, is_filter);
  return (filter != stages.end() ? *filter : stages[0]).effect.window;
}

RowWindow Pass::local_window() const {
  const std::optional<RowWindow> own = window();
  if (!own) throw std::logic_error(name() + " needs whole frames");
  return *own;
}

std::string explanation_of(const Pass& pass, const std::vector<std::string>& kernels) {
  std::string line = pass.name() + ':';
  for (auto kernel = kernels.begin(); kernel != kernels.end(); ++kernel) {
    if (std::find(kernels.begin(), kernel, *kernel) == kernel) line += ' ' + *kernel;
  }
  return line + (kernels.empty() ? " no kernel\n" : "\n");
}

std::vector<Pass> plan_passes(const Job& job) {
  std::vector<Pass> passes;
  // Crops and turns are views. Pointwise steps read a turned one at full speed; windows and downloads do not.
  bool turned = false;
  const auto straighten = [&] {
    if (turned) passes.push_back({.stages = {}, .result = passes.back().result});
    turned = false;
  };
  for (std::span<const Stage> left = job.stages; !left.empty();) {
    const std::size_t count = fusable(left);
    const auto reads_windows = [](const Stage& stage) { return stage.step->needs().reads == Reads::windows; };
    if (std::ranges::any_of(left.first(count), reads_windows)) straighten();
    passes.push_back({.stages = left.first(count), .result = left[count - 1].result});
    turned = left[0].effect.geometry == Geometry::turned || (turned && passes.back().is_view());
    left = left.subspan(count);
  }
  straighten();
  return passes;
}

}  // namespace kopix::job
