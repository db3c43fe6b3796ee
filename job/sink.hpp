#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <stdexcept>
#include <vector>

#include "common/contents.hpp"

namespace kopix::job {

/// A hidden file that all ranks can open. It lasts as long as the first rank's `owner`.
struct SharedFile {
  /// What messages call it.
  Path output;
  Path file;
  std::shared_ptr<const void> owner;
};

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
  virtual void keep_only(const std::vector<std::int64_t>& /*frames*/) {
    throw std::logic_error("this sink takes all frames");
  }
  /// All ranks call this, if there are several. The file is empty.
  virtual SharedFile make_shared_file() { throw std::logic_error("this sink serves one process"); }
  /// `first` counts the elements of all frames. Whole rows in their order are the fastest.
  virtual void write(std::int64_t first, std::span<const std::byte> elements) = 0;
};

}  // namespace kopix::job
