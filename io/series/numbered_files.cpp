#include "io/series/numbered_files.hpp"

#include <iomanip>
#include <regex>
#include <system_error>
#include <utility>

#include "common/failure.hpp"
#include "io/file/output_batch.hpp"
#include "io/formats.hpp"

namespace kopix::io {
namespace {

class NumberedWriter final : public Writer {
 public:
  NumberedWriter(const Output& output, const Numbering& names, const Contents& contents)
      : m_batch(output.unfinished), m_output(output), m_names(names), m_contents(contents) {
    m_output.numbering.reset();
    m_output.batch = &m_batch;
    // What the format cannot hold shows before any work is done.
    m_next = open_next();
    m_held_bytes = m_next->held_bytes();
  }

  [[nodiscard]] std::int64_t held_bytes() const override { return m_held_bytes; }

  void append(std::span<const std::byte> rows) override {
    while (!rows.empty()) {
      if (!m_next) m_next = open_next();
      const std::int64_t bytes = std::min(std::ssize(rows), m_contents.frame_bytes() - m_bytes_in_frame);
      m_next->append(rows.first(bytes));
      rows = rows.subspan(bytes);
      m_bytes_in_frame = (m_bytes_in_frame + bytes) % m_contents.frame_bytes();
      if (m_bytes_in_frame > 0) continue;
      std::exchange(m_next, nullptr)->finish();
      ++m_written;
    }
  }

  void finish() override { m_batch.commit(); }

 private:
  [[nodiscard]] std::unique_ptr<Writer> open_next() {
    Contents frame = m_contents;
    frame.shape.frames = 1;
    frame.has_frame_axis = false;
    if (m_contents.shape.frames > 1) frame.changes.frames = Stride{m_contents.changes.input_frame(m_written)};
    m_output.file = m_names.name_of(m_written);
    return m_output.open(frame);
  }

  OutputBatch m_batch;
  Output m_output;
  Numbering m_names;
  Contents m_contents;
  std::unique_ptr<Writer> m_next;
  std::int64_t m_held_bytes = 0;
  std::int64_t m_written = 0;
  std::int64_t m_bytes_in_frame = 0;
};

}  // namespace

std::optional<Numbering> Numbering::in(const Path& name) {
  const std::string own = name.filename();
  const std::regex counter("%0([1-9][0-9]?)d|%d(?![A-Za-z])");
  std::smatch found;
  if (!std::regex_search(own, found, counter)) {
    if (std::regex_search(own, found, std::regex("%[0-9]+d(?![A-Za-z])")))
      fail<UsageError>(name, found.str(), " is no counter; write %d, or one with leading zeros such as %03d");
    return std::nullopt;
  }
  const std::string after = found.suffix();
  if (std::regex_search(after, counter))
    fail<UsageError>(name, "it has two counters, but the frames have one");
  return Numbering{name.parent_path() / found.prefix().str(), found[1].matched ? std::stoi(found[1]) : 1,
                   after};
}

Path Numbering::name_of(std::int64_t frame) const {
  return text(before, std::setfill('0'), std::setw(digits), frame, after);
}

std::unique_ptr<Writer> write_numbered(const Output& output, const Numbering& names,
                                       const Contents& contents) {
  std::error_code absent;
  if (const Path next = names.name_of(contents.shape.frames); exists(next, absent)) {
    fail(next, "it would pass for one more of the result's ", contents.shape.frames,
         " frames; remove the older files first, or choose another name");
  }
  return std::make_unique<NumberedWriter>(output, names, contents);
}

}  // namespace kopix::io
