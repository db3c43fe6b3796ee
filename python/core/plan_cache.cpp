#include "python/core/plan_cache.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

#include "python/core/queue.hpp"

namespace kopix::python {

const void* PlanCache::find(const Queue& owner, const PlanKey& key) {
  const auto found = std::ranges::find_if(
      m_entries, [&](const Entry& entry) { return entry.owner == &owner && entry.key == key; });
  if (found == m_entries.end()) return nullptr;
  m_entries.splice(m_entries.begin(), m_entries, found);
  return found->plan.get();
}

void PlanCache::add(Queue& owner, PlanKey key, Plan plan, std::size_t bytes) {
  m_entries.push_front({&owner, std::move(key), std::move(plan), bytes});
  m_bytes += bytes;
}

void PlanCache::trim() {
  // A plan with no workspace still takes some of the host's memory, and some time in each search.
  constexpr std::size_t most_plans = 128;
  // One that can never fit must not push the others out.
  if (!m_entries.empty() && m_entries.front().bytes > m_limit) drop(m_entries.begin());
  while (m_bytes > m_limit || m_entries.size() > most_plans) drop(std::prev(m_entries.end()));
}

void PlanCache::set_limit(std::size_t bytes) {
  m_limit = bytes;
  trim();
}

void PlanCache::clear(const Queue* owner) {
  for (auto next = m_entries.begin(); next != m_entries.end();) {
    const auto entry = next++;
    if (owner == nullptr || entry->owner == owner) drop(entry);
  }
}

void PlanCache::drop(std::list<Entry>::iterator entry) {
  if (entry->bytes > 0) entry->owner->wait();
  m_bytes -= entry->bytes;
  m_entries.erase(entry);
}

}  // namespace kopix::python
