#include "io/formats/fits/take.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <ctime>
#include <string>

#include "common/failure.hpp"

namespace kopix::io::fits {
namespace {

constexpr std::string_view other_durations =
    "XPOSURE|TEXPTIME|EXPOINUS|EXP_TIME|ITIME|INTTIME|DARKTIME|LIVETIME|ONTIME|TOTALEXP|EFFEXPTM";
constexpr std::string_view of_the_start =
    "DATE[-_]@(OBS|BEG|LOC|UTC)|TIME[-_]@(OBS|BEG)|?(M)JD?([-_]@(OBS|BEG))|UT?(C)?(-OBS)|UT?(-)START|UTDATE|"
    "EXPSTART|TSTART|LST|ST|HA|OBJCTHA";
constexpr std::string_view of_the_span =
    "@(DATE|TIME|MJD|JD|UT|UTC)[-_]@(END|AVG|MID|STOP)|UT@(END|STOP|MIDDLE)|EXP@(END|MID)|MIDPOINT|TSTOP|"
    "TELAPSE|"
    "[HB]JD*|JD[-_]@(HELIO|UTC)";

// kopix's own, for a stack of unlike exposures, which no single dark fits.
constexpr const char* shortest_keyword = "EXPTMIN";
constexpr const char* longest_keyword = "EXPTMAX";

/// In a pattern, # is a digit.
bool has_form(const std::string& value, std::string_view pattern) {
  std::string expanded;
  for (const char letter : pattern) expanded += letter == '#' ? "[0-9]" : std::string{letter};
  return fnmatch(expanded.c_str(), value.c_str(), FNM_EXTMATCH) == 0;
}

std::optional<double> seconds_in(const Cards& cards) {
  for (const char* keyword : {"EXPTIME", "EXPOSURE"}) {
    const std::optional<double> amount = cards.number(keyword);
    if (!amount || *amount < 0) continue;
    // Plate scans count minutes and some cameras milliseconds, which only the comment tells.
    const std::string comment = cards.find(keyword)->comment();
    if (has_form(comment, "*@([Mm]illisec|[[(]ms[])])*")) return *amount / 1000;
    return has_form(comment, "*@([Mm]inutes|[[(]min[])])*") && !has_form(comment, "*[Ss]ec*") ? *amount * 60
                                                                                              : *amount;
  }
  return std::nullopt;
}

std::string iso_time(std::time_t seconds) {
  std::tm parts{};
  std::array<char, 32> letters{};
  gmtime_r(&seconds, &parts);
  return {letters.data(), std::strftime(letters.data(), letters.size(), "%FT%T", &parts)};
}

std::string start_in(const Cards& cards) {
  std::string date = cards.word(cards.has("DATE-OBS") ? "DATE-OBS" : "DATE-BEG");
  // The standard's old form holds only years before 2000.
  if (has_form(date, "##/##/##"))
    date = text("19", date.substr(6), '-', date.substr(3, 2), '-', date.substr(0, 2));
  if (has_form(date, "####-##-##[T ]##:##*")) return date.replace(10, 1, "T");
  if (has_form(date, "####-##-##")) {
    for (const char* keyword : {"TIME-OBS", "UT", "UTC", "UTSTART", "UT-START"}) {
      if (has_form(cards.word(keyword), "##:##:##?(.+(#))")) return date + 'T' + cards.word(keyword);
    }
  }
  constexpr double mjd_of_1970 = 40587;
  if (const std::optional<double> days = cards.number("MJD-OBS"); days && *days > 0 && *days < 1e6) {
    const std::int64_t milliseconds = std::llround(*days * 86'400'000);
    return text(iso_time(milliseconds / 1000 - std::llround(mjd_of_1970 * 86'400)), '.',
                text(1000 + milliseconds % 1000).substr(1));
  }
  return has_form(date, "####-##-##") ? date : "";
}

/// FITS has no time zones. Empty if the text is no date.
std::string in_utc(const std::string& start) {
  if (has_form(start, "####-##-##")) return start;
  if (!has_form(start, "####-##-##[T ]##:##?(:##?(.+(#)))?(Z|[-+]##?(?(:)##))")) return "";
  const std::size_t zone = std::min(start.find_first_of("Z+-", 16), start.size());
  const auto two_digits = [&](std::size_t at) { return std::stoi(start.substr(at, 2)); };
  std::tm parts{};
  strptime(text(start.substr(0, 10), ' ', start.substr(11, 5)).c_str(), "%F %R", &parts);
  std::time_t minute = timegm(&parts);
  if (start.size() > zone + 1) {
    const int ahead =
        60 * two_digits(zone + 1) + (start.size() > zone + 3 ? two_digits(start.size() - 2) : 0);
    minute -= std::time_t{start[zone] == '+' ? 60 : -60} * ahead;
  }
  return iso_time(minute).substr(0, 16) + (zone > 16 ? start.substr(16, zone - 16) : ":00");
}

}  // namespace

Take take_in(const Header& header) {
  const Cards& cards = header.cards;
  Take take{.frames = header.shape.frames, .seconds = seconds_in(cards), .start = start_in(cards)};
  const std::optional<double> count = cards.number(cards.has("NCOMBINE") ? "NCOMBINE" : "STACKCNT");
  if (count && *count >= 1 && *count < 1e9) take.combined = std::llround(*count);
  const std::size_t axis = header.roles.find('n');
  take.is_one_exposure =
      take.frames > 1 && has_form(cards.word(text("CTYPE", axis + 1)),
                                  "@(FREQ|ENER|WAV|AWAV|LAMBDA|VRAD|VOPT|ZOPT|VELO|FELO|BETA|STOKES)*");
  return take;
}

std::optional<Exposure> exposure_in(const Cards& cards) {
  // A camera's bias may state its shortest exposure, and not 0.
  if (has_form(cards.word("IMAGETYP") + cards.word("OBSTYPE"), "*@(BIAS|ZERO|OFFSET)*")) return Exposure{};
  const std::optional<double> seconds = seconds_in(cards);
  const std::optional<double> shortest = seconds ? seconds : cards.number(shortest_keyword);
  const std::optional<double> longest = seconds ? seconds : cards.number(longest_keyword);
  if (!shortest || !longest || *shortest < 0 || *shortest > *longest) return std::nullopt;
  return Exposure{*shortest, *longest};
}

void update_take(Cards& cards, const Header& input, const Contents& result) {
  const Changes& changes = result.changes;
  const Take before = take_in(input);
  const Take now = result.metadata->takes.empty() ? Take{} : result.metadata->takes.front();
  const bool is_joined = changes.joining != Joining::none;
  const bool is_same_exposure = before.is_one_exposure && changes.frames;
  const bool has_all_frames = changes.frames == Stride{} &&
                              (is_joined ? changes.joined_frames : result.shape.frames) == before.frames;
  // Cards that kopix cannot interpret hold as long as the frames are the same.
  const bool is_same_span = is_same_exposure || has_all_frames;

  if (now.seconds != before.seconds || (!now.seconds && (is_joined || !is_same_span))) {
    for (const char* keyword : {"EXPTIME", "EXPOSURE"}) {
      if (now.seconds && std::isfinite(*now.seconds) &&
          (cards.has(keyword) || keyword == std::string_view("EXPTIME"))) {
        cards.set(Card::of_number(keyword, *now.seconds, "[s] exposure time"));
      } else {
        cards.take(keyword);
      }
    }
    cards.take(other_durations);
  }
  cards.take(text(shortest_keyword, '|', longest_keyword));
  if (const auto& range = result.exposure;
      !now.seconds && !is_joined && range && range->shortest < range->longest) {
    cards.set(Card::of_number(shortest_keyword, range->shortest, "[s] shortest exposure of the frames"));
    cards.set(Card::of_number(longest_keyword, range->longest, "[s] longest exposure of the frames"));
  }
  if (now.combined != before.combined || (is_joined && !now.combined)) {
    cards.take("NCOMBINE|STACKCNT");
    if (now.combined)
      cards.set(Card::of_number("NCOMBINE", static_cast<double>(*now.combined), "exposures combined", false));
    if (!is_same_exposure) cards.take(other_durations);
  }
  const bool is_same_start = now.start == before.start && (is_same_span || !now.start.empty());
  if (!is_same_start) {
    cards.take(of_the_start);
    if (const std::string start = in_utc(now.start); !start.empty())
      cards.set(Card::of_text("DATE-OBS", start, "start of the first exposure"));
  }
  if (!is_same_start || !is_same_span) cards.take(of_the_span);
}

}  // namespace kopix::io::fits
