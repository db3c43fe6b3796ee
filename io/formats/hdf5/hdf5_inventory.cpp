#include "io/formats/hdf5/hdf5_inventory.hpp"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <set>

#include "common/failure.hpp"
#include "io/formats/hdf5/conventions/hdf5_attributes.hpp"
#include "io/formats/hdf5/library/hdf5_file.hpp"

namespace kopix::io {
namespace {

constexpr const char* inventory_name = "kopix_inventory";

/// Something that a file holds.
struct Item {
  /// In the order in which a message picks one.
  enum class Kind : std::uint8_t { image, field, group, link, attribute };

  Kind kind;
  std::string object;
  std::string attribute = {};
  /// Not of an image.
  std::string value = {};

  /// FNV-1a, which unlike std::hash is the same in every build.
  [[nodiscard]] std::uint64_t digest() const {
    std::uint64_t hash = 0xcbf29ce484222325;
    for (const unsigned char byte : text(static_cast<int>(kind), object, '\0', attribute, '\0', value))
      hash = (hash ^ byte) * 0x100000001b3;
    return hash;
  }

  [[nodiscard]] std::string description() const {
    if (kind == Kind::attribute) return text("attributes of ", object, ", such as ", attribute);
    return text(kind == Kind::group  ? "groups, such as "
                : kind == Kind::link ? "links, such as "
                                     : "",
                object);
  }
};

std::string value_of(const Hdf5Values& values) {
  std::string joined;
  for (const std::string& each : values.strings()) joined += each + '\0';
  return joined.empty() ? values.bytes().value_or("") : joined;
}

std::vector<Item> items_in(const Path& path, const Hdf5Node& root) {
  using Kind = Item::Kind;
  std::vector<Item> items;
  std::vector<std::string> names = names_below(path, root);
  names.emplace_back("/");
  for (const std::string& name : names) {
    const Hdf5Node node = root / name;
    if (name != "/" && node.link_type() != H5L_TYPE_HARD) {
      items.push_back({Kind::link, name, {}, node.target().name});
      continue;
    }
    const Kind kind = node.is_group() ? Kind::group : node.is_image() ? Kind::image : Kind::field;
    items.push_back({kind, name, {}, kind == Kind::field ? value_of(node.values()) : ""});
    for (const std::string& attribute : node.attribute_names()) {
      if (name != "/" || attribute != inventory_name)
        items.push_back({Kind::attribute, name, attribute, value_of(node.attribute(attribute))});
    }
  }
  std::ranges::stable_sort(items, {}, &Item::kind);
  return items;
}

std::set<std::uint64_t> digests_of(const std::vector<Item>& items) {
  std::set<std::uint64_t> digests;
  for (const Item& item : items) digests.insert(item.digest());
  return digests;
}

std::set<std::uint64_t> inventory_of(const Hdf5Node& root) {
  const std::string bytes = root.attribute(inventory_name).bytes().value_or("");
  std::set<std::uint64_t> digests;
  for (std::size_t start = 0; start + sizeof(std::uint64_t) <= bytes.size(); start += sizeof(std::uint64_t)) {
    std::uint64_t digest = 0;
    std::memcpy(&digest, &bytes[start], sizeof digest);
    digests.insert(digest);
  }
  return digests;
}

/// Empty if nothing is lost.
std::string first_loss(const Path& path, const Hdf5Node& old, const Path& name, const Hdf5Node& data,
                       const Contents& contents) {
  using Kind = Item::Kind;
  const std::set<std::uint64_t> written = inventory_of(old);
  const std::set<std::uint64_t> kept = digests_of(items_in(path, data / "/"));
  const auto* const input = contents.metadata->native_as<Hdf5Native>();
  const auto is_input = [&](const std::string& object) {
    return input != nullptr && (old / object).identity() == input->identity;
  };
  const bool is_in_place = is_input(name) || is_input(data.name);
  for (const Item& item : items_in(path, old)) {
    const bool is_kept = kept.contains(item.digest()) && (is_in_place || !written.empty());
    // Another name for the output asks for a second dataset, and not for the first one's end.
    const bool is_own =
        written.contains(item.digest()) && item.kind != Kind::image && item.kind != Kind::link;
    const bool is_replaced = item.object == name && (item.kind == Kind::image || item.kind == Kind::field);
    const bool leads_there =
        item.kind == Kind::group && (item.object == "/" || name.string().starts_with(item.object + '/'));
    const bool is_updated = item.kind == Kind::attribute && is_input(item.object) &&
                            H5Aexists(data.id.get(), item.attribute.c_str()) > 0;
    if (!is_kept && !is_own && !is_replaced && !leads_there && !is_updated) return item.description();
  }
  hsize_t user_block = 0;
  H5Pget_userblock(Hdf5Id(H5Fget_create_plist(old.file.get())).get(), &user_block);
  return user_block > 0 ? "user block" : "";
}

}  // namespace

void write_inventory(const Path& path, const Hdf5Node& root) {
  const std::set<std::uint64_t> found = digests_of(items_in(path, root));
  const std::vector<std::uint64_t> digests(found.begin(), found.end());
  const Hdf5Id space = space_of(Extents{std::ssize(digests)});
  const Hdf5Id made(
      H5Acreate2(root.id.get(), inventory_name, H5T_STD_U64LE, space.get(), H5P_DEFAULT, H5P_DEFAULT));
  require_hdf5(path, "cannot write its metadata",
               made.valid() && H5Awrite(made.get(), H5T_NATIVE_UINT64, digests.data()) >= 0);
}

void require_nothing_lost(const Path& path, const Path& name, const Hdf5Node& data,
                          const Contents& contents) {
  if (!is_regular_file(path) || (H5Fis_hdf5(path.c_str()) == 0 && !is_hdf4(path))) return;
  const Hdf5Id old = open_hdf5(
      path, path, "choose another name, or remove it first, since kopix cannot see what it would lose");
  if (has_swmr_writer(path)) fail(path, "a program is still writing it; choose another name");
  if (const std::string lost = first_loss(path, Hdf5Node::root_of(old), name, data, contents);
      !lost.empty()) {
    fail(path, "kopix writes whole files, and would lose this one's ", lost,
         "; choose another name, or remove it first");
  }
}

}  // namespace kopix::io
