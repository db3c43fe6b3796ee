#include "io/formats/hdf5/conventions/hdf5_choice.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "common/failure.hpp"
#include "io/formats/hdf5/conventions/hdf5_detector.hpp"
#include "io/formats/hdf5/conventions/hdf5_nexus.hpp"
#include "io/formats/hdf5/conventions/hdf5_scan.hpp"

namespace kopix::io {
namespace {

using Names = std::vector<std::string>;

std::string listed(const Names& names) {
  constexpr std::size_t most = 20;
  std::string list;
  for (std::size_t index = 0; index < std::min(names.size(), most); ++index)
    list += (index > 0 ? ", " : "") + names[index];
  return names.size() > most ? text(list, " and ", names.size() - most, " more") : list;
}

/// Beamlines store a counter's readings as frames of one pixel.
bool is_picture(const Hdf5Node& node) {
  if (!node.is_image()) return false;
  const Extents extents = node.extents();
  return std::ranges::count(extents, 1) + 2 <= std::ssize(extents);
}

/// The datasets that have one kind of claim to be the file's image.
class Claims {
 public:
  void add(const Hdf5Node& node) {
    Names* const names = is_picture(node) ? &m_whole : node.is_broken_link() ? &m_broken : nullptr;
    if (names == nullptr) return;
    const auto [known, is_new] = m_first_names.try_emplace(node.identity(), node.name);
    if (is_new) return names->push_back(node.name);
    // Of the names for one dataset, that in an NXtomo entry leads to the angles.
    if ((surroundings_of(node).entry / "definition").values().text() == "NXtomo")
      std::ranges::replace(*names, known->second, node.name);
  }

  [[nodiscard]] const Names& whole() const { return m_whole; }
  /// Nothing shows whether a broken link led to an image.
  [[nodiscard]] Names all() const {
    Names names = m_whole;
    names.insert(names.end(), m_broken.begin(), m_broken.end());
    return names;
  }

 private:
  Names m_whole;
  Names m_broken;
  std::map<std::string, std::string> m_first_names;
};

/// A group's frames. A virtual dataset goes before its blocks, whose frames it may interleave.
Hdf5Node frames_in(const Hdf5Node& group) {
  const std::vector<std::string> blocks = blocks_in(group);
  if (blocks.empty()) return signal_of(group);
  if (Hdf5Node signal = signal_of(group); is_picture(signal) && !is_block(signal.leaf())) return signal;
  if (Hdf5Node data = group / "data"; is_picture(data)) return data;
  return group / blocks.front();
}

/// Where a chain of `default` attributes ends.
Hdf5Node default_of(Hdf5Node group) {
  constexpr int longest_chain = 8;
  for (int step = 0; step < longest_chain; ++step) {
    Hdf5Node next = group / group.attribute("default").text();
    if (next.is_dataset() || next.is_broken_link()) return next;
    if (!next) break;
    group = std::move(next);
  }
  return frames_in(group);
}

/// The images that the conventions point to in a group. The best kind of claim that any has decides.
Names claims_in(const Path& path, const Hdf5Node& scope) {
  if (const Hdf5Node stated = default_of(scope); is_picture(stated)) return {stated.name};
  const std::string named = scope.attribute("default").text();
  if (const Hdf5Node entry = scope / named; entry.is_group() && entry.name.size() > scope.name.size()) {
    if (Names names = claims_in(path, entry); !names.empty()) return names;
  }
  Claims defaults;
  Claims recorded;
  Claims signals;
  defaults.add(default_of(scope));
  Names names = names_below(path, scope);
  names.push_back(scope.name);
  for (const std::string& name : names) {
    const Hdf5Node group = scope / name;
    if (!group.is_group()) continue;
    const bool is_entry = Path(name).parent_path() == scope.name && name != scope.name;
    if (is_entry && !group.attribute("default").text().empty()) defaults.add(default_of(group));
    if (holds_scan(group)) recorded.add(scan_data_in(group));
    if (!blocks_in(group).empty()) recorded.add(frames_in(group));
    if (group.leaf() == "data" && group / "../instrument") {
      const Hdf5Node data = group / "data";
      if (is_picture(data) && surroundings_of(data).detector)
        (is_master(data) ? recorded : signals).add(data);
    }
    signals.add(frames_in(group));
  }
  for (const Claims* claims : {&defaults, &recorded}) {
    if (!claims->whole().empty()) return claims->whole();
  }
  for (const Claims* claims : {&recorded, &defaults, &signals}) {
    if (Names all = claims->all(); !all.empty()) return all;
  }
  return {};
}

[[noreturn]] void fail_for_several(const Path& path, const Hdf5Node& root, const Names& images) {
  // A dataset's name would give a scan's frames as they are stored, with the darks among them.
  const Hdf5Node entry = surroundings_of(root / images[0]).entry;
  const bool entry_settles = entry && claims_in(path, entry) == Names{images[0]};
  fail<UsageError>(path, "it holds several images; name one, as in ", path.string(), ':',
                   entry_settles ? entry.name : images[0], ". They are ", listed(images));
}

}  // namespace

Hdf5Choice choose_image(const Path& path, const Hdf5Node& root, const std::string& part) {
  const Hdf5Node scope = part.empty() ? root : root / part;
  if (scope.is_dataset()) return {.dataset = scope, .is_named = true};
  require_links_whole(path, scope);
  Names images = scope.is_group() ? claims_in(path, scope) : Names();
  if (images.empty()) {
    images = images_below(path, root);
    if (!part.empty())
      fail(path, "it has no dataset ", part, images.empty() ? "" : "; its images are " + listed(images));
  }
  if (images.empty()) fail(path, "it holds no image: no dataset of numbers has 2 to 4 axes");
  const auto is_whole = [&](const std::string& name) { return (root / name).id.valid(); };
  if (std::ranges::none_of(images, is_whole)) require_links_whole(path, root / images[0]);
  if (images.size() > 1) fail_for_several(path, root, images);
  return {.dataset = root / images[0]};
}

}  // namespace kopix::io
