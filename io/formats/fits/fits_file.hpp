#pragma once

#include <fitsio.h>

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "io/image_file.hpp"

// What the FITS reader and writer share.

namespace kopix::io {

struct CloseFits {
  void operator()(fitsfile* file) const;
};

using FitsHandle = std::unique_ptr<fitsfile, CloseFits>;

/// Runs `work`, on one thread at a time if CFITSIO was not built to be thread-safe.
void with_fits(const std::function<void()>& work);

/// The value of CTYPE3 that marks the third axis as channels.
inline constexpr std::string_view fits_channel_axis = "CHANNEL";

/// Throws "path: doing: CFITSIO's reason" unless the status is 0.
void require_fits(const Path& path, std::string_view doing, int status);

/// CFITSIO's code for elements in memory.
int fits_data_type(ElementType type);

/// The cards of the current header that describe the picture, and not how it is stored.
std::vector<std::string> descriptive_cards(const Path& path, fitsfile* file);

/// `own`, after those of `inherited` whose keywords it lacks.
std::vector<std::string> merged_cards(const std::vector<std::string>& inherited,
                                      const std::vector<std::string>& own);

/// A card's value as text, in capitals and without its quotes. Empty if there is no such card.
std::string value_in(const std::vector<std::string>& cards, std::string_view keyword);

/// Without world coordinates and detector sections, which are wrong once pixels have moved.
std::vector<std::string> without_geometry(const std::vector<std::string>& cards);

}  // namespace kopix::io
