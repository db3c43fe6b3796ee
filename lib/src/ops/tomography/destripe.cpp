#include <kopix/tomography.hpp>

#include <algorithm>

#include <kopix/convert.hpp>
#include <kopix/detail/plan/checks.hpp>
#include <kopix/detail/storage.hpp>
#include <kopix/median.hpp>

#include "backend/dispatch.hpp"
#include "engine/reduce/ordered_lines.hpp"

// A few rows at a time are copied so that each pixel's values lie side by side. That gives every layout the
// same kernels, at the cost of two trips at the speed of a copy.

namespace kopix {
namespace detail {

/// Puts the values of a few ranks back where the sorted ones came from.
template <class T>
struct Unsort {
  static constexpr int at_once = 4;

  Indexed<const T> medians;
  Indexed<const std::int32_t> places;
  Indexed<T> results;
  /// A thread's ranks lie this far apart, so that neighbouring threads load neighbouring ranks.
  int step;
  int length;

  KOPIX_INLINE void operator()(const Indices& at) const {
    const Indices start{0, at[row_axis], at[col_axis], at[channel_axis]};
    T values[at_once];
    std::int32_t from[at_once];
    KOPIX_UNROLL
    for (int i = 0; i < at_once; ++i) {
      // A thread that passes the end repeats its first rank.
      const int rank = static_cast<int>(at[frame_axis]) + (at[frame_axis] + i * step < length ? i * step : 0);
      values[i] = (&medians[start])[rank];
      from[i] = (&places[start])[rank];
    }
    KOPIX_UNROLL
    for (int i = 0; i < at_once; ++i)
      (&results[start])[from[i] < 0 ? ~from[i] : from[i]] =
          from[i] < 0 ? static_cast<T>(not_a_number) : values[i];
  }
};

namespace {

constexpr std::string_view destripe_name = "destripe";

/// The arrays of a plan: two of values, then one or two of places.
template <class Exec>
class DestripeRoom {
 public:
  /// Long lines start at whole sectors of memory. For short ones that would waste too much.
  DestripeRoom(const Shape& shape, ElementType working)
      : m_shape(shape),
        m_working(working),
        m_pitch(shape.frames < 128 ? shape.frames : round_up(shape.frames, 8)) {
    // A GPU needs a batch of about this many elements to hide the ends of its launches. A CPU does best while
    // the batch fits its cache.
    constexpr std::int64_t best_elements = is_gpu<Exec> ? 1 << 25 : 1 << 18;
    m_shape.rows = std::clamp<std::int64_t>(best_elements / std::max<std::int64_t>(row_elements(), 1), 1,
                                            std::max<std::int64_t>(shape.rows, 1));
  }

  [[nodiscard]] std::int64_t rows() const { return m_shape.rows; }
  [[nodiscard]] std::size_t bytes() const {
    return offset_of_places(merges_runs<Exec>(m_working, m_shape.frames) ? 2 : 1);
  }

  [[nodiscard]] OrderedLines lines(std::byte* workspace, int number, std::int64_t rows) const {
    const PerAxis extents{m_shape.frames, rows, m_shape.cols, m_shape.channels};
    const PerAxis strides{1, row_elements(), m_pitch, m_shape.cols * m_pitch};
    return {{workspace + number * elements() * size_of(m_working), m_working, extents, strides},
            {workspace + offset_of_places(number), ElementType::i32, extents, strides},
            m_pitch};
  }

 private:
  [[nodiscard]] std::int64_t row_elements() const { return m_shape.channels * m_shape.cols * m_pitch; }
  [[nodiscard]] std::int64_t elements() const { return round_up(m_shape.rows * row_elements(), 32); }
  [[nodiscard]] std::size_t offset_of_places(int number) const {
    return static_cast<std::size_t>(elements() *
                                    (2 * size_of(m_working) + number * size_of(ElementType::i32)));
  }

  Shape m_shape;
  ElementType m_working;
  std::int64_t m_pitch;
};

/// Of an even number of columns it takes the upper of the middle two, as SciPy does.
template <class Exec>
void take_medians(const Exec& exec, const Region& sorted, const Region& medians,
                  const DestripeOptions& options) {
  const std::int64_t cols = sorted.extents[col_axis];
  const std::int64_t size = options.size.value_or(cols > 2000 ? 21 : std::max<std::int64_t>(cols / 100, 5));
  if (size % 2 == 0)
    return run_rank_filter(exec, destripe_name, sorted, medians, RankOptions{size / 2, 1, size});
  MedianOptions window{1};
  window.horizontal = size;
  run_median(exec, destripe_name, sorted, medians, window, std::nullopt);
}

}  // namespace
}  // namespace detail

template <class Exec>
std::size_t DestripePlan<Exec>::workspace_bytes(const Shape& shape, ElementType type,
                                                const DestripeOptions& options) {
  using namespace detail;
  validate(options);
  check_shape(destripe_name, shape);
  check_window_extents(destripe_name, shape);
  if (shape.frames < least_destripe_frames) {
    fail(destripe_name, "it sorts each pixel's values over the frames, and needs at least ",
         least_destripe_frames, " of them, but there ", shape.frames == 1 ? "is " : "are ", shape.frames);
  }
  if (shape.cols * shape.channels > max_work_items / divide_up(shape.frames, 1024))
    fail(destripe_name, "one row of all frames is too large, at ",
         Shape{shape.frames, 1, shape.cols, shape.channels});
  return DestripeRoom<Exec>(shape, working_type(type)).bytes();
}

template <class Exec>
DestripePlan<Exec>::DestripePlan(const Exec& /*exec*/, const Shape& shape, ElementType type,
                                 const DestripeOptions& options)
    : m_shape(shape),
      m_working(working_type(type)),
      m_options(options),
      m_workspace(detail::allocate_bytes<typename Exec::memory_space>(
          "DestripePlan", "kopix::DestripePlan::workspace", workspace_bytes(shape, type, options))) {}

template <class Exec>
void DestripePlan<Exec>::run(const Exec& exec, const detail::Region& source,
                             const detail::Region& destination) const {
  using namespace detail;
  const Shape shape = destination.shape();
  check_destination(destripe_name, destination);
  if (shape != Shape{m_shape.frames, shape.rows, m_shape.cols, m_shape.channels})
    fail(destripe_name, "destination is ", shape, ", but the plan is for ", m_shape,
         ", or other rows (frames x rows x columns x channels)");
  check_plan_type(destripe_name, "source", source.type, m_working);
  const Region stack = match_shape(destripe_name, "source", source, destination);
  check_overlap(destripe_name, "source", stack, destination, InPlace::allowed);
  if (shape.empty()) return;

  const DestripeRoom<Exec> room(m_shape, m_working);
  const std::int64_t at_once = divide_up(shape.rows, divide_up(shape.rows, room.rows()));
  for (std::int64_t first = 0; first < shape.rows; first += at_once) {
    const std::int64_t rows = std::min(at_once, shape.rows - first);
    OrderedLines lines = room.lines(m_workspace.data(), 0, rows);
    OrderedLines spare = room.lines(m_workspace.data(), 1, rows);
    run_convert(exec, destripe_name, stack.sliced(row_axis, first, rows), lines.values, {});
    with_working_type(m_working, [&](auto zero) {
      using T = decltype(zero);
      order_lines<T>(exec, destripe_name, lines, spare);
      take_medians(exec, lines.values, spare.values, m_options);
      const std::int64_t step = divide_up(shape.frames, Unsort<T>::at_once);
      for_each_position(
          exec, destripe_name, lines.values.sliced(frame_axis, 0, step), {},
          Unsort<T>{Indexed<const T>(spare.values), Indexed<const std::int32_t>(lines.places),
                    Indexed<T>(lines.values), static_cast<int>(step), static_cast<int>(shape.frames)});
    });
    run_convert(exec, destripe_name, lines.values, destination.sliced(row_axis, first, rows), {});
  }
}

#define KOPIX_INSTANTIATE(Exec) template class DestripePlan<Exec>;
KOPIX_FOR_EACH_SPACE(KOPIX_INSTANTIATE)
#undef KOPIX_INSTANTIATE

}  // namespace kopix
