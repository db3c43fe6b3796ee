#include "job/memory/control_groups.hpp"

#include <fstream>
#include <string>

#include "common/failure.hpp"

namespace kopix::job {

std::vector<std::filesystem::path> control_groups(std::string_view controller) {
  using std::filesystem::path;
  std::vector<path> folders;
  std::ifstream groups("/proc/self/cgroup");
  for (std::string number, kinds, name;
       std::getline(groups, number, ':') && std::getline(groups, kinds, ':') && std::getline(groups, name);) {
    // Version 2 has one tree, and names no controller.
    if (!kinds.empty() && text(',', kinds, ',').find(text(',', controller, ',')) == std::string::npos)
      continue;
    path folder = path("/sys/fs/cgroup") / kinds;
    for (const path& part : "." / path(name).relative_path()) folders.push_back(folder /= part);
  }
  return folders;
}

}  // namespace kopix::job
