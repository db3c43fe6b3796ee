#include "io/formats/fits/cfitsio.hpp"

#include <algorithm>
#include <array>
#include <mutex>
#include <string>

#include "common/failure.hpp"

namespace kopix::io::fits {

void Close::operator()(fitsfile* file) const {
  int status = 0;
  fits_close_file(file, &status);
}

void with_cfitsio(const std::function<void()>& work) {
  // CFITSIO sets itself up in its first call, which other threads may overtake.
  static std::once_flag started;
  std::call_once(started, fits_init_cfitsio);
  if (fits_is_reentrant() != 0) return work();
  static std::mutex library;
  const std::scoped_lock lock(library);
  work();
}

void require_success(const Path& path, std::string_view doing, int status) {
  if (status == 0) return;
  std::array<char, FLEN_STATUS> reason{};
  fits_get_errstatus(status, reason.data());
  fail(path, doing, ": ", reason.data());
}

int data_type_of(ElementType type) {
  constexpr std::array codes{TBYTE, TUSHORT, TSHORT, TUINT, TINT, TFLOAT, TDOUBLE};
  return codes.at(static_cast<std::size_t>(type));
}

Cards descriptive(Cards cards) {
  cards.take_if([](const Card& card) {
    constexpr std::array of_storage{TYP_STRUC_KEY, TYP_CMPRS_KEY, TYP_SCAL_KEY,  TYP_NULL_KEY,
                                    TYP_DIM_KEY,   TYP_RANG_KEY,  TYP_HDUID_KEY, TYP_CKSUM_KEY};
    std::string line = card.standard_lines().substr(0, card_bytes);
    return std::ranges::count(of_storage, fits_get_keyclass(line.data())) > 0;
  });
  // CASAMBM points to a table of beams.
  cards.take("INHERIT|NEXTEND|ZHECKSUM|ZDATASUM|CASAMBM");
  return cards;
}

}  // namespace kopix::io::fits
