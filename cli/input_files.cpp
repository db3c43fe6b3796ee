#include "cli/input_files.hpp"

#include "cli/replacement.hpp"

namespace kopix::cli {

const io::Input& InputFiles::open_input(const Path& path) {
  return m_input = io::open_input(path, options);
}

job::ImageOpener InputFiles::opener_for(const Path& path) {
  return [this, path](std::string_view role, const Shape& shape) -> Source {
    return m_images.emplace_back(io::open_like(path, m_input.contents, options, shape), role).first;
  };
}

void InputFiles::require_images_apart(const Path& output) const {
  for (const auto& [image, role] : m_images) require_apart(image, role, output);
}

void InputFiles::require_unchanged() const {
  m_input.require_unchanged();
  for (const auto& [image, role] : m_images) image.require_unchanged();
}

}  // namespace kopix::cli
