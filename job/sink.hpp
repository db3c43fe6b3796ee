#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "common/contents.hpp"

namespace kopix::job {

/// Where the result of a job goes. All ranks fill it together.
class Sink {
 public:
  Sink() = default;
  Sink(const Sink&) = delete;
  Sink& operator=(const Sink&) = delete;
  virtual ~Sink() = default;

  /// The most memory that it takes, on one thread.
  [[nodiscard]] virtual std::int64_t writer_bytes() const = 0;
  /// All ranks call this before the first write, if the result has only these of the planned frames.
  virtual void keep_only(const std::vector<std::int64_t>& frames) = 0;
  /// `first` counts the elements of all frames. Whole rows in their order are the fastest.
  virtual void write(std::int64_t first, std::span<const std::byte> elements) = 0;
};

}  // namespace kopix::job
