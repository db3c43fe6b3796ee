#include "io/formats/fits/detector.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <optional>
#include <sstream>
#include <utility>

#include "common/failure.hpp"

namespace kopix::io::fits {
namespace {

/// Cards::set_number removes a card that gets this.
constexpr double unknown = std::numeric_limits<double>::quiet_NaN();

constexpr const char* levels =
    "SATURAT[EI]*|SATLEVEL|DATASAT|MAXLIN|LINLIMIT|PEDESTAL|BLKLEVEL|BIASLEV*|SKYLEVEL|CBLACK|CWHITE|"
    "MIPS-@(LO|HI)";
constexpr const char* read_noises = "RDNOISE|READNOIS|READNSE?|RON";
constexpr const char* zero_points =
    "MAGZ@(ERO|P|PT)|ZEROP@(T|NT|OIN)|ZP|ZPT|ZMAG|PHOT@(ZP|ZPT|FLAM|FNU)|FLUXMAG0|FLXSCALE";
constexpr const char* gains = "?(E|CCD|ATOD)GAIN|GAIN[A-D0-9]|CVF";

double if_whole(double number) {
  return std::abs(number - std::round(number)) < 1e-6 && std::abs(number) < 1e9 ? std::round(number)
                                                                                : unknown;
}

/// Where the result's pixels lie in the input, as (x, y) from 0. The numbers are unknown unless the result's
/// axes run along the input's.
struct Grid {
  Grid(const Shape& input, const Contents& result)
      : length{static_cast<double>(result.shape.cols), static_cast<double>(result.shape.rows)},
        is_resampled(result.changes.is_resampled) {
    if (!result.changes.pixels) return;
    const auto& [matrix, offset] = *result.changes.pixels;
    is_transposed = matrix[0][0] == 0 && matrix[1][1] == 0;
    if (!is_transposed && (matrix[0][1] != 0 || matrix[1][0] != 0)) return;
    for (const int axis : {0, 1}) {
      step[axis] = matrix[1 - source(axis)][1 - axis];
      first[axis] = offset[1 - source(axis)];
    }
    is_whole_input = *result.changes.pixels == PixelMap{} && input.rows == result.shape.rows &&
                     input.cols == result.shape.cols;
  }

  /// The input's axis along which one of the result's runs.
  [[nodiscard]] int source(int axis) const { return is_transposed ? 1 - axis : axis; }
  [[nodiscard]] double pitch(int axis) const { return std::abs(step[axis]); }
  /// How many of the input's pixels one covers.
  [[nodiscard]] double width(int axis) const {
    return is_resampled || std::isnan(step[axis]) ? pitch(axis) : 1;
  }
  [[nodiscard]] bool keeps_pitch() const { return pitch(0) == 1 && pitch(1) == 1; }
  [[nodiscard]] bool is_upright() const { return !is_transposed && step[0] > 0 && step[1] > 0; }

  std::array<double, 2> length;
  std::array<double, 2> step{unknown, unknown};
  std::array<double, 2> first{unknown, unknown};
  bool is_resampled;
  bool is_transposed = false;
  bool is_whole_input = false;
};

using Pair = std::array<const char*, 2>;

/// Gives the cards for x and y the values update(axis, the input's value along that axis).
template <class Update>
void update_pairs(Cards& cards, const Grid& grid, std::initializer_list<Pair> pairs, bool is_real,
                  const Update& update) {
  for (const Pair& pair : pairs) {
    const std::array before{cards.number(pair[0]), cards.number(pair[1])};
    for (const int axis : {0, 1})
      cards.set_number(pair[axis], update(axis, before[grid.source(axis)].value_or(unknown)), is_real);
  }
}

/// Two numbers in one text, such as '2 2' or '1x1', or one number for both axes.
void update_joint_binning(Cards& cards, const Grid& grid, const char* keyword) {
  const Card* const card = cards.find(keyword);
  if (card == nullptr) return;
  const std::optional<double> both =
      card->value().find(',') == std::string::npos ? card->number() : std::nullopt;
  std::array<int, 2> before{};
  std::istringstream letters(card->value());
  letters >> before[0];
  const auto separator = static_cast<char>(letters.get());
  letters >> before[1];
  std::array<double, 2> now{};
  for (const int axis : {0, 1})
    now[axis] = if_whole(both.value_or(before[grid.source(axis)]) * grid.width(axis));
  if (both) return cards.set_number(keyword, now[0] == now[1] ? now[0] : unknown, false);
  if (letters && now[0] >= 1 && now[1] >= 1) {
    cards.set(Card::of_text(keyword, text(now[0], separator, now[1]), card->comment()));
  } else {
    cards.take(keyword);
  }
}

void update_sizes(Cards& cards, const Grid& grid) {
  update_pairs(cards, grid,
               {{"XBINNING", "YBINNING"},
                {"XBIN", "YBIN"},
                {"BINX", "BINY"},
                {"HBIN", "VBIN"},
                {"CCDXBIN", "CCDYBIN"},
                {"CCDBIN1", "CCDBIN2"},
                {"BINAXIS1", "BINAXIS2"},
                {"ESO DET WIN1 BINX", "ESO DET WIN1 BINY"}},
               false, [&](int axis, double factor) { return if_whole(factor * grid.width(axis)); });
  for (const char* keyword : {"CCDSUM", "BINNING", "CCDBIN"}) update_joint_binning(cards, grid, keyword);
  // Programs take a pixel's size for the distance to the next, and a crop with a step parts the two.
  update_pairs(cards, grid, {{"XPIXSZ", "YPIXSZ"}}, true, [&](int axis, double size) {
    return grid.width(axis) == grid.pitch(axis) ? size * grid.pitch(axis) : unknown;
  });
  update_pairs(cards, grid, {{"PIXSCAL1", "PIXSCAL2"}, {"SECPIX1", "SECPIX2"}, {"XPIXSCAL", "YPIXSCAL"}},
               true, [&](int axis, double scale) { return scale * grid.pitch(axis); });
  // Some programs count the binning into these, and some do not.
  update_pairs(cards, grid, {{"PIXSIZE1", "PIXSIZE2"}, {"XPIXELSZ", "YPIXELSZ"}}, true,
               [&](int axis, double size) { return grid.pitch(axis) == 1 ? size : unknown; });
  if (grid.keeps_pitch()) return;
  const double pitch = grid.pitch(0) == grid.pitch(1) ? grid.pitch(0) : unknown;
  for (const char* keyword : {"PIXSCALE", "PIXSCAL", "SECPIX"})
    cards.set_number(keyword, cards.number(keyword).value_or(unknown) * pitch);
  cards.take("SCALE|PIXSIZE|PIXELSIZ|PIXAR_@(SR|A2)|FWHM|HF[DR]");
}

/// The subframe's corner on the sensor, which counts binned pixels.
void update_origin(Cards& cards, const Grid& grid, const Shape& input) {
  const bool is_bottom_up = cards.word("ROWORDER") == "BOTTOM-UP";
  update_pairs(cards, grid, {{"XORGSUBF", "YORGSUBF"}}, false, [&](int axis, double origin) {
    const double width = grid.width(axis);
    if (!grid.is_upright() || width != grid.pitch(axis)) return unknown;
    const double before = grid.first[axis] - (width - 1) / 2;
    // The corner is then at either end, depending on the program.
    const double after = static_cast<double>(input.rows) - before - grid.length[axis] * width;
    return axis == 1 && is_bottom_up && before != after ? unknown : if_whole((origin + before) / width);
  });
}

/// IRAF's [x1:x2,y1:y2], from 1 and with both ends.
using Section = std::array<std::array<int, 2>, 2>;

std::optional<Section> section_in(const Card& card) {
  if (!card.value().starts_with('[')) return std::nullopt;
  std::istringstream letters(card.value());
  Section section{};
  std::array<char, 5> marks{};
  letters >> marks[0] >> section[0][0] >> marks[1] >> section[0][1] >> marks[2] >> section[1][0] >>
      marks[3] >> section[1][1] >> marks[4];
  return marks == std::array{'[', ':', ',', ':', ']'} ? std::optional(section) : std::nullopt;
}

/// The result's pixels that lie wholly in a section of the input. Empty if there are none.
std::string section_after(const Section& section, const Grid& grid) {
  std::string ranges;
  for (const int axis : {0, 1}) {
    const auto [low, high] = std::minmax(section[grid.source(axis)][0], section[grid.source(axis)][1]);
    const double margin = (grid.width(axis) - 1) / 2;
    if (!(high - margin >= low + margin)) return "";
    const auto place = [&](double pixel) { return (pixel - 1 - grid.first[axis]) / grid.step[axis] + 1; };
    const auto [from, to] = std::minmax({place(low + margin), place(high - margin)});
    const double first = std::max(std::ceil(from - 1e-6), 1.0);
    const double last = std::min(std::floor(to + 1e-6), grid.length[axis]);
    if (!(first <= last)) return "";
    ranges += text(axis == 0 ? '[' : ',', std::llround(first), ':', std::llround(last));
  }
  return ranges + ']';
}

bool update_sections(Cards& cards, const Grid& grid) {
  // The others give the sensor's pixels that correspond to these, or belong to one amplifier.
  constexpr std::string_view of_the_image = "@(DATA|TRIM|BIAS)SEC";
  const Cards sections = cards.take_if([](const Card& card) {
    return card.is("@(DATA|TRIM|BIAS|CCD|AMP|DET)SEC") || (card.is("*SEC*") && section_in(card));
  });
  bool keeps_all = true;
  for (const Card& card : sections) {
    const std::optional<Section> section = card.is(of_the_image) ? section_in(card) : std::nullopt;
    const std::string now = section ? section_after(*section, grid) : "";
    if (!now.empty()) cards.set(Card::of_text(card.keyword(), now, card.comment()));
    keeps_all &= !now.empty();
  }
  return keeps_all;
}

/// The colours of the result's first 2 x 2 pixels from the top left. Empty if they form no mosaic.
std::string mosaic_after(const Cards& cards, const Grid& grid, const Shape& input) {
  const std::string before = cards.word("BAYERPAT");
  if (before.size() != 4 || before.find_first_not_of("RGBCMYW") != std::string::npos) return "";
  const std::array shift{cards.number("XBAYROFF").value_or(cards.number("BAYOFFX").value_or(0)),
                         cards.number("YBAYROFF").value_or(cards.number("BAYOFFY").value_or(0))};
  const auto parity = [](double number) { return std::abs(std::fmod(if_whole(number), 2)); };
  // The pattern starts at the top of the picture, which is then the last row.
  const bool is_bottom_up = cards.word("ROWORDER") == "BOTTOM-UP";
  std::string now;
  for (const double row : {0, 1}) {
    for (const double col : {0, 1}) {
      const std::array pixel{col, is_bottom_up ? grid.length[1] - 1 - row : row};
      std::array<double, 2> place{};
      for (const int axis : {0, 1})
        place[grid.source(axis)] = grid.first[axis] + grid.step[axis] * pixel[axis];
      if (is_bottom_up) place[1] = static_cast<double>(input.rows) - 1 - place[1];
      const double index = 2 * parity(place[1] + shift[1]) + parity(place[0] + shift[0]);
      if (std::isnan(index) || parity(grid.step[0]) != 1 || parity(grid.step[1]) != 1) return "";
      now += before[std::lround(index)];
    }
  }
  return now;
}

void update_mosaic(Cards& cards, const Grid& grid, const Shape& input, const Changes& changes) {
  const bool is_mixed = changes.mixes_neighbours || changes.is_resampled;
  if (grid.is_whole_input && !is_mixed) return;
  const std::string now = is_mixed ? "" : mosaic_after(cards, grid, input);
  cards.take("COLORTYP|CFAPAT|CFATYPE");
  if (now.empty()) {
    cards.take("BAYERPAT|[XY]BAYROFF|BAYOFF[XY]|CFAIMAGE");
    return;
  }
  cards.set(Card::of_text("BAYERPAT", now, cards.find("BAYERPAT")->comment()));
  // Not every program heeds the offsets, so they go into the pattern.
  for (const char* keyword : {"XBAYROFF", "YBAYROFF", "BAYOFFX", "BAYOFFY"}) {
    if (cards.has(keyword)) cards.set_number(keyword, 0, false);
  }
}

void remove_stale_values(Cards& cards, const Grid& grid, const Changes& changes) {
  const bool has_same_pixels =
      grid.is_whole_input && changes.frames == Stride{} && changes.joining == Joining::none;
  if (changes.values != Values::same || !has_same_pixels)
    cards.take("DATA@(MEAN|MEDN|RMS|AVG)|GOOD@(MIN|MAX|MEAN)|NGOODPIX|CCDMEAN|IRAF-M@(IN|AX)");
  if (changes.values != Values::same) cards.take(levels);
  if (changes.values > Values::same_unit || changes.mixes_neighbours || changes.is_resampled ||
      changes.joining != Joining::none) {
    cards.take(read_noises);
  }
  // A zero point is for the sum over a star's pixels.
  if (changes.values > Values::same_unit || !grid.keeps_pitch()) cards.take(zero_points);
  if (changes.values == Values::rescaled) cards.take(gains);
}

}  // namespace

void remove_disputed(Cards& cards, const std::set<std::string>& keywords) {
  // The cards of each of these make one statement, so that some alone would mislead.
  for (const std::string_view group : {"BAYERPAT|[XY]BAYROFF|BAYOFF[XY]|CFAIMAGE|COLORTYP|CFAPAT|CFATYPE",
                                       "[XY]BINNING|[XYHV]BIN|BIN[XY]|CCD[XY]BIN|CCDBIN?([12])|BINAXIS[12]|"
                                       "ESO DET WIN1 BIN[XY]|CCDSUM|BINNING",
                                       "[XY]PIXSZ", "[XY]ORGSUBF"}) {
    const std::string pattern = text("@(", group, ')');
    const auto is_member = [&](const std::string& keyword) {
      return fnmatch(pattern.c_str(), keyword.c_str(), FNM_EXTMATCH) == 0;
    };
    if (std::ranges::any_of(keywords, is_member)) cards.take(group);
  }
  const std::string others = text(
      levels, '|', read_noises, '|', zero_points, '|', gains,
      "|PIXSCAL?([E12])|[XY]PIXSCAL|SECPIX?([12])|PIXSIZE?([12])|PIXELSIZ|SCALE|PIXAR_@(SR|A2)|FWHM|HF[DR]|"
      "@(DATA|TRIM|BIAS|CCD|AMP|DET)SEC|CENTERA[12]|SUBRECT|FILTER*|OFFSET|ISOSPEED");
  cards.take_if([&](const Card& card) { return keywords.contains(card.keyword()) && card.is(others); });
}

bool update_detector(Cards& cards, const Header& input, const Contents& result) {
  const Grid grid(input.shape, result);
  remove_stale_values(cards, grid, result.changes);
  update_mosaic(cards, grid, input.shape, result.changes);
  if (grid.is_whole_input) return true;
  if (grid.is_transposed || !grid.keeps_pitch()) update_sizes(cards, grid);
  update_origin(cards, grid, input.shape);
  cards.take("IMAGE[WH]|ANNOTATE|CENTERA[12]|SIZAXIS[12]|SUBRECT");
  if (!grid.is_upright() || grid.pitch(0) != grid.pitch(1)) cards.take("ORIENTAT|PA_APER|SKEW");
  return update_sections(cards, grid);
}

}  // namespace kopix::io::fits
