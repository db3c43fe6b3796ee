#include "io/formats/array.hpp"

#include "common/failure.hpp"
#include "io/arrays/axes.hpp"
#include "io/file/input_file.hpp"
#include "io/file/output_file.hpp"
#include "io/file/transposed_copy.hpp"

namespace kopix::io {
namespace {

class ArrayReader final : public Reader {
 public:
  ArrayReader(const Path& path, const StoredArray& array, const ReadOptions& options)
      : m_workers(options.workers),
        m_file(path),
        m_array(fitting(array)),
        m_axes(path, array.extents, options, {}, array.fortran_order),
        m_contents(m_axes.contents(path, array.sample)) {
    m_contents.has_plain_rows &= !array.fortran_order;
  }

  [[nodiscard]] Contents contents() const override { return m_contents; }

  void read(std::int64_t first, std::span<std::byte> frames) override {
    if (m_contents.has_plain_rows) return read_rows(first, 0, frames);
    const std::int64_t count = std::ssize(frames) / m_contents.frame_bytes();
    const std::int64_t frame_bytes = m_contents.frame_elements() * m_array.sample.size;
    const bool is_interwoven = m_array.fortran_order && m_contents.shape.frames > 1;
    if (is_interwoven && !m_frames_apart) {
      m_frames_apart = transposed_copy(m_file, m_array.offset, m_contents.frame_elements(),
                                       m_contents.shape.frames, m_array.sample.size);
    }
    m_axes.fill(m_file.path(), first, count, m_array.sample.size, frames,
                [&](std::int64_t from, std::int64_t some, std::span<std::byte> stored) {
                  if (!is_interwoven) return m_file.read(m_array.offset + from * frame_bytes, stored);
                  if (m_axes.frame_axes() == 1) return m_frames_apart->read(from * frame_bytes, stored);
                  for (std::int64_t frame = 0; frame < some; ++frame) {
                    m_frames_apart->read(in_fortran_order(from + frame) * frame_bytes,
                                         stored.subspan(frame * frame_bytes, frame_bytes));
                  }
                });
    decode_in_place(m_file.path(), m_array.sample, frames);
  }

  void read_rows(std::int64_t frame, std::int64_t first_row, std::span<std::byte> rows) override {
    read_samples(*m_workers, m_file, m_array.offset, m_array.sample, m_contents.element_at(frame, first_row),
                 rows);
  }

 private:
  /// The place of a frame of two axes, if the first of them runs fastest.
  [[nodiscard]] std::int64_t in_fortran_order(std::int64_t frame) const {
    return frame % m_array.extents[1] * m_array.extents[0] + frame / m_array.extents[1];
  }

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

  std::shared_ptr<Workers> m_workers;
  InputFile m_file;
  StoredArray m_array;
  Axes m_axes;
  Contents m_contents;
  std::unique_ptr<WorkFile> m_frames_apart;
};

class ArrayWriter final : public Writer {
 public:
  ArrayWriter(const Output& output, std::string_view header)
      : m_file(output), m_header_bytes(std::ssize(header)) {
    m_file.write(std::as_bytes(std::span(header)));
  }

  void append(std::span<const std::byte> rows) override { m_file.write(rows); }
  [[nodiscard]] std::optional<OpenArray> open_array() const override {
    return OpenArray{m_file.unfinished(), m_header_bytes};
  }
  void finish() override { m_file.commit(); }

 private:
  OutputFile m_file;
  std::int64_t m_header_bytes;
};

}  // namespace

std::unique_ptr<Reader> read_array(const Path& path, const StoredArray& array, const ReadOptions& options) {
  return std::make_unique<ArrayReader>(path, array, options);
}

std::unique_ptr<Writer> write_array(const Output& output, std::string_view header) {
  return std::make_unique<ArrayWriter>(output, header);
}

}  // namespace kopix::io
