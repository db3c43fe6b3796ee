#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

namespace kopix::job {

/// The folders of this process's control groups and those above them, for a controller such as "memory".
/// Batch systems and containers set their limits there.
std::vector<std::filesystem::path> control_groups(std::string_view controller);

}  // namespace kopix::job
