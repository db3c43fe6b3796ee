#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include <kopix/detail/region.hpp>
#include <kopix/options.hpp>

namespace bench {

using kopix::ElementType;
using kopix::detail::Region;

/// Enqueues one call. An empty one means that a peer has nothing for this job.
using Call = std::function<void()>;

enum class Operation : std::uint8_t { convert, subtract, correct, filter };

/// One call of kopix, and enough about it for a reference to check it and for peers to repeat it.
struct Job {
  Operation operation = Operation::convert;
  std::vector<Region> sources;
  Region destination;
  kopix::ConvertOptions convert = {};
  kopix::FilterOptions filter = {};
  /// Holds the images too.
  Call call;
};

struct Case {
  std::string name;
  std::function<Job()> make;
};

std::vector<Case> all_cases();

// Each peer is a build feature.
Call npp_call(const Job& job);
Call opencv_call(const Job& job);
Call mdrange_call(const Job& job);

}  // namespace bench
