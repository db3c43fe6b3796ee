#include "io/formats/fits/coordinates.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <string>

#include "common/failure.hpp"
#include "io/formats/fits/substitution.hpp"

namespace kopix::io::fits {
namespace {

/// A solution with more is not updated.
constexpr int most_axes = 9;
/// The versions that have no letter.
constexpr char primary = ' ';
constexpr char physical = '_';

// Distortions and conventions that have no version, and so bear on all.
constexpr std::string_view plate_cards =
    "AMD?(RE)[XY]+([0-9])|PPO[1-6]|CNPIX[12]|[XY]PIXELSZ|PLT@(RA[HMS]|DEC@(SN|D|M|S))";
constexpr std::string_view iraf_cards = "WAT+([0-9])_+([0-9])|WCSDIM|WAXMAP*|APNUM+([0-9])|DC-FLAG";
constexpr std::string_view other_cards =
    "D2IM@(EXT|ERR*|DIS*|[0-9])|AXISCORR|NPOLEXT|CO[12]_+([0-9])|PROJP[0-9]|ALTR@(PIX|VAL)";

/// A keyword such as PC1_2A, taken apart. A number that it lacks is -1.
struct Key {
  std::string stem;
  int axis = -1;
  int second = -1;
  char version = primary;

  [[nodiscard]] bool is_matrix() const { return stem == "PC" || stem == "CD" || stem == "LTM"; }
  [[nodiscard]] int last_axis() const { return is_matrix() ? std::max(axis, second) : axis; }
  /// Without the version.
  [[nodiscard]] std::string plain() const {
    return stem + (axis < 0 ? "" : text(axis)) + (second < 0 ? "" : text('_', second));
  }
};

std::optional<Key> key_of(const Card& card) {
  std::string word = card.keyword();
  if (word.size() > 8) return std::nullopt;
  // The drafts of the standard wrote PC001002.
  if (card.is("@(PC|CD)00[1-9]00[1-9]")) return Key{word.substr(0, 2), word[4] - '0', word[7] - '0'};
  constexpr std::string_view of_all = "WCSAXES|WCSNAME|LONPOLE|LATPOLE";
  // Without a letter, these hold for other cards too, such as RA and DEC.
  constexpr std::string_view of_frame =
      "RADESYS|EQUINOX|RESTFRQ|RESTWAV|SPECSYS|SSYSOBS|SSYSSRC|VELOSYS|ZSOURCE|VELANGL";
  if (card.is(of_all)) return Key{word};
  if (word.size() == 8 && card.is(text("@(", of_all, '|', of_frame, ")[A-Z]")))
    return Key{.stem = word.substr(0, 7), .version = word[7]};
  if (!card.is("@(C@(TYPE|UNIT|RVAL|DELT|RPIX|ROTA|RDER|SYER|NAME|ZPHS|PERI|[PQ]DIS|[PQ]ERR)|D[PQ]|LTV)"
               "?(0)[1-9]?([0-9])?([A-Z])|@(PC|CD|PV|PS|LTM)?([0-9])[0-9]_+([0-9])?([A-Z])")) {
    return std::nullopt;
  }
  const std::size_t digits = word.find_first_of("0123456789");
  Key key{word.substr(0, digits), std::stoi(word.substr(digits))};
  if (const std::size_t bar = word.find('_'); bar != std::string::npos)
    key.second = std::stoi(word.substr(bar + 1));
  if (word.back() >= 'A') key.version = word.back();
  if (key.stem.starts_with("LT")) key.version = physical;
  return key;
}

/// The cards of one version, in the order of the header.
using Description = std::vector<std::pair<Key, Card>>;

std::map<char, Description> descriptions_in(const Cards& cards) {
  std::map<char, Description> all;
  for (const Card& card : cards) {
    if (const std::optional<Key> key = key_of(card)) all[key->version].emplace_back(*key, card);
  }
  return all;
}

bool any_value(const Cards& cards, std::string_view keywords, std::string_view part) {
  return std::ranges::any_of(cards, [&](const Card& card) {
    return card.is(keywords) && card.word().find(part) != std::string::npos;
  });
}

/// The result's number for an axis of the input, or 0 if its coordinates go.
int number_after(int axis, const OutputLayout& layout) {
  const auto found = std::ranges::find(layout.axes, axis, &OutputAxis::source);
  return axis < 1 || found == layout.axes.end() ? 0 : static_cast<int>(found - layout.axes.begin()) + 1;
}

bool is_in_place(int axis, const OutputLayout& layout, const Substitution& change) {
  return number_after(axis, layout) == axis && change.keeps(axis);
}

/// The cards with the result's numbers of axes, and without the version. Nothing if the axes that stay depend
/// on one that goes.
std::optional<Cards> renumbered(const Description& description, const OutputLayout& layout) {
  std::map<std::string, std::pair<std::size_t, Card>> unique;
  for (auto [key, card] : description) {
    const int axis = key.axis > 0 ? number_after(key.axis, layout) : key.axis;
    const int second = key.is_matrix() ? number_after(key.second, layout) : key.second;
    if (key.last_axis() > most_axes) return std::nullopt;
    if (axis == 0 && key.stem == "CTYPE" && (is_longitude(card.value()) || is_latitude(card.value())))
      return std::nullopt;
    if (axis == 0) continue;
    if (key.is_matrix() && second == 0) {
      if (card.number() != 0) return std::nullopt;
      continue;
    }
    key.axis = axis;
    key.second = second;
    // Of two cards with one keyword, WCSLIB takes the later. A distortion's records share theirs by design.
    const bool is_record = key.stem == "DP" || key.stem == "DQ";
    unique.insert_or_assign(is_record ? text(unique.size()) : key.plain(),
                            std::pair(unique.size(), card.renamed(key.plain())));
  }
  std::multimap<std::size_t, Card> ordered;
  for (const auto& entry : unique) ordered.insert(entry.second);
  Cards cards;
  for (const auto& entry : ordered) cards.add(entry.second);
  return cards;
}

std::set<int> axes_in(const Description& description) {
  std::set<int> axes;
  for (const auto& [key, card] : description) {
    if (key.axis > 0) axes.insert({key.axis, key.last_axis()});
    if (key.is_matrix()) axes.insert(key.second);
  }
  return axes;
}

/// Replaces one version's cards, or removes them and returns false.
bool update_version(Cards& cards, char version, const Description& description, const OutputLayout& layout,
                    const Substitution& change) {
  const std::set<int> before = axes_in(description);
  const std::string letter = version == primary || version == physical ? "" : std::string{version};
  const bool names_table = std::ranges::any_of(description, [](const auto& entry) {
    return entry.first.stem == "CTYPE" && entry.second.value().ends_with("-TAB");
  });
  const int last_before = before.empty() ? 0 : *before.rbegin();
  const int count = std::max(last_before, layout.rank);
  const double stated = cards.number("WCSAXES" + letter).value_or(layout.rank);
  if (!names_table && (version == physical || (stated >= last_before && stated <= count)) &&
      std::ranges::all_of(before, [&](int axis) { return is_in_place(axis, layout, change); })) {
    return true;
  }
  cards.take_if([&](const Card& card) {
    const std::optional<Key> key = key_of(card);
    return key && key->version == version;
  });
  std::optional<Cards> own = names_table ? std::nullopt : renumbered(description, layout);
  if (!own) return false;
  std::set<int> axes;
  for (const int axis : before) axes.insert(number_after(axis, layout));
  axes.erase(0);
  if (axes.empty()) return false;
  if (axes.contains(1) || axes.contains(2)) axes.insert({1, 2});
  if (!(version == physical ? substitute_physical : substitute_linear)(*own, axes, change)) return false;
  // This card must come before the others.
  if (version != physical && (!own->take("WCSAXES").empty() || *axes.rbegin() > layout.rank)) {
    cards.add(Card::of_number("WCSAXES" + letter,
                              std::max(*axes.rbegin(), std::min(last_before, layout.rank)),
                              "number of coordinate axes", false));
  }
  for (const Card& card : *own) cards.add(card.renamed(card.keyword() + letter));
  return true;
}

/// Updates the distortions that bear on all versions. False if they cannot follow.
bool update_distortions(Cards& cards, const OutputLayout& layout, const Substitution& change) {
  // These are in extensions, which are not written.
  if (cards.has("D2IMDIS*|D2IM[0-9]|AXISCORR") || any_value(cards, "C[PQ]DIS*", "LOOKUP")) return false;
  const bool keeps_numbers = number_after(1, layout) == 1 && number_after(2, layout) == 2;
  const bool keeps_image = keeps_numbers && change.keeps(1) && change.keeps(2);
  bool keeps_others = true;
  for (int axis = described_axes(cards); axis > 2; --axis) {
    if (is_in_place(axis, layout, change)) continue;
    keeps_others = false;
    if (number_after(axis, layout) != axis) cards.take(text("WAT", axis, "_*|WCSDIM"));
  }
  // AIPS's second reference on the axis of frequencies.
  const bool is_sky = is_longitude(cards.word("CTYPE1"))
                          ? is_latitude(cards.word("CTYPE2"))
                          : is_longitude(cards.word("CTYPE2")) && is_latitude(cards.word("CTYPE1"));
  if (!keeps_others || (!keeps_image && !is_sky)) cards.take("ALTRPIX|ALTRVAL");
  // IRAF's number of the axis along which a spectrum runs.
  if (!keeps_numbers || change.matrix(1, 2) != 0 || change.matrix(2, 1) != 0) cards.take("DISPAXIS");
  if (!(keeps_others && keeps_image) && cards.has("C[PQ]DIS*|WAXMAP*")) return false;
  if (keeps_image) return true;
  if (cards.has("CO[12]_+([0-9])|APNUM+([0-9])") || any_value(cards, "WAT*|CTYPE1", "MULTISPE")) return false;
  // IRAF's TNX and ZPX, like TPV, distort the coordinates behind the matrix, which stay the same.
  if (!keeps_numbers && cards.has(text("WAT*|AMD[XY]1|", sip_cards))) return false;
  if (cards.has("AMD?(RE)[XY]+([0-9])")) {
    // A survey plate's solution has only the corner of the cut-out to move.
    for (const int axis : {1, 2}) {
      const double shift = change.offset(axis);
      if (!change.is_shift() || shift != std::round(shift)) return false;
      cards.set_number(text("CNPIX", axis), cards.number(text("CNPIX", axis)).value_or(0) + shift, false);
    }
  }
  return substitute_sip(cards, change);
}

Cards take_world_coordinates(Cards& cards) {
  Cards versions = cards.take_if([](const Card& card) {
    const std::optional<Key> key = key_of(card);
    return key && key->version != physical;
  });
  // Cameras use some of a plate's keywords too.
  const bool has_plate = cards.has("AMD?(RE)[XY]+([0-9])");
  versions.add(
      cards.take(text(sip_cards, '|', iraf_cards, '|', other_cards, '|', has_plate ? plate_cards : "")));
  return versions;
}

/// Returns whether there were any.
bool remove_world_coordinates(Cards& cards) {
  cards.take("PLTSOLVD");
  return !take_world_coordinates(cards).empty();
}

}  // namespace

int described_axes(const Cards& cards) {
  int last = 0;
  for (const Card& card : cards) {
    if (const std::optional<Key> key = key_of(card)) last = std::max(last, key->last_axis());
  }
  return last;
}

bool update_coordinates(Cards& cards, const OutputLayout& layout, const std::optional<PixelMap>& pixels) {
  if (!pixels) {
    const bool had_physical = !cards.take("LTV[0-9]|LTM[0-9]_[0-9]").empty();
    return !remove_world_coordinates(cards) && !had_physical;
  }
  const Substitution change(layout, *pixels);
  bool keeps_all = update_distortions(cards, layout, change) || !remove_world_coordinates(cards);
  bool keeps_primary = true;
  for (const auto& [version, description] : descriptions_in(cards)) {
    if (update_version(cards, version, description, layout, change)) continue;
    keeps_all = false;
    keeps_primary &= version != primary;
  }
  if (!keeps_primary) {
    // The other versions may share its distortions.
    if (cards.has(text(sip_cards, "|AMD[XY]1|WAT*"))) remove_world_coordinates(cards);
    cards.take(text(other_cards, "|PLTSOLVD"));
  }
  return keeps_all;
}

Cards take_coordinates(Cards& cards) {
  Cards taken = take_world_coordinates(cards);
  taken.add(cards.take("LTV[0-9]|LTM[0-9]_[0-9]|RADESYS|RADECSYS|EQUINOX|EPOCH|PLTSOLVD"));
  return taken;
}

void name_axis(Cards& cards, int number, std::string_view type) {
  cards.set(Card::of_text(text("CTYPE", number), type));
  if (cards.number("WCSAXES").value_or(number) < number) cards.set_number("WCSAXES", number, false);
}

void complete_matrices(Cards& cards, int rank) {
  for (const auto& [version, description] : descriptions_in(cards)) {
    const std::string letter = version == primary ? "" : std::string{version};
    if (!cards.has("CD[0-9]_[0-9]" + letter)) continue;
    const double last = std::min<double>(rank, cards.number("WCSAXES" + letter).value_or(rank));
    for (int axis = 1; axis <= last; ++axis) {
      if (!cards.has(text("@(CD", axis, "_[0-9]|CD[0-9]_", axis, "|CDELT", axis, ')', letter)))
        cards.set_number(text("CD", axis, '_', axis, letter), 1);
    }
  }
}

}  // namespace kopix::io::fits
