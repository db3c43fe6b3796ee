#pragma once

#include <nanobind/nanobind.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>

#include "python/core/queue.hpp"

// Kokkos starts on first use, and ends when the interpreter does. One thread at a time uses it, without the
// GIL. The caller of each function here holds the GIL.

namespace kopix::python {

/// Runs work(the cache) in its turn. It does not start Kokkos.
void with_plans(const std::function<void(PlanCache&)>& work);

/// Waits for the calls of other threads, frees all plans and queues, and ends Kokkos.
void shut_down();

/// Python's handle of a queue, which is made on first use.
class QueueHandle {
 public:
  /// Without a GPU's number, it is the host's. It keeps the `owner` of a stream alive.
  QueueHandle(std::optional<int> gpu, std::optional<std::uintptr_t> stream, nanobind::object owner);
  QueueHandle(const QueueHandle&) = delete;
  QueueHandle& operator=(const QueueHandle&) = delete;
  ~QueueHandle();

  [[nodiscard]] std::optional<int> gpu() const { return m_gpu; }
  void run(const std::function<void(Queue&)>& work) const;

 private:
  std::optional<int> m_gpu;
  std::optional<std::uintptr_t> m_stream;
  nanobind::object m_owner;
};

}  // namespace kopix::python
