#include "io/formats/fits/fits_file.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <mutex>
#include <set>

#include "common/failure.hpp"

namespace kopix::io {
namespace {

using Cards = std::vector<std::string>;

int class_of(std::string card) {
  return fits_get_keyclass(card.data());
}

std::string keyword_of(std::string card) {
  std::array<char, FLEN_KEYWORD> keyword{};
  int length = 0;
  int status = 0;
  fits_get_keyname(card.data(), keyword.data(), &length, &status);
  return keyword.data();
}

/// A long value goes on in CONTINUE cards, which share its fate.
template <class Wanted>
Cards only(const Cards& cards, const Wanted& wanted) {
  Cards kept;
  bool keeping = false;
  for (const std::string& card : cards) {
    if (class_of(card) != TYP_CONT_KEY) keeping = wanted(card);
    if (keeping) kept.push_back(card);
  }
  return kept;
}

}  // namespace

void CloseFits::operator()(fitsfile* file) const {
  int status = 0;
  fits_close_file(file, &status);
}

void with_fits(const std::function<void()>& work) {
  if (fits_is_reentrant() != 0) return work();
  static std::mutex library;
  const std::scoped_lock lock(library);
  work();
}

void require_fits(const Path& path, std::string_view doing, int status) {
  if (status == 0) return;
  std::array<char, FLEN_STATUS> reason{};
  fits_get_errstatus(status, reason.data());
  fail(path, doing, ": ", reason.data());
}

int fits_data_type(ElementType type) {
  constexpr std::array codes{TBYTE, TUSHORT, TSHORT, TUINT, TINT, TFLOAT, TDOUBLE};
  return codes.at(static_cast<std::size_t>(type));
}

Cards descriptive_cards(const Path& path, fitsfile* file) {
  Cards cards;
  int count = 0;
  int status = 0;
  fits_get_hdrspace(file, &count, nullptr, &status);
  for (int number = 1; number <= count; ++number) {
    std::array<char, FLEN_CARD> card{};
    fits_read_record(file, number, card.data(), &status);
    cards.emplace_back(card.data());
  }
  require_fits(path, "cannot read its header", status);
  return only(cards, [](const std::string& card) {
    constexpr std::array of_storage{TYP_STRUC_KEY, TYP_CMPRS_KEY, TYP_SCAL_KEY,  TYP_NULL_KEY,
                                    TYP_DIM_KEY,   TYP_RANG_KEY,  TYP_HDUID_KEY, TYP_CKSUM_KEY};
    static const std::set<std::string> of_the_file{"INHERIT", "NEXTEND", "ZHECKSUM", "ZDATASUM"};
    const bool names_channels =
        keyword_of(card) == "CTYPE3" && card.find(fits_channel_axis) != std::string::npos;
    return !card.empty() && !names_channels && std::ranges::count(of_storage, class_of(card)) == 0 &&
           !of_the_file.contains(keyword_of(card));
  });
}

Cards merged_cards(const Cards& inherited, const Cards& own) {
  std::set<std::string> keywords;
  for (const std::string& card : own) keywords.insert(keyword_of(card));
  Cards cards = only(inherited, [&](const std::string& card) {
    return class_of(card) == TYP_COMM_KEY || !keywords.contains(keyword_of(card));
  });
  cards.insert(cards.end(), own.begin(), own.end());
  return cards;
}

std::string value_in(const Cards& cards, std::string_view keyword) {
  const auto found = std::ranges::find(cards, keyword, keyword_of);
  if (found == cards.end()) return {};
  std::string card = *found;
  std::array<char, FLEN_VALUE> field{};
  int status = 0;
  fits_parse_value(card.data(), field.data(), nullptr, &status);
  std::string value = field.data();
  value.erase(0, value.find_first_not_of("' "));
  value.erase(value.find_last_not_of("' ") + 1);
  for (char& letter : value) letter = static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
  return value;
}

Cards without_geometry(const Cards& cards) {
  // SIP distortions and IRAF's conventions, which CFITSIO does not class.
  constexpr const char* by_convention =
      "@([AB]?(P)_@(ORDER|DMAX|+([0-9])_+([0-9]))|LTV[0-9]|LTM[0-9]_[0-9]|WCSAXES|@(AMP|BIAS|CCD|DATA|DET|"
      "TRIM)SEC)";
  return only(cards, [](const std::string& card) {
    return class_of(card) != TYP_WCS_KEY &&
           fnmatch(by_convention, keyword_of(card).c_str(), FNM_EXTMATCH) != 0;
  });
}

}  // namespace kopix::io
