#include "io/arrays/strips.hpp"

#include <algorithm>
#include <utility>

#include "io/arrays/strided_copy.hpp"

namespace kopix::io {

StripCutter::StripCutter(const Output& output, const Contents& contents, std::int64_t planes, Task task)
    : m_file(output.file),
      m_workers(output.workers),
      m_rows(contents.shape.rows),
      m_row_bytes(contents.frame_bytes() / m_rows),
      m_strip_rows(strip_rows(contents)),
      m_planes(planes),
      m_element_size(size_of(contents.type)),
      m_task(std::move(task)) {}

std::int64_t StripCutter::strip_rows(const Contents& contents) {
  // Small enough for a core's cache, and for a block of frames to keep all threads busy.
  constexpr std::int64_t strip_bytes = 1 << 19;
  const std::int64_t rows = contents.shape.rows;
  const std::int64_t most = std::max<std::int64_t>(strip_bytes / (contents.frame_bytes() / rows), 1);
  return pieces_for(rows, pieces_for(rows, most));
}

Strip StripCutter::strip(std::int64_t band) const {
  const std::int64_t per_frame = pieces_for(m_rows, m_strip_rows);
  const std::int64_t first = band % per_frame * m_strip_rows;
  return {band * m_planes, band / per_frame, {first, std::min(m_strip_rows, m_rows - first)}};
}

void StripCutter::append(std::span<const std::byte> rows) {
  // Tiny frames would make the list longer than their pixels.
  constexpr std::size_t most_at_once = 4096;
  std::vector<std::span<const std::byte>> bands;
  const auto next_bytes = [&] { return strip(m_done + std::ssize(bands)).rows.count * m_row_bytes; };
  if (!m_held.empty()) {
    const std::int64_t taken = std::min(next_bytes() - std::ssize(m_held), std::ssize(rows));
    m_held.insert(m_held.end(), rows.begin(), rows.begin() + taken);
    rows = rows.subspan(taken);
    if (std::ssize(m_held) < next_bytes()) return;
    bands.emplace_back(m_held);
  }
  while (std::ssize(rows) >= next_bytes()) {
    rows = rows.subspan(bands.emplace_back(rows.first(next_bytes())).size());
    if (bands.size() == most_at_once) write(std::exchange(bands, {}));
  }
  write(bands);
  m_held.assign(rows.begin(), rows.end());
}

void StripCutter::write(const std::vector<std::span<const std::byte>>& bands) {
  constexpr std::int64_t codec_bytes = 1 << 20;
  const std::int64_t lane_bytes = 3 * m_strip_rows * m_row_bytes / m_planes + codec_bytes;
  m_workers->for_each(std::ssize(bands) * m_planes, lane_bytes, [&](std::int64_t index, Lane& lane) {
    const std::span<const std::byte> band = bands[index / m_planes];
    Strip own = strip(m_done + index / m_planes);
    own.plane = index % m_planes;
    own.number += own.plane;
    const auto fetch = [&] {
      const std::span<std::byte> samples = lane.scratch(0, std::ssize(band) / m_planes, m_file);
      if (m_planes == 1) {
        std::ranges::copy(band, samples.begin());
      } else {
        copy_strided(&band[own.plane * m_element_size], m_planes * m_element_size, samples.data(),
                     m_element_size, std::ssize(samples) / m_element_size, m_element_size);
      }
      return samples;
    };
    m_task(own, fetch, lane);
  });
  m_done += std::ssize(bands);
}

}  // namespace kopix::io
