// An NPY or MRC file is refused with a message, or is read whole, and its frames are the same one by one.

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <vector>

#include "common/failure.hpp"
#include "io/file/input_file.hpp"
#include "io/formats.hpp"

namespace kopix::io {
namespace {

Path file_holding(const std::uint8_t* data, std::size_t size) {
  static const int descriptor = memfd_create("fuzzed", 0);
  if (ftruncate(descriptor, 0) != 0 || pwrite(descriptor, data, size, 0) != static_cast<ssize_t>(size))
    std::abort();
  return text("/proc/self/fd/", descriptor);
}

void read_all(const Path& file, const ReadOptions& options) {
  const bool is_npy = InputFile(file).size() > 6 && InputFile(file).read(0, 6) == "\x93NUMPY";
  const auto reader = is_npy ? read_npy(file, options) : read_mrc(file, options);
  const Contents contents = reader->contents();
  std::vector<std::byte> all(contents.shape.frames * contents.frame_bytes());
  std::vector<std::byte> last(contents.frame_bytes());
  // Widening at most doubles a sample.
  if (all.empty() || all.size() > 2 * file_size(file)) std::abort();
  reader->read(0, all);
  reader->read(contents.shape.frames - 1, last);
  if (!std::ranges::equal(last, std::span(all).last(last.size()))) std::abort();
}

}  // namespace
}  // namespace kopix::io

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace kopix;
  using namespace kopix::io;
  const Path file = file_holding(data, size);
  ReadOptions options;
  try {
    try {
      read_all(file, options);
    } catch (const UsageError&) {
      options.axes = "chw";
      read_all(file, options);
    }
  } catch (const Failure&) {
    return 0;
  }
  return 0;
}
