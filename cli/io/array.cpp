#include "io/array.hpp"

#include "failure.hpp"
#include "io/axes.hpp"
#include "io/buffer.hpp"
#include "io/input_file.hpp"
#include "io/output_file.hpp"

namespace kopix::cli {
namespace {

class ArrayReader final : public Reader {
 public:
  ArrayReader(const Path& path, const StoredArray& array, const ReadOptions& options)
      : m_file(path),
        m_array(fitting(array)),
        m_axes(path, array.extents, options, {}, array.fortran_order),
        m_contents(m_axes.contents(path, array.sample)) {}

  [[nodiscard]] Contents contents() const override { return m_contents; }

  void read(std::int64_t first, std::span<std::byte> frames) override {
    const std::int64_t count = std::ssize(frames) / m_contents.frame_bytes();
    const std::int64_t size = m_array.sample.size;
    const std::int64_t offset = first * m_axes.frame_stride() * size;
    if (m_array.fortran_order) {
      // Each frame is spread over the whole file, so that is read once and kept.
      if (m_whole_array.all().empty()) {
        m_whole_array = Buffer(m_file.path(), m_file.size() - m_array.offset);
        m_file.read(m_array.offset, m_whole_array.all());
      }
      m_axes.gather(m_whole_array.data() + offset, count, size, frames.data());
    } else {
      m_axes.fill(m_file.path(), count, size, frames.data(),
                  [&](std::span<std::byte> stored) { m_file.read(m_array.offset + offset, stored); });
    }
    decode_in_place(m_file.path(), m_array.sample, frames);
  }

 private:
  /// Throws unless the array's type is known, and it ends where the file does.
  [[nodiscard]] StoredArray fitting(const StoredArray& array) const {
    const Path& path = m_file.path();
    element_type_for(path, array.sample);
    const std::int64_t bytes = checked_bytes(path, array.extents, array.sample.size);
    m_file.require(array.offset, bytes);
    if (const std::int64_t extra = m_file.size() - array.offset - bytes; extra > 0) {
      fail(path, "holds ", extra, " bytes more than the ", bytes, " that its shape and type account for");
    }
    return array;
  }

  InputFile m_file;
  StoredArray m_array;
  Axes m_axes;
  Contents m_contents;
  Buffer m_whole_array;
};

class ArrayWriter final : public Writer {
 public:
  ArrayWriter(const Path& path, std::string_view header) : m_file(path) {
    m_file.write(std::as_bytes(std::span(header)));
  }

  void append(std::span<const std::byte> frames) override { m_file.write(frames); }
  void finish() override { m_file.commit(); }

 private:
  OutputFile m_file;
};

}  // namespace

std::unique_ptr<Reader> read_array(const Path& path, const StoredArray& array, const ReadOptions& options) {
  return std::make_unique<ArrayReader>(path, array, options);
}

std::unique_ptr<Writer> write_array(const Path& path, std::string_view header) {
  return std::make_unique<ArrayWriter>(path, header);
}

}  // namespace kopix::cli
