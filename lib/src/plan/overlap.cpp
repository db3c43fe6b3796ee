#include "plan/overlap.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <numeric>

namespace kopix::detail {
namespace {

/// Decides whether sum(stride * index), with each index in [0, last], can land in an interval.
class StrideSum {
 public:
  void add_axes(const Region& region) {
    for (int axis = 0; axis < axis_count; ++axis) {
      const Term term{std::abs(region.strides[axis]) * size_of(region.type), region.extents[axis] - 1};
      if (term.stride == 0 || term.last == 0) continue;
      // Equal strides merge, which is what makes regions of one parent cheap to compare.
      Term& slot = *std::ranges::find_if(
          m_terms, [&](const Term& t) { return t.stride == term.stride || t.stride == 0; });
      slot = {term.stride, slot.last + term.last};
    }
  }

  bool can_reach(std::int64_t low, std::int64_t high) {
    std::ranges::sort(m_terms, std::greater{}, &Term::stride);
    return search(0, low, high);
  }

 private:
  struct Term {
    std::int64_t stride = 0;
    std::int64_t last = 0;
  };

  bool search(std::size_t first, std::int64_t low, std::int64_t high) {
    const Term term = m_terms[first];
    if (term.stride == 0) return low <= 0 && high >= 0;
    std::int64_t rest = 0;
    std::int64_t common = term.stride;
    for (std::size_t later = first + 1; later < m_terms.size(); ++later) {
      rest += m_terms[later].stride * m_terms[later].last;
      common = std::gcd(common, m_terms[later].stride);
    }
    if (high < 0 || high / common * common < low) return false;
    const std::int64_t least = low > rest ? (low - rest + term.stride - 1) / term.stride : 0;
    for (std::int64_t index = least; index <= std::min(term.last, high / term.stride); ++index) {
      if (--m_steps_left < 0 || search(first + 1, low - index * term.stride, high - index * term.stride))
        return true;
    }
    return false;
  }

  /// The last stays empty, and ends the search.
  std::array<Term, 2 * axis_count + 1> m_terms{};
  std::int64_t m_steps_left = 1'000'000;
};

std::int64_t start_of(std::span<std::byte> bytes) {
  return static_cast<std::int64_t>(reinterpret_cast<std::uintptr_t>(bytes.data()));
}

std::int64_t end_of(std::span<std::byte> bytes) {
  return start_of(bytes) + std::ssize(bytes);
}

/// Whether each stride is longer than the span of all axes with shorter strides, as in any ordinary image.
bool axes_nest(const Region& region) {
  for (int axis = 0; axis < axis_count; ++axis) {
    if (region.extents[axis] == 1) continue;
    const std::int64_t stride = std::abs(region.strides[axis]);
    std::int64_t reach = 0;
    for (int other = 0; other < axis_count; ++other) {
      const std::int64_t other_stride = std::abs(region.strides[other]);
      if (other != axis && other_stride <= stride) reach += (region.extents[other] - 1) * other_stride;
    }
    if (reach >= stride) return false;
  }
  return true;
}

}  // namespace

bool overlap(const Region& first, const Region& second) {
  if (first.empty() || second.empty()) return false;
  const std::span<std::byte> a = bytes_spanned(first);
  const std::span<std::byte> b = bytes_spanned(second);
  if (end_of(a) <= start_of(b) || end_of(b) <= start_of(a)) return false;

  // Count up from the first region's lowest element and down from the second's highest, until they meet.
  StrideSum sum;
  sum.add_axes(first);
  sum.add_axes(second);
  const std::int64_t gap = end_of(b) - size_of(second.type) - start_of(a);
  return sum.can_reach(gap - size_of(first.type) + 1, gap + size_of(second.type) - 1);
}

bool overlaps_itself(const Region& region) {
  if (region.empty() || axes_nest(region)) return false;
  // If two indices name one element, take the first axis on which they differ, and shift both until one is 0
  // on it and on all earlier axes. So comparing slice 0 with the later slices finds every such pair.
  Region rest = region;
  for (int axis = 0; axis < axis_count; ++axis) {
    const Region later = rest.sliced(axis, 1, rest.extents[axis] - 1);
    rest = rest.sliced(axis, 0, 1);
    if (overlap(rest, later)) return true;
  }
  return false;
}

bool coincide(const Region& first, const Region& second) {
  if (first.data != second.data || size_of(first.type) != size_of(second.type) ||
      first.extents != second.extents) {
    return false;
  }
  for (int axis = 0; axis < axis_count; ++axis) {
    if (first.extents[axis] > 1 && first.strides[axis] != second.strides[axis]) return false;
  }
  return true;
}

}  // namespace kopix::detail
