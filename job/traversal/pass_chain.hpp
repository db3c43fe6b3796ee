#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "job/operations.hpp"
#include "job/traversal/cut.hpp"
#include "job/traversal/halos.hpp"

namespace kopix::job {

/// What one block of a stream holds, on its way through the passes.
struct Trip {
  /// Of the input of every pass, and of the last result.
  std::vector<IndexRange> frames;
  /// The same as far as the passes are local. The input's runs lie one below the other in the block.
  std::vector<RowRuns> rows;
  /// The part of the result that it completes. It has no rows while a frame is gathered from bands.
  Part result;
};

/// A job's passes, prepared for one cut. While a step takes a first look, it ends before that step.
class PassChain {
 public:
  PassChain(const Job& job, const Resources& resources, const Cut& cut);

  /// Without a device it only counts the memory.
  Footprint prepare(const Device* device);

  [[nodiscard]] std::span<const Pass> all() const { return m_passes; }
  [[nodiscard]] std::span<const Pass> prepared() const { return all().first(m_operations.size()); }
  [[nodiscard]] const Contents& result() const { return image_at(m_operations.size()); }
  /// The trips that each frame takes.
  [[nodiscard]] std::int64_t bands() const;
  /// The largest blocks, for that many frames of the result.
  [[nodiscard]] Shape input_block(std::int64_t frames) const;
  [[nodiscard]] Shape result_block(std::int64_t frames) const;

  [[nodiscard]] Trip trip(const IndexRange& frames, std::int64_t band) const;
  /// Gives the trip's part of the result, and also leaves it in `outgoing`, unless that is empty.
  Frames run(const Exec& exec, const Frames& block, const Trip& trip, const Frames& outgoing);
  void finish() const;

  /// From now on, notes the kernels of each pass's next run.
  void explain() { m_explained = 0; }
  [[nodiscard]] const std::string& explanation() const { return m_explanation; }

 private:
  /// Some rows of an image, and where they are.
  struct Piece {
    IndexRange rows;
    Frames frames;
  };

  struct Rooms {
    /// Is empty if the pass gives a view, or writes straight into the stream's block.
    OwnedFrames result;
    /// For the input of a window that wraps.
    OwnedFrames joined;
  };

  [[nodiscard]] const Contents& image_at(std::size_t pass) const {
    return pass == 0 ? m_input : m_passes[pass - 1].result;
  }
  [[nodiscard]] std::size_t local_passes() const { return std::min(m_cut.local_passes, m_operations.size()); }
  /// The rows of a band of the input of that pass.
  [[nodiscard]] std::int64_t band_rows_at(std::size_t pass) const;
  [[nodiscard]] std::int64_t most_rows_at(std::size_t pass) const;
  [[nodiscard]] bool gathers() const { return m_gathers && local_passes() == m_cut.local_passes; }
  [[nodiscard]] bool fills_output(std::size_t pass) const;

  [[nodiscard]] Frames input_of(const Exec& exec, std::size_t pass, const std::vector<Piece>& held,
                                const IndexRange& rows) const;
  std::vector<Piece> run_pass(const Exec& exec, std::size_t index, const std::vector<Piece>& held,
                              const Trip& trip, const Frames& outgoing);

  const Resources& m_resources;
  const Contents& m_input;
  std::vector<Pass> m_passes;
  Cut m_cut;
  std::vector<std::int64_t> m_most_rows;
  /// Whether bands are put together for a pass that needs whole frames.
  bool m_gathers = false;
  OwnedFrames m_gathered;
  std::vector<Operation> m_operations;
  std::vector<Rooms> m_rooms;
  std::optional<std::size_t> m_explained;
  std::string m_explanation;
};

}  // namespace kopix::job
