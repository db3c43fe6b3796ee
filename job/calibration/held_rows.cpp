#include "job/calibration/held_rows.hpp"

#include <kopix/transfer.hpp>

#include "job/row_window.hpp"

namespace kopix::job {

HeldRows::HeldRows(Allocator& memory, const Path& of, ElementType type, const Shape& frame,
                   std::optional<std::int64_t> band_rows)
    : m_image(memory.image(of.string(), type, with_rows(frame, band_rows.value_or(frame.rows)))),
      m_rows(frame.rows) {
  if (!band_rows) return;
  m_buffer =
      std::make_shared<Buffer>(memory.buffer(of, with_rows(frame, *band_rows).elements() * size_of(type)));
  memory.on_device(
      [&](const Device& /*device*/) { m_file = std::make_shared<WorkFile>(of, offset_of(m_rows)); });
}

void HeldRows::keep(const Exec& exec, const IndexRange& rows) const {
  if (m_file) download(exec, room(rows.count), on_host({0, rows.count}));
  exec.fence("kopix::job::keep_rows");
  if (m_file) m_file->write(offset_of(rows.first), bytes_of(on_host({0, rows.count})));
}

Frames HeldRows::rows(const Exec& exec, const IndexRange& wanted) const {
  if (m_image.empty()) return {};
  if (!m_file) return rows_of(m_image.view(), wanted);
  std::int64_t done = 0;
  for (const IndexRange& run : runs_of(wanted, m_rows)) {
    m_file->read(offset_of(run.first), bytes_of(on_host({done, run.count})));
    done += run.count;
  }
  upload(exec, on_host({0, done}), room(done));
  exec.fence("kopix::job::held_rows");
  return room(done);
}

HostFrames HeldRows::on_host(const IndexRange& rows) const {
  return rows_of(host_view(*m_buffer, m_image.type(), m_image.shape()), rows);
}

std::int64_t HeldRows::offset_of(std::int64_t row) const {
  return with_rows(m_image.shape(), row).elements() * size_of(m_image.type());
}

}  // namespace kopix::job
