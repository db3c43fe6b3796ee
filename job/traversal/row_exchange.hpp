#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>

#include "common/buffer.hpp"
#include "common/source.hpp"
#include "job/part.hpp"
#include "job/resources.hpp"

namespace kopix::job {

/// Gives each rank its share of the rows of all frames, though each part of the input is read by one rank
/// only.
class RowExchange {
 public:
  /// No part that a rank reads is larger than `part_bytes`. It takes twice that.
  RowExchange(const Source& input, const Resources& resources, std::int64_t part_bytes);

  /// This rank's rows of a part.
  [[nodiscard]] Part own_of(const Part& part) const { return share_of(part, m_resources.ranks.rank()); }
  [[nodiscard]] std::int64_t bytes_of(const Part& part) const {
    return part.frames.count * part.rows.count * m_row_bytes;
  }

  /// All ranks call this. Each reads part_of(its number): whole frames, or some rows of one, or nothing.
  /// `own` gets own_of() each of those parts, in the order of the ranks.
  void read(const std::function<Part(int)>& part_of, std::span<std::byte> own) const;

 private:
  [[nodiscard]] Part share_of(const Part& part, int rank) const;

  const Source& m_input;
  const Resources& m_resources;
  std::int64_t m_row_bytes;
  Buffer m_read;
  Buffer m_sent;
};

}  // namespace kopix::job
