#pragma once

#include <fitsio.h>

#include <functional>
#include <memory>
#include <string_view>

#include "io/formats/fits/cards.hpp"
#include "io/image_file.hpp"

// CFITSIO unpacks tiles and writes files.

namespace kopix::io::fits {

struct Close {
  void operator()(fitsfile* file) const;
};

using Handle = std::unique_ptr<fitsfile, Close>;

/// Runs `work`, on one thread at a time if CFITSIO was not built to be thread-safe.
void with_cfitsio(const std::function<void()>& work);

/// Throws "path: doing: CFITSIO's reason" unless the status is 0.
void require_success(const Path& path, std::string_view doing, int status);

/// CFITSIO's code for elements in memory.
int data_type_of(ElementType type);

/// The cards that describe the picture, and not how it is stored.
Cards descriptive(Cards cards);

}  // namespace kopix::io::fits
