#pragma once

#include <memory>
#include <utility>

#include "job/frames.hpp"
#include "python/core/queue.hpp"

// This lies in the job's namespace, since it is compiled once for each copy of that.

namespace kopix::job {

using python::Pixels;
using python::PlanKey;

class SpaceQueue final : public python::Queue {
 public:
  SpaceQueue(const Exec& exec, python::PlanCache& plans) : m_exec(exec), m_plans(plans) {}

  void wait() override { m_exec.fence("kopix::python"); }
  void fill(const Pixels& to, double value) override;
  void convert(const Pixels& from, const Pixels& to) override;
  void pairwise(const Pixels& left, const Pixels& to, python::Pairwise kind, const Pixels& right) override;
  void filter(const Pixels& from, const Pixels& to, const FilterOptions& options) override;
  void correlate(const Pixels& from, const Pixels& to, const KernelOptions& options) override;
  void median(const Pixels& from, const Pixels& to, const MedianOptions& options) override;
  void rank_filter(const Pixels& from, const Pixels& to, const RankOptions& options) override;
  void extreme(const Pixels& from, const Pixels& to, bool greatest,
               const MorphologyOptions& options) override;
  void warp(const Pixels& from, const Pixels& to, const AffineMap& affine, const std::optional<Pixels>& map,
            const WarpOptions& options) override;
  void transform(const Pixels& from, const Pixels& to, python::Transform kind,
                 const FftOptions& options) override;
  python::StepReport run_step(const python::StepCall& call, const Pixels& output) override;

 private:
  /// The plan with that key, or else make(). It lasts until the cache is next trimmed.
  template <class Make>
  const auto& cached(PlanKey key, const Make& make) {
    using Plan = decltype(make());
    if (const void* const found = m_plans.find(*this, key)) return *static_cast<const Plan*>(found);
    const auto made = std::make_shared<const Plan>(make());
    m_plans.add(*this, std::move(key), made, made->workspace_bytes());
    return *made;
  }

  Exec m_exec;
  python::PlanCache& m_plans;
};

}  // namespace kopix::job
