#include "io/formats/hdf5/library/hdf5_node.hpp"

#include <algorithm>
#include <set>
#include <system_error>

#include "common/failure.hpp"
#include "io/formats/hdf5/library/hdf5_file.hpp"

namespace kopix::io {
namespace {

using Names = std::vector<std::string>;

template <class Info>
herr_t add_name(hid_t /*owner*/, const char* name, const Info* /*info*/, void* names) {
  static_cast<Names*>(names)->emplace_back(name);
  return 0;
}

/// What a link names. The file is empty for a soft link, and both are for a hard one.
struct LinkValue {
  std::string file;
  std::string object;
};

LinkValue link_value(const Hdf5Node& node) {
  H5L_info_t link{};
  if (H5Lget_info(node.file.get(), node.name.c_str(), &link, H5P_DEFAULT) < 0 || link.type == H5L_TYPE_HARD)
    return {};
  std::string value(link.u.val_size, '\0');
  H5Lget_val(node.file.get(), node.name.c_str(), value.data(), value.size(), H5P_DEFAULT);
  if (link.type == H5L_TYPE_SOFT) return {.file = {}, .object = value.c_str()};
  const char* file = "";
  const char* object = "";
  H5Lunpack_elink_val(value.data(), value.size(), nullptr, &file, &object);
  return {file, object};
}

void add_names_below(const Path& path, const Hdf5Node& group, std::set<std::string>& entered, Names& names) {
  if (!entered.insert(group.identity()).second) return;
  struct Link {
    std::string name;
    bool is_external;
  };
  std::vector<Link> links;
  const herr_t status = H5Lvisit(
      group.id.get(), H5_INDEX_NAME, H5_ITER_INC,
      [](hid_t /*group*/, const char* name, const H5L_info_t* link, void* found) {
        static_cast<std::vector<Link>*>(found)->push_back({name, link->type == H5L_TYPE_EXTERNAL});
        return 0;
      },
      &links);
  require_hdf5(path, "cannot list its datasets", status >= 0);
  for (const Link& link : links) {
    names.push_back(Path(group.name) / link.name);
    if (!link.is_external) continue;
    if (const Hdf5Node behind = group / link.name; behind.is_group())
      add_names_below(path, behind, entered, names);
  }
}

}  // namespace

Hdf5Node Hdf5Node::root_of(const Hdf5Id& file) {
  return {file, "/", Hdf5Id(H5Oopen(file.get(), "/", H5P_DEFAULT))};
}

Hdf5Node Hdf5Node::operator/(const std::string& path) const {
  if (path.empty() || name.empty()) return {};
  std::string whole = (Path(name) / path).lexically_normal();
  if (whole.size() > 1 && whole.ends_with('/')) whole.pop_back();
  return {file, whole, Hdf5Id(H5Oopen(file.get(), whole.c_str(), H5P_DEFAULT))};
}

Hdf5Node Hdf5Node::parent() const {
  return name == "/" ? Hdf5Node() : *this / "..";
}

Names Hdf5Node::links() const {
  Names names;
  if (is_group()) H5Literate(id.get(), H5_INDEX_NAME, H5_ITER_INC, nullptr, add_name<H5L_info_t>, &names);
  return names;
}

H5L_type_t Hdf5Node::link_type() const {
  H5L_info_t link{};
  return H5Lget_info(file.get(), name.c_str(), &link, H5P_DEFAULT) < 0 ? H5L_TYPE_ERROR : link.type;
}

Hdf5Node Hdf5Node::target() const {
  return link_type() == H5L_TYPE_SOFT ? parent() / link_value(*this).object : *this;
}

std::string Hdf5Node::identity() const {
  // The library's own number of a linked file changes each time that it is opened.
  H5O_info_t about{};
  std::error_code ignored;
  if (H5Oget_info2(id.get(), &about, H5O_INFO_BASIC) >= 0)
    return text(about.addr, canonical(file_of(id), ignored));
  const LinkValue value = link_value(target());
  return value.file.empty() ? name : text(':', value.file, ':', value.object);
}

bool Hdf5Node::is_image() const {
  if (!is_dataset()) return false;
  const Extents lengths = extents();
  return lengths.size() >= 2 && lengths.size() <= 4 && sample() &&
         (std::ranges::min(lengths) > 0 || has_swmr_writer(file_of(id)));
}

Hdf5Values Hdf5Node::attribute(const std::string& attribute_name) const {
  const bool exists = id.valid() && H5Aexists(id.get(), attribute_name.c_str()) > 0;
  return Hdf5Values(Hdf5Id(exists ? H5Aopen(id.get(), attribute_name.c_str(), H5P_DEFAULT) : -1));
}

Names Hdf5Node::attribute_names() const {
  Names names;
  H5Aiterate2(id.get(), H5_INDEX_NAME, H5_ITER_INC, nullptr, add_name<H5A_info_t>, &names);
  return names;
}

Names names_below(const Path& path, const Hdf5Node& group) {
  std::set<std::string> entered;
  Names names;
  add_names_below(path, group, entered, names);
  return names;
}

Names images_below(const Path& path, const Hdf5Node& group) {
  Names images;
  std::set<std::string> seen;
  for (const std::string& name : names_below(path, group)) {
    const Hdf5Node node = group / name;
    // What a soft link names has a link of its own.
    if ((!node || node.is_image()) && node.link_type() != H5L_TYPE_SOFT &&
        seen.insert(node.identity()).second)
      images.push_back(name);
  }
  return images;
}

void require_links_whole(const Path& path, const Hdf5Node& node) {
  constexpr int most_soft_links = 16;
  Hdf5Node link = node;
  for (int followed = 0; followed < most_soft_links; ++followed) {
    while (!link && !link.name.empty() && !link.is_broken_link()) link = link.parent();
    if (link.link_type() != H5L_TYPE_SOFT || link) break;
    link = link.target();
  }
  if (!link.is_broken_link()) {
    if (node.is_broken_link()) fail(path, node.name, " links to ", node.target().name, ", which is missing");
    return;
  }
  const LinkValue value = link_value(link);
  if (value.file.empty()) {
    const Hdf5Id again(H5Oopen(link.file.get(), link.name.c_str(), H5P_DEFAULT));
    fail(path, "cannot open ", link.name, ": ", again.valid() ? "its header is damaged" : hdf5_reason());
  }
  // The library says only that it failed, after it has tried these places.
  const std::string doing = text(link.name, " links to ", value.object, " in another file, ", value.file);
  const Path folder = file_of(link.parent().id).parent_path();
  for (const Path& place : {folder / value.file, folder / Path(value.file).filename(), Path(value.file)}) {
    std::error_code unreadable;
    if (!is_regular_file(place, unreadable)) continue;
    open_hdf5(place, path, doing + ", which cannot be opened");
    fail(path, doing, ", which does not hold that");
  }
  fail(path, doing, ", which is missing");
}

}  // namespace kopix::io
