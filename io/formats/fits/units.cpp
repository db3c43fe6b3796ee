#include "io/formats/fits/units.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "common/failure.hpp"

namespace kopix::io::fits {
namespace {

/// The longest real headers, those of radio maps with their whole history, stay well below this.
constexpr std::int64_t most_cards = 250'000;
constexpr std::int64_t most_axes = 999;
/// No file is larger, and sums of such sizes do not overflow.
constexpr double most_bytes = 0x1p53;

bool is_binary(std::string_view line) {
  const auto is_odd = [](unsigned char byte) { return byte != 0 && (byte < '\t' || byte == 0x7f); };
  return std::ranges::count_if(line, is_odd) > 8;
}

/// Reads from the unit's `data_start` on, and moves that past the header. False if no header starts there.
bool read_cards(const Path& path, const ReadAt& read, Unit& unit) {
  std::string block(block_bytes, ' ');
  for (std::int64_t count = 0;;) {
    const std::string_view lines(block.data(),
                                 read(unit.data_start, std::as_writable_bytes(std::span(block))));
    if (count == 0 && !lines.starts_with(unit.number == 0 ? "SIMPLE" : "XTENSION")) return false;
    unit.data_start += block_bytes;
    for (std::size_t at = 0; at < block.size(); at += card_bytes, ++count) {
      if (at >= lines.size()) fail(path, "truncated: it ends inside a FITS header");
      const std::string_view line = lines.substr(at, card_bytes);
      Card card(line);
      if (card.keyword() == "END") {
        unit.has_odd_ending =
            lines.find_first_not_of(std::string_view(" \0", 2), at + 3) != std::string::npos;
        return true;
      }
      if (is_binary(line) || (count > 0 && card.keyword() == "XTENSION"))
        fail(path, "damaged: a FITS header has no END card");
      if (count == most_cards) fail(path, "a FITS header has no END card among its first ", most_cards);
      if (card.lines().find_first_not_of(' ') != std::string::npos) unit.cards.add(std::move(card));
    }
  }
}

std::int64_t count_in(const Path& path, const Cards& cards, const std::string& keyword,
                      std::optional<double> if_absent = {}) {
  std::optional<double> count = vital_number(path, cards, keyword);
  if (!count) count = if_absent;
  if (!count) fail(path, "damaged: a FITS header has no ", keyword);
  if (*count < 0 || *count > most_bytes || *count != std::round(*count))
    fail(path, "damaged: a FITS header has ", keyword, " = ", *count);
  return std::llround(*count);
}

/// The prefix is Z for the image that a table of tiles holds.
Extents extents_in(const Path& path, const Cards& cards, std::string_view prefix) {
  const std::int64_t rank = count_in(path, cards, text(prefix, "NAXIS"));
  if (rank > most_axes) fail(path, "damaged: a FITS header has ", rank, " axes");
  Extents extents;
  for (std::int64_t axis = rank; axis > 0; --axis)
    extents.push_back(count_in(path, cards, text(prefix, "NAXIS", axis)));
  return extents;
}

int bitpix_in(const Path& path, const Cards& cards, std::string_view keyword) {
  const std::optional<double> stated = vital_number(path, cards, keyword);
  if (!stated) fail(path, "damaged: a FITS header has no ", keyword);
  for (const int bitpix : {8, 16, 32, 64, -32, -64}) {
    if (stated == bitpix) return bitpix;
  }
  fail(path, "its FITS header has ", keyword, " = ", *stated,
       ", which is none of 8, 16, 32, 64, -32 and -64");
}

/// The keywords that a header must start with, after SIMPLE or XTENSION.
std::vector<std::string> leading_keywords(const Unit& unit) {
  std::vector<std::string> keywords{"BITPIX", "NAXIS"};
  const auto rank = std::llround(unit.cards.number("NAXIS").value_or(0));
  for (int axis = 1; axis <= rank; ++axis) keywords.push_back(text("NAXIS", axis));
  if (unit.number > 0) keywords.insert(keywords.end(), {"PCOUNT", "GCOUNT"});
  if (unit.has_tiles) keywords.emplace_back("TFIELDS");
  return keywords;
}

bool starts_in_order(const Unit& unit) {
  const std::vector<std::string> wanted = leading_keywords(unit);
  const std::span rest = std::span(unit.cards.begin(), unit.cards.end()).subspan(1);
  return std::ranges::mismatch(wanted, rest, {}, {}, &Card::keyword).in1 == wanted.end();
}

void measure(const Path& path, Unit& unit) {
  const Cards& cards = unit.cards;
  const Extents stored = extents_in(path, cards, "");
  const std::string kind = unit.number == 0 ? "IMAGE" : cards.word("XTENSION");
  // Old interferometers' visibilities are in random groups, which have an empty first axis.
  const bool has_groups = cards.word("GROUPS") == "T" && !stored.empty() && stored.back() == 0;
  const bool is_image = !has_groups && (kind == "IMAGE" || kind == "IUEIMAGE");
  unit.bitpix = bitpix_in(path, cards, "BITPIX");
  double elements = stored.empty() ? 0 : 1;
  for (const std::int64_t extent : std::span(stored).first(stored.size() - (has_groups ? 1 : 0)))
    elements = std::min(elements * static_cast<double>(extent), most_bytes);
  if (!is_image) {
    elements = (elements + static_cast<double>(count_in(path, cards, "PCOUNT", 0))) *
               static_cast<double>(count_in(path, cards, "GCOUNT", 1));
  }
  const double bytes = elements * std::abs(unit.bitpix) / 8;
  if (bytes + static_cast<double>(unit.data_start) >= most_bytes)
    fail(path, "damaged: a FITS header claims more data than any file holds");
  unit.data_bytes = std::llround(bytes);
  unit.has_tiles = kind == "BINTABLE" && cards.word("ZIMAGE") == "T";
  if (is_image) unit.extents = stored;
  if (unit.has_tiles) {
    unit.extents = extents_in(path, cards, "Z");
    unit.bitpix = bitpix_in(path, cards, "ZBITPIX");
  }
  if (std::ranges::count(unit.extents, 0) > 0) unit.extents.clear();
}

}  // namespace

std::int64_t in_blocks(std::int64_t bytes) {
  return (bytes + block_bytes - 1) / block_bytes * block_bytes;
}

std::optional<double> vital_number(const Path& path, const Cards& cards, std::string_view keyword) {
  std::optional<double> found;
  for (const Card& card : cards) {
    if (card.keyword() != keyword || card.value().empty()) continue;
    const std::optional<double> number = card.number();
    if (!number) fail(path, "its FITS header has ", keyword, " = ", card.value(), ", which is no number");
    if (found && found != number) fail(path, "its FITS header has two values of ", keyword);
    found = number;
  }
  return found;
}

std::string Unit::standard_header() const {
  std::string header = cards.begin()->standard_lines();
  Cards rest = cards;
  rest.take("SIMPLE|XTENSION");
  for (const std::string& keyword : leading_keywords(*this)) {
    header += Card::of_number(keyword, cards.number(keyword).value_or(keyword == "GCOUNT" ? 1 : 0), {}, false)
                  .lines();
    rest.take(keyword);
  }
  for (const Card& card : rest) header += card.standard_lines();
  header += "END";
  header.resize(in_blocks(std::ssize(header)), ' ');
  return header;
}

std::optional<Unit> next_unit(const Path& path, const ReadAt& read, const Unit* previous) {
  Unit unit;
  if (previous != nullptr)
    unit = {
        .number = previous->number + 1, .data_start = previous->end(), .is_in_order = previous->is_in_order};
  if (!read_cards(path, read, unit)) return std::nullopt;
  measure(path, unit);
  unit.is_in_order &= starts_in_order(unit);
  return unit;
}

}  // namespace kopix::io::fits
