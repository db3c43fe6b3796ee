#include "io/formats/fits/header.hpp"

#include <ios>
#include <memory>
#include <set>
#include <utility>

#include "common/failure.hpp"
#include "io/formats/fits/coordinates.hpp"
#include "io/formats/fits/detector.hpp"
#include "io/formats/fits/take.hpp"

namespace kopix::io::fits {
namespace {

RowOrder row_order_in(const Cards& cards) {
  const std::string order = cards.word("ROWORDER");
  if (order == "TOP-DOWN") return RowOrder::top_down;
  return order == "BOTTOM-UP" ? RowOrder::bottom_up : RowOrder::unstated;
}

/// FITS has ASCII spellings for the signs that units often have.
std::string in_fits_spelling(std::string unit) {
  using Spelling = std::pair<std::string_view, std::string_view>;
  for (const auto& [sign, letters] :
       {Spelling{"\u00b5", "u"}, Spelling{"\u03bc", "u"}, Spelling{"\u00b0", "deg"},
        Spelling{"\u00c5", "Angstrom"}, Spelling{"\u212b", "Angstrom"}}) {
    for (std::size_t at = unit.find(sign); at != std::string::npos; at = unit.find(sign, at))
      unit.replace(at, sign.size(), letters);
  }
  return unit;
}

void set_unit(Cards& cards, const std::string& unit) {
  const Card* const old = cards.find("BUNIT");
  if (unit.empty()) {
    cards.take("BUNIT");
  } else if (old == nullptr || old->value() != unit) {
    cards.set(Card::of_text("BUNIT", in_fits_spelling(unit)));
  }
}

// FITS has no keywords for these, so they are kopix's own.
constexpr const char* colours_keyword = "PHOTINTP";
constexpr const char* orientation_keyword = "EXIFORNT";

void read_display(const Cards& cards, std::int64_t channels, Metadata& metadata) {
  const std::string colours = cards.word(colours_keyword);
  if (channels == 3 && cards.word("CTYPE3") == colour_axis) metadata.colours = Colours::rgb;
  if (colours == "MINISWHITE") metadata.colours = Colours::white_is_zero;
  if (colours == "CMYK" && channels >= 4) metadata.colours = Colours::cmyk;
  if (colours == "MINISBLACK" && channels > 1) metadata.colours = Colours::separate;
  const double orientation = cards.number(orientation_keyword).value_or(1);
  if (orientation >= 1 && orientation <= 8) metadata.orientation = static_cast<int>(orientation);
}

void set_display(Cards& cards, const Contents& result) {
  const Metadata& metadata = *result.metadata;
  cards.take(text(colours_keyword, '|', orientation_keyword));
  const auto set_colours = [&](const char* name) {
    cards.set(Card::of_text(colours_keyword, name, "photometric interpretation, as in TIFF"));
  };
  if (metadata.colours == Colours::white_is_zero) set_colours("MINISWHITE");
  if (metadata.colours == Colours::cmyk) set_colours("CMYK");
  if (metadata.colours == Colours::separate && result.shape.channels > 1) set_colours("MINISBLACK");
  if (metadata.orientation != 1)
    cards.set(Card::of_number(orientation_keyword, metadata.orientation, "orientation, as in Exif", false));
}

/// A stack of files that point to different places has the coordinates of its first. A card of kopix's own
/// says so, and they are dropped when another frame takes the lead.
void follow_first_coordinates(Cards& cards, const Header& input, const Contents& result) {
  constexpr const char* keyword = "WCSFIRST";
  const Changes& changes = result.changes;
  const bool was_marked = cards.has(keyword);
  cards.take(keyword);
  const bool is_first_leading =
      changes.reference ? *changes.reference == 0 : !changes.frames || changes.frames->first == 0;
  if (was_marked && !is_first_leading) {
    take_coordinates(cards);
  } else if ((was_marked || input.has_disputed_coordinates) && !changes.reference &&
             result.shape.frames > 1) {
    cards.set(Card::of_number(keyword, 1, "only the first frame has these coordinates", false));
  }
}

/// Says which axes are frames and channels, where their coordinates do not.
void name_axes(Cards& cards, const OutputLayout& layout, bool is_rgb) {
  for (int number = 3; number <= layout.rank; ++number) {
    const OutputAxis& axis = layout.axes[number - 1];
    const std::string type = cards.word(text("CTYPE", number));
    if (!is_unnamed(type)) continue;
    // Only three frames could be taken for something else.
    if (axis.role == 'n' && (type.empty() || axis.length == 3)) name_axis(cards, number, frame_axis);
    if (axis.role == 'c' && axis.length > 1) name_axis(cards, number, is_rgb ? colour_axis : channel_axis);
  }
}

}  // namespace

std::map<std::string, std::string> Header::values() const {
  std::map<std::string, std::string> all;
  for (const Card& card : cards) {
    if (!card.has_value()) continue;
    // One number has many spellings.
    const std::optional<double> number = card.number();
    all.try_emplace(card.keyword(), number ? text(std::hexfloat, *number) : card.word());
  }
  return all;
}

std::shared_ptr<const NativeMetadata> Header::without(const std::set<std::string>& disputed) const {
  const auto copy = std::make_shared<Header>(*this);
  remove_disputed(copy->cards, disputed);
  Cards rest = cards;
  for (const Card& card : take_coordinates(rest))
    copy->has_disputed_coordinates |= disputed.contains(card.keyword());
  return copy;
}

std::shared_ptr<const NativeMetadata> Header::with_coordinates_of(const Metadata& reference) const {
  const auto* const other = reference.native_as<Header>();
  if (other == nullptr || other->roles != roles) return nullptr;
  const auto copy = std::make_shared<Header>(*this);
  take_coordinates(copy->cards);
  Cards others = other->cards;
  copy->cards.add(take_coordinates(others));
  return copy;
}

Cards with_inherited(const Cards& own, Cards primary) {
  std::set<std::string> keywords;
  for (const Card& card : own) keywords.insert(card.keyword());
  primary.take_if([&](const Card& card) { return card.has_value() && keywords.contains(card.keyword()); });
  // An extension with a whole solution for its image takes only what cannot contradict that. Those of mosaics
  // may have a part.
  if (own.has("CTYPE1") && own.has("CRVAL1") && own.has("CRPIX1") && own.has("CDELT1|CD1_[12]"))
    primary.add(
        take_coordinates(primary).take("RADESYS|RADECSYS|EQUINOX|EPOCH|CUNIT[1-9]|LT[VM]*|C@(TYPE|RVAL|RPIX|"
                                       "DELT)[3-9]|@(CD|PC)[3-9]_[3-9]"));
  // The primary header's matrix would mix with the extension's, if that has another form.
  constexpr std::string_view matrix = "@(CD|PC)+([0-9])?(_+([0-9]))";
  if (own.has(matrix) || own.has("CROTA2")) primary.take(text(matrix, "|CROTA[0-9]"));
  primary.add(own);
  return primary;
}

void describe(Contents& contents, Cards cards, std::string roles) {
  auto header = std::make_shared<Header>();
  header->cards = std::move(cards);
  header->roles = std::move(roles);
  header->shape = contents.shape;
  auto metadata = std::make_shared<Metadata>();
  if (const Card* const unit = header->cards.find("BUNIT")) metadata->unit = unit->value();
  read_display(header->cards, contents.shape.channels, *metadata);
  metadata->takes = {take_in(*header)};
  contents.exposure = exposure_in(header->cards);
  contents.row_order = row_order_in(header->cards);
  metadata->native = std::move(header);
  contents.metadata = std::move(metadata);
}

ResultHeader::ResultHeader(const Contents& result) {
  const Metadata& metadata = *result.metadata;
  const Header blank;
  const Header& input = metadata.native_as<Header>() != nullptr ? *metadata.native_as<Header>() : blank;
  Cards cards = input.cards;
  const bool is_rgb = cards.word("CTYPE3") == colour_axis && result.shape.channels == 3 &&
                      result.changes.channels == Stride{};
  cards.take_if([](const Card& card) {
    return card.is("CTYPE+([0-9])") && (card.word() == frame_axis || names_channels(card.word()));
  });

  follow_first_coordinates(cards, input, result);
  const OutputLayout layout(input, described_axes(cards), result);
  for (int axis = 0; axis < layout.rank; ++axis) extents.push_back(layout.axes[axis].length);
  const bool keeps_coordinates = update_coordinates(cards, layout, result.changes.pixels);
  if (result.doubt == Doubt::none) name_axes(cards, layout, is_rgb);
  complete_matrices(cards, layout.rank);
  const bool keeps_sections = update_detector(cards, input, result);
  if (!keeps_sections) lost = "detector sections";
  if (!keeps_coordinates) lost = "world coordinates";
  update_take(cards, input, result);
  set_unit(cards, metadata.unit);
  set_display(cards, result);

  for (const Card& card : cards) lines += card.standard_lines();
  for (const std::string& command : metadata.history) lines += commentary("HISTORY", command);
}

}  // namespace kopix::io::fits
