#include "cli/files/input_files.hpp"

#include "cli/files/replacement.hpp"

namespace kopix::cli {

const io::Input& InputFiles::open_input(const std::vector<Path>& names) {
  m_input = io::open_input(names, options);
  if (m_input.contents.is_scan) m_input.open_own = opener_for(names.front());
  return m_input;
}

job::ImageOpener InputFiles::opener_for(const Path& path) {
  return [this, path](std::string_view role, const Shape& shape) -> Source {
    return m_images.emplace_back(io::open_like(path, role, m_input, options, shape), role).first;
  };
}

void InputFiles::require_images_apart(const std::vector<Path>& outputs) const {
  for (const auto& [image, role] : m_images) {
    for (const Path& output : outputs) require_apart(image, role, output);
  }
}

void InputFiles::require_unchanged() const {
  m_input.require_unchanged();
  for (const auto& [image, role] : m_images) image.require_unchanged();
}

}  // namespace kopix::cli
