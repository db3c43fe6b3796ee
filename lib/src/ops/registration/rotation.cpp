#include <kopix/rotation.hpp>

#include <kopix/arithmetic.hpp>
#include <kopix/copy.hpp>
#include <kopix/detail/plan/checks.hpp>
#include <kopix/filter.hpp>
#include <kopix/warp.hpp>

#include "backend/dispatch.hpp"
#include "ops/registration/registration_stages.hpp"
#include "ops/registration/rotation_angles.hpp"
#include "ops/registration/rotation_steps.hpp"

// The spectrum suggests a few angles, and find_shifts's method tries each. Newton's method refines the best,
// and one more match at that angle gives the shift and the quality. All of it works on the frame's features,
// since turning the frame itself would smear its defects until they looked like stars.

namespace kopix {
namespace detail {

/// Fades out the noise, and makes faint stars count nearly as much as bright ones. A few stars would
/// otherwise be lost in the spectrum of all the pixels between them.
struct LevelDetail {
  Indexed<const float> detail;
  Indexed<float> levelled;

  KOPIX_INLINE void operator()(const Indices& at) const {
    // The noise has a sigma of about 0.005 here.
    constexpr float faint = 0.025F;
    const float value = detail[at] / faint;
    const float squared = value * value;
    levelled[at] = value * squared / (1 + squared) / (1 + Kokkos::fabs(value) / 8);
  }
};

/// Sets the map for the next stage.
struct SetPose {
  enum class Stage : std::uint8_t { candidate, best_candidate, refined };

  Stage stage;
  int candidate;
  FrameGeometry geometry;
  Pose* pose;

  KOPIX_INLINE void operator()(int /*only*/) const {
    Motion& motion = pose->motion;
    if (stage == Stage::candidate) {
      motion = {{}, pose->degrees_of(candidate)};
    } else if (stage == Stage::best_candidate) {
      int best = 0;
      for (int other = 1; other < Pose::candidates; ++other)
        best = pose->score_of(other) > pose->score_of(best) ? other : best;
      motion = {pose->shifts[best], pose->degrees_of(best)};
      double rival = 0;
      for (int other = 0; other < Pose::candidates; ++other) {
        const double apart = Kokkos::fabs(pose->degrees_of(other) - motion.degrees);
        if (smaller(apart, 360 - apart) > 10) rival = larger(rival, pose->score_of(other));
      }
      pose->rivalry = rival > 0 ? rival / pose->score_of(best) : 0;
    } else {
      // Rounding gives the reference itself an angle of exactly 0.
      motion = {{}, Kokkos::round(1e4 * motion.degrees) / 1e4};
    }
    pose->map = geometry.map_of(motion);
  }
};

struct ReportPose {
  const Pose* pose;
  FrameGeometry geometry;
  double min_quality;
  AffineMap* map;
  double* quality;

  KOPIX_INLINE void operator()(int /*only*/) const {
    // An angle is not known if it still changes, or if another does nearly as well, as where a frame has one
    // star.
    *quality = pose->last_step < 0.1 ? smaller(pose->qualities[0], 3 * (1 - pose->rivalry)) : 0;
    *map = geometry.map_of({pose->shifts[0], *quality < min_quality ? not_a_number : pose->motion.degrees});
  }
};

template <class Exec>
class Rotation {
  using Memory = typename Exec::memory_space;
  using Frame = ImageView<float, Memory>;
  static constexpr std::string_view name = "find_rotations";

 public:
  static std::size_t workspace_bytes(const Shape& reference) {
    const std::size_t of_shifts = RegistrationPlan<Exec>::workspace_bytes(reference, 1);
    check_window_extents(name, reference, "the reference");
    if (std::min(reference.rows, reference.cols) < least_rotation_side) {
      fail(name, "frames of ", reference.rows, " x ", reference.cols,
           " are too small to show an angle; they need ", least_rotation_side, " rows and columns");
    }
    return of_shifts + AngleFinder<Exec>::workspace_bytes(reference) +
           image_bytes(ElementType::f32, {pictures, reference.rows, reference.cols}) + sizeof(Pose) +
           static_cast<std::size_t>(SumSteps::segments * reference.cols) * sizeof(StepSums);
  }

  Rotation(const Exec& exec, const Region& reference, const RegistrationOptions& options)
      : m_options(checked(options)),
        m_shape(reference.shape()),
        m_geometry{static_cast<double>(m_shape.rows - 1) / 2, static_cast<double>(m_shape.cols - 1) / 2},
        m_shifts(exec, 1, reference, RegistrationOptions{options.rounds, 0}),
        m_turned(extract_features(exec, *m_shifts.m_registration, reference)),
        m_pictures("kopix::RotationPlan::pictures", Shape{pictures, m_shape.rows, m_shape.cols}),
        m_pose(Kokkos::view_alloc(Kokkos::WithoutInitializing, "kopix::RotationPlan::pose")),
        m_sums(Kokkos::view_alloc(Kokkos::WithoutInitializing, "kopix::RotationPlan::sums"),
               SumSteps::segments * m_shape.cols),
        m_angles(exec, name, levelled(exec, keep_detail(exec, m_turned, reference_detail(), features()))) {
    exec.fence("kopix::RotationPlan");
  }

  [[nodiscard]] const Shape& shape() const { return m_shape; }

  void find(const Exec& exec, const Region& frame, AffineMap* map, double* quality) const {
    Pose* const pose = m_pose.data();
    extract_features(exec, *m_shifts.m_registration, frame);
    run_copy(exec, name, region_of(m_turned), region_of(features()));
    keep_detail(exec, features(), detail(), m_turned);
    m_angles.find(exec, levelled(exec, detail()), pose->likely_degrees);
    for (int candidate = 0; candidate < Pose::candidates; ++candidate) {
      set_pose(exec, SetPose::Stage::candidate, candidate);
      match(exec, 2, candidate);
    }
    set_pose(exec, SetPose::Stage::best_candidate);
    for (int step = 0; step < steps; ++step) refine(exec);
    set_pose(exec, SetPose::Stage::refined);
    match(exec, m_options.rounds, 0);
    launch_items<32, 1>(exec, {name, "pose"}, 1,
                        ReportPose{pose, m_geometry, m_options.min_quality, map, quality});
  }

 private:
  static constexpr std::int64_t pictures = 3;
  static constexpr int steps = 8;

  [[nodiscard]] Frame features() const { return m_pictures.frame(0); }
  [[nodiscard]] Frame detail() const { return m_pictures.frame(1); }
  [[nodiscard]] Frame reference_detail() const { return m_pictures.frame(2); }

  /// The first blur widens the range from which Newton's method converges. The second takes out the sky,
  /// which would outweigh the stars.
  static Frame keep_detail(const Exec& exec, const Frame& from, const Frame& to, const Frame& spare) {
    run_filter(exec, name, region_of(from), region_of(to), as_filter(GaussianOptions{2}));
    run_filter(exec, name, region_of(to), region_of(spare), as_filter(GaussianOptions{4}));
    subtract(exec, to, spare, to);
    return to;
  }

  [[nodiscard]] Frame levelled(const Exec& exec, const Frame& picture) const {
    for_each_position(
        exec, name, region_of(m_turned), {},
        LevelDetail{Indexed<const float>(region_of(picture)), Indexed<float>(region_of(m_turned))});
    return m_turned;
  }

  void set_pose(const Exec& exec, SetPose::Stage stage, int candidate = 0) const {
    launch_items<32, 1>(exec, {name, "pose"}, 1, SetPose{stage, candidate, m_geometry, m_pose.data()});
  }

  void move(const Exec& exec, const Frame& picture) const {
    WarpCall call{name, region_of(picture), region_of(m_turned)};
    call.of_each_frame = std::span<const AffineMap>(&m_pose.data()->map, 1);
    run_warp(exec, call, WarpOptions{1, Border::constant, not_a_number});
  }

  void match(const Exec& exec, std::int64_t rounds, int candidate) const {
    move(exec, features());
    match_features(exec, *m_shifts.m_registration, rounds, m_pose.data()->shifts + candidate,
                   m_pose.data()->qualities + candidate, m_pose.data()->shared_stars + candidate);
  }

  void refine(const Exec& exec) const {
    constexpr int threads = is_gpu<Exec> ? 256 : 1;
    move(exec, detail());
    const Region moved = region_of(m_turned);
    for_each_position(
        exec, name, moved.sliced(row_axis, 0, SumSteps::segments), {},
        SumSteps{Indexed<const float>(moved), Indexed<const float>(region_of(reference_detail())), m_geometry,
                 static_cast<int>(m_shape.rows), static_cast<int>(m_shape.cols), m_pose.data(),
                 m_sums.data()});
    launch_teams<threads, 1>(
        exec, {name, "step"}, 1, threads * sizeof(StepSums),
        TakeStep{m_sums.data(), static_cast<int>(m_sums.size()), m_geometry, m_pose.data()});
  }

  RegistrationOptions m_options;
  Shape m_shape;
  FrameGeometry m_geometry;
  RegistrationPlan<Exec> m_shifts;
  /// Where m_shifts keeps the features that it compares.
  Frame m_turned;
  Image<float, Memory> m_pictures;
  Kokkos::View<Pose, Memory> m_pose;
  Kokkos::View<StepSums*, Memory> m_sums;
  AngleFinder<Exec> m_angles;
};

}  // namespace detail

template <class Exec>
std::size_t RotationPlan<Exec>::workspace_bytes(const Shape& reference_shape) {
  return detail::Rotation<Exec>::workspace_bytes(reference_shape);
}

template <class Exec>
RotationPlan<Exec>::RotationPlan(const detail::Region& reference, const RegistrationOptions& options,
                                 const Exec& exec)
    : m_bytes(workspace_bytes(reference.shape())),
      m_rotation(std::make_shared<const detail::Rotation<Exec>>(exec, reference, options)) {}

template <class Exec>
void RotationPlan<Exec>::run(const Exec& exec, const detail::Region& stack, std::span<AffineMap> maps,
                             std::span<double> qualities) const {
  const Shape shape = stack.shape();
  detail::check_like_reference("find_rotations", shape, m_rotation->shape());
  detail::check_room("find_rotations", "maps", std::ssize(maps), shape);
  detail::check_room("find_rotations", "qualities", std::ssize(qualities), shape);
  for (std::int64_t frame = 0; frame < shape.frames; ++frame)
    m_rotation->find(exec, stack.sliced(detail::frame_axis, frame, 1), maps.data() + frame,
                     qualities.data() + frame);
}

#define KOPIX_INSTANTIATE(Exec) template class RotationPlan<Exec>;
KOPIX_FOR_EACH_SPACE(KOPIX_INSTANTIATE)
#undef KOPIX_INSTANTIATE

}  // namespace kopix
