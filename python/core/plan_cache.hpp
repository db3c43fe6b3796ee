#pragma once

#include <cstddef>
#include <list>
#include <memory>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

namespace kopix::python {

/// The bytes of all that a plan depends on.
class PlanKey {
 public:
  /// The parts are texts, lists of numbers, or values without padding.
  template <class... Parts>
  explicit PlanKey(const Parts&... parts) {
    add(parts...);
  }

  template <class... Parts>
  void add(const Parts&... parts) {
    (add_one(parts), ...);
  }

  friend bool operator==(const PlanKey&, const PlanKey&) = default;

 private:
  void add_one(const std::string& text) { add_list(std::span(text)); }
  void add_one(const std::vector<double>& numbers) { add_list(std::span(numbers)); }

  template <class Value>
  void add_one(const Value& value) {
    static_assert(std::has_unique_object_representations_v<Value> || std::is_floating_point_v<Value>);
    m_bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
  }

  template <class Item>
  void add_list(std::span<const Item> items) {
    add_one(items.size());
    m_bytes.append(reinterpret_cast<const char*>(items.data()), items.size_bytes());
  }

  std::string m_bytes;
};

class Queue;

/// The plans that were used last, within a limit of bytes. Each belongs to one queue, whose order keeps its
/// calls apart. A plan is freed only when its queue has finished with it.
class PlanCache {
 public:
  using Plan = std::shared_ptr<const void>;

  [[nodiscard]] std::size_t count() const { return m_entries.size(); }
  [[nodiscard]] std::size_t bytes() const { return m_bytes; }
  [[nodiscard]] std::size_t limit() const { return m_limit; }

  /// Null if there is none.
  [[nodiscard]] const void* find(const Queue& owner, const PlanKey& key);
  /// It holds even a plan that is past the limit, until the next trim().
  void add(Queue& owner, PlanKey key, Plan plan, std::size_t bytes);
  void trim();
  void set_limit(std::size_t bytes);
  /// Of one queue, or of all.
  void clear(const Queue* owner = nullptr);

 private:
  struct Entry {
    Queue* owner;
    PlanKey key;
    Plan plan;
    std::size_t bytes;
  };

  void drop(std::list<Entry>::iterator entry);

  /// The newest first.
  std::list<Entry> m_entries;
  std::size_t m_bytes = 0;
  std::size_t m_limit = std::size_t{1} << 30;
};

}  // namespace kopix::python
