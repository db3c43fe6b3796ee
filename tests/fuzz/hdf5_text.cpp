// Any bytes become UTF-8 that needs no more mending, words in lower case, and a name for each axis or none.
// Read as a collection of the global heap, they hold no object that is larger than they are.

#include "io/formats/hdf5/library/hdf5_text.hpp"
#include "io/formats/hdf5/library/hdf5_collection.hpp"
#include "io/unicode.hpp"

#include <cstdint>
#include <cstdlib>

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace kopix::io;
  const std::string bytes(data, data + size);
  const std::string valid = valid_utf8(bytes);
  // Java writes a surrogate pair in 6 bytes, which become 4. Nothing else shrinks.
  if (3 * valid.size() < 2 * size || valid_utf8(valid) != valid) std::abort();
  for (const std::string& word : words_in(bytes)) {
    if (word.empty() || word.find_first_not_of("abcdefghijklmnopqrstuvwxyz") != std::string::npos)
      std::abort();
  }
  const std::size_t names = axis_names_in({bytes}, 3).size();
  if (names != 0 && names != 3) std::abort();
  for (const auto& [index, length] : objects_in_collection(bytes, 8)) {
    if (length > size) std::abort();
  }
  return 0;
}
