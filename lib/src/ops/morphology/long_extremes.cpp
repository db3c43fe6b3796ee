#include <vector>

#include "backend/dispatch.hpp"
#include "engine/stencil/long_stencil.hpp"
#include "ops/morphology/extremes.hpp"

namespace kopix::detail {

template <class Exec>
void run_long_extremes(const Exec& exec, const WindowSpec& line, Extreme extreme, std::span<double> room) {
  FilterSpec spec;
  spec.sources = {line.frame_by_frame().source};
  spec.destination = line.destination;
  spec.horizontal = {{1.0}, line.first[col_axis]};
  spec.vertical = {std::vector<double>(line.size[row_axis], extreme == Extreme::least ? -1 : 1),
                   line.first[row_axis]};
  spec.border = line.border;
  spec.border_value = line.border_value;
  const LongPass pass = plan_long_filter(spec, {}, nullptr).front();
  with_working_type(working_type(line.source.type, line.destination.type), [&](auto zero) {
    run_long_pass<Maximising>(exec, line.operation, pass, nullptr,
                              std::span(reinterpret_cast<decltype(zero)*>(room.data()), room.size()));
  });
}

#define KOPIX_INSTANTIATE(Exec) \
  template void run_long_extremes(const Exec&, const WindowSpec&, Extreme, std::span<double>);
KOPIX_FOR_EACH_SPACE(KOPIX_INSTANTIATE)
#undef KOPIX_INSTANTIATE

}  // namespace kopix::detail
