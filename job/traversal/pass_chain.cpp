#include "job/traversal/pass_chain.hpp"

#include <algorithm>

#include <kopix/copy.hpp>

namespace kopix::job {
namespace {

Shape shape_of(const Contents& whole, std::int64_t frames, std::int64_t rows) {
  return {frames, rows, whole.shape.cols, whole.shape.channels};
}

Frames part_in(const Frames& frames, std::int64_t count, const IndexRange& rows) {
  return rows_of(frames.frame_range(0, count), rows);
}

}  // namespace

PassChain::PassChain(const Job& job, const Resources& resources, const Cut& cut)
    : m_resources(resources), m_input(job.input.contents), m_passes(plan_passes(job)), m_cut(cut) {
  const std::size_t local = cut.local_passes;
  m_most_rows = most_rows_for(all().first(local), band_rows_at(local), cut.band_rows.value_or(0));
  m_gathers = local < m_passes.size() && band_rows_at(local) < image_at(local).shape.rows;
}

std::int64_t PassChain::band_rows_at(std::size_t pass) const {
  const std::int64_t rows = image_at(pass).shape.rows;
  return std::min(m_cut.band_rows.value_or(rows), rows);
}

std::int64_t PassChain::most_rows_at(std::size_t pass) const {
  return pass < m_most_rows.size() ? m_most_rows[pass] : image_at(pass).shape.rows;
}

/// The last pass writes straight into the stream's block, unless it also gives a halo.
bool PassChain::fills_output(std::size_t pass) const {
  return pass + 1 == m_passes.size() && !m_passes[pass].is_view() && !has_frame_halo(m_passes[pass]);
}

Footprint PassChain::prepare(const Device* device) {
  const std::vector<std::int64_t> most_frames = most_frames_for(m_passes, m_cut.blocks.frames);
  Footprint footprint;
  const auto image = [&](bool is_needed, const Pass& pass, ElementType type, const Shape& shape) {
    Allocator memory(device);
    OwnedFrames made = memory.image(pass.name(), type, is_needed ? shape : with_frames(shape, 0));
    footprint += memory.footprint();
    return made;
  };
  for (std::size_t index = 0; index < m_passes.size(); ++index) {
    const Pass& pass = m_passes[index];
    const Contents& input = image_at(index);
    const std::int64_t frames = most_frames[index];
    if (index == m_cut.local_passes)
      m_gathered = image(m_gathers, pass, input.type, with_frames(input.shape, frames));
    const bool is_local = index < m_cut.local_passes;
    const Shape shape =
        shape_of(pass.result, frames_made_of(pass, {0, frames}).count, most_rows_at(index + 1));
    m_operations.push_back(make_operation(pass, shape, device, footprint,
                                          is_local ? std::optional(most_rows_at(index)) : std::nullopt));
    m_rooms.push_back({image(!pass.is_view() && !fills_output(index), pass, pass.result.type, shape),
                       image(is_local && pass.local_window().wraps, pass, input.type,
                             shape_of(input, frames, most_rows_at(index)))});
  }
  return footprint;
}

std::int64_t PassChain::bands() const {
  return pieces_for(image_at(local_passes()).shape.rows, band_rows_at(local_passes()));
}

Shape PassChain::input_block(std::int64_t frames) const {
  return shape_of(m_input, most_frames_for(prepared(), frames).front(), most_rows_at(0));
}

Shape PassChain::result_block(std::int64_t frames) const {
  return shape_of(result(), frames, most_rows_at(m_operations.size()));
}

Trip PassChain::trip(const IndexRange& frames, std::int64_t band) const {
  const std::size_t local = local_passes();
  const std::int64_t length = band_rows_at(local);
  const IndexRange rows{band * length, std::min(length, image_at(local).shape.rows - band * length)};
  const bool gives_bands = !gathers() && local == m_operations.size();
  const IndexRange whole{0, band + 1 == bands() ? result().shape.rows : 0};
  return {frames_for(prepared(), frames),
          rows_for(all().first(local), rows),
          {frames, gives_bands ? rows : whole}};
}

Frames PassChain::run(const Exec& exec, const Frames& block, const Trip& trip, const Frames& outgoing) {
  std::vector<Piece> held;
  std::int64_t used = 0;
  for (const IndexRange& rows : trip.rows.front()) {
    held.push_back({rows, part_in(block, trip.frames.front().count, {used, rows.count})});
    used += rows.count;
  }
  for (std::size_t pass = 0; pass < local_passes(); ++pass) held = run_pass(exec, pass, held, trip, outgoing);
  if (gathers()) {
    const Piece band = held.front();
    const Frames whole = m_gathered.frame_range(0, band.frames.frames());
    copy(exec, band.frames, rows_of(whole, band.rows));
    if (trip.result.rows.count == 0) return {};
    held = {{{0, whole.rows()}, whole}};
  }
  for (std::size_t pass = local_passes(); pass < m_operations.size(); ++pass)
    held = run_pass(exec, pass, held, trip, outgoing);
  const Frames made = held.front().frames;
  if (!outgoing.empty() && !fills_output(m_passes.size() - 1))
    copy(exec, made, part_in(outgoing, made.frames(), {0, made.rows()}));
  return made;
}

/// Rows that pass an edge are copied together. Any others lie in one piece.
Frames PassChain::input_of(const Exec& exec, std::size_t pass, const std::vector<Piece>& held,
                           const IndexRange& rows) const {
  const auto find = [&](const IndexRange& run) {
    const auto piece =
        std::ranges::find_if(held, [&](const Piece& one) { return one.rows.end() >= run.end(); });
    return rows_of(piece->frames, {run.first - piece->rows.first, run.count});
  };
  const RowRuns runs = runs_of(rows, m_passes[pass].input_rows());
  if (runs.size() == 1) return find(runs.front());
  const Frames joined = part_in(m_rooms[pass].joined, held.front().frames.frames(), {0, rows.count});
  copy(exec, find(runs.front()), rows_of(joined, {0, runs.front().count}));
  copy(exec, find(runs.back()), rows_of(joined, {runs.front().count, runs.back().count}));
  return joined;
}

std::vector<PassChain::Piece> PassChain::run_pass(const Exec& exec, std::size_t index,
                                                  const std::vector<Piece>& held, const Trip& trip,
                                                  const Frames& outgoing) {
  const Pass& pass = m_passes[index];
  const bool is_local = index < local_passes();
  const IndexRange made = frames_made_of(pass, trip.frames[index]);
  const IndexRange& wanted = trip.frames[index + 1];
  // A step hears the numbers that its frames have in its own input, whichever are skipped later.
  const Stride picked = frames_to_read(prepared().subspan(index));
  const IndexRange frames{picked.at(trip.frames[index].first), trip.frames[index].count};
  const Frames rooms = fills_output(index) ? outgoing : m_rooms[index].result.view();
  std::vector<Piece> results;
  std::int64_t used = 0;
  for (const IndexRange& rows : is_local ? trip.rows[index + 1] : RowRuns{{0, pass.result.shape.rows}}) {
    const IndexRange needed =
        is_local ? pass.local_window().rows_for(rows, pass.input_rows()) : IndexRange{0, pass.input_rows()};
    const Frames input = input_of(exec, index, held, needed);
    const Frames room = rooms.empty() ? Frames() : part_in(rooms, made.count, {used, rows.count});
    const auto run_step = [&] {
      const Frames result = m_operations[index].run(exec, input, room, {frames, needed, rows, picked.step});
      results.push_back({rows, result.frame_range(wanted.first - made.first, wanted.count)});
    };
    if (m_explained == index) {
      m_explanation += explanation_of(pass, m_resources.kernels_of(run_step));
      m_explained = index + 1;
    } else {
      run_step();
    }
    used += rows.count;
  }
  return results;
}

void PassChain::finish() const {
  for (const Operation& operation : m_operations) {
    if (operation.finish) operation.finish();
  }
}

}  // namespace kopix::job
