#pragma once

#include <string_view>
#include <utility>
#include <vector>

#include "io/input.hpp"
#include "job/step_input.hpp"

namespace kopix::cli {

/// Opens a command's input and the images of its steps, and remembers their files.
class InputFiles {
 public:
  /// The command line sets these before anything is opened.
  io::ReadOptions options;

  const io::Input& open_input(const std::vector<Path>& names);
  /// The result may be called once the input is open.
  [[nodiscard]] job::ImageOpener opener_for(const Path& path);

  /// Throws if an output would replace a dark, flat or mask.
  void require_images_apart(const std::vector<Path>& outputs) const;
  void require_unchanged() const;

 private:
  io::Input m_input;
  /// With their roles.
  std::vector<std::pair<io::Input, std::string_view>> m_images;
};

}  // namespace kopix::cli
