#include "engine/fft/plan/fft_tile.hpp"

#include <algorithm>
#include <map>
#include <ranges>

#include "engine/fft/plan/fft_digits.hpp"
#include "engine/fft/plan/fft_shape.hpp"
#include "engine/fft/plan/fft_sizes.hpp"

namespace kopix::detail {
namespace {

using Kind = FactorTable::Kind;

/// The same entries, nearly in order, but with each run of `together` in different banks of shared memory
/// where possible.
std::vector<std::uint32_t> spread_over_banks(const std::vector<std::uint32_t>& entries, int together) {
  std::vector<std::vector<std::uint32_t>> banks(together);
  for (const std::uint32_t entry : entries) banks[entry % together].push_back(entry);
  std::vector<std::uint32_t> result;
  for (std::size_t round = 0; result.size() < entries.size(); ++round) {
    for (const auto& bank : banks) {
      if (round < bank.size()) result.push_back(bank[round]);
    }
  }
  return result;
}

class TilePlanner {
 public:
  TilePlanner(const LineJob& job, const TileShape& shape, const TileTuning& tuning, FftTables& tables)
      : m_job(job),
        m_shape(shape),
        m_tuning(tuning),
        m_layout(lay_out_tile(job, shape, tuning)),
        m_along(shape.along, 1, true),
        m_across(shape.across, m_layout.row_cells, false),
        m_tables(tables) {}

  std::vector<FftStep> steps() {
    m_small_factors.start = static_cast<int>(m_tables.factor_count());
    // The roots go first, since a kernel must hold them.
    for (const std::vector<int>& radices : {m_shape.along, m_shape.across}) {
      for (const int radix : radices) {
        if (radix > m_tuning.largest_butterfly)
          m_roots[radix] = m_tables.add({Kind::roots, root_count(radix), radix});
      }
    }
    std::vector<FftStep> steps;
    steps.reserve(m_along.count());
    for (int digit = 0; digit < m_along.count(); ++digit) steps.push_back(step_along(digit));
    if (m_job.packed_real) steps.push_back(untangling());
    if (m_shape.merges_rows) {
      steps.back().rows = static_cast<std::uint8_t>(m_job.rows);
      steps.back().joins_rows = true;
      steps.back().row_cells = static_cast<std::uint16_t>(m_across.stride(0));
    } else {
      for (int digit = 0; digit < m_across.count(); ++digit) steps.push_back(step_across(digit));
    }
    m_small_factors.count = static_cast<int>(m_tables.factor_count()) - m_small_factors.start;
    if (m_job.padded > 0) make_convolution(steps);
    return steps;
  }

  [[nodiscard]] Entries small_factors() const { return m_small_factors; }

  Entries inputs() {
    std::vector<std::uint32_t> entries;
    for (int row = 0; row < m_job.rows; ++row) {
      for (int point = 0; point < m_job.length; ++point) {
        entries.push_back(make_entry(m_across.cell_of_point(row) + m_along.cell_of_point(point), point, row));
      }
    }
    return added(entries);
  }

  Entries outputs() {
    std::vector<std::uint32_t> entries;
    for (int row = 0; row < m_job.rows; ++row) append_row(entries, m_across.cell_of_frequency(row), row);
    return added(entries);
  }

 private:
  /// Makes Bluestein's convolution of the steps along the rows.
  void make_convolution(std::vector<FftStep>& steps) {
    steps.front().twiddles = m_tables.add({Kind::chirp, m_job.padded, steps.front().radix, m_job.length});
    steps.front().frequency_step = 1;
    steps.front().chirps = true;
    const auto middle = steps.begin() + m_along.count() - 1;
    const std::vector<FftStep> back = transposed(std::vector<FftStep>(steps.begin(), middle));
    middle->product = Product::kernel;
    middle->kernel = m_tables.add({Kind::kernel, m_job.padded, middle->radix, m_job.length});
    steps.insert(middle + 1, back.begin(), back.end());
  }

  Entries added(const std::vector<std::uint32_t>& entries) {
    return {m_tables.add(entries), static_cast<int>(entries.size())};
  }

  /// How many rows have entries of their own in a step along them.
  [[nodiscard]] int rows_apart(bool last_step) const {
    return last_step && m_shape.merges_rows ? 1 : m_job.rows;
  }

  [[nodiscard]] int result_cell(int frequency) const {
    if (frequency == m_job.length) return m_along.cells();
    return m_job.padded > 0 ? m_along.cell_of_point(frequency) : m_along.cell_of_frequency(frequency);
  }

  void append_row(std::vector<std::uint32_t>& entries, int first_cell, int across) const {
    for (int frequency = 0; frequency < m_job.length + (m_job.packed_real ? 1 : 0); ++frequency) {
      entries.push_back(make_entry(first_cell + result_cell(frequency), frequency, across));
    }
  }

  FftStep butterflies(const Digits& digits, int digit, int done, std::vector<std::uint32_t> entries) {
    const int radix = digits.radix(digit);
    const int length = done * digits.above(digit + 1);
    const auto count = static_cast<int>(entries.size());
    const bool is_prime = radix > m_tuning.largest_butterfly;
    const int pairs = is_prime ? pairs_per_thread(radix) : 0;
    if (is_prime) {
      for (const int leg : powers_of_generator(radix, radix / 2))
        entries.push_back(make_entry(leg * digits.stride(digit), leg, 0));
    }
    const Kind twiddles = is_prime || m_tuning.lines_are_lanes ? Kind::twiddles : Kind::two_twiddles;
    return {.kind = is_prime ? FftStep::Kind::prime : FftStep::Kind::butterflies,
            .radix = static_cast<std::uint8_t>(radix),
            .pairs = static_cast<std::uint8_t>(pairs),
            .by_line = done > 1,
            .leg_cells = static_cast<std::uint16_t>(digits.stride(digit)),
            .leg_points = static_cast<std::uint16_t>(digits.length() / radix),
            .entries = {m_tables.add(entries), count},
            .frequency_step = digit == 0 ? 0 : done,
            .twiddles = length == radix ? no_table : m_tables.add({twiddles, length, radix}),
            .kernel = is_prime ? m_roots.at(radix) : no_table};
  }

  FftStep step_along(int digit) {
    std::vector<std::uint32_t> entries;
    const bool is_last = digit + 1 == m_along.count() && !m_job.packed_real;
    // The first and last steps may access global memory, so their entries stay in its order.
    const bool is_inner = digit > 0 && !is_last;
    const int rows = is_inner && m_job.padded == 0 ? rows_per_thread(m_job.rows, m_along.radix(digit)) : 1;
    for (int row = 0; row < rows_apart(is_last); row += rows) {
      m_along.for_each_butterfly(digit, [&](int cell, int place) {
        entries.push_back(make_entry(m_across.cell_of_point(row) + cell, place, row));
      });
    }
    FftStep step = butterflies(m_along, digit, m_job.done,
                               is_inner ? spread_over_banks(entries, m_layout.together) : entries);
    step.rows = static_cast<std::uint8_t>(rows);
    step.row_cells = static_cast<std::uint16_t>(m_layout.row_cells);
    return step;
  }

  FftStep step_across(int digit) {
    std::vector<std::uint32_t> entries;
    m_across.for_each_butterfly(digit, [&](int cell, int place) { append_row(entries, cell, place); });
    FftStep step = butterflies(m_across, digit, 1, entries);
    step.across = true;
    return step;
  }

  FftStep untangling() {
    std::vector<std::uint32_t> entries;
    for (const bool mirrored : {false, true}) {
      for (int row = 0; row < rows_apart(true); ++row) {
        for (int frequency = 0; frequency <= m_job.length / 2; ++frequency) {
          const int cell = result_cell(mirrored ? m_job.length - frequency : frequency);
          entries.push_back(make_entry(m_across.cell_of_point(row) + cell, frequency, row));
        }
      }
    }
    const Entries both = added(entries);
    return {.kind = FftStep::Kind::untangle,
            .radix = 2,
            .leg_points = static_cast<std::uint16_t>(m_job.length),
            .entries = {both.start, both.count / 2},
            .twiddles = m_tables.add({Kind::untangling, m_job.length, 1})};
  }

  LineJob m_job;
  const TileShape& m_shape;
  const TileTuning& m_tuning;
  TileLayout m_layout;
  Digits m_along;
  Digits m_across;
  Entries m_small_factors;
  std::map<int, int> m_roots;
  FftTables& m_tables;
};

}  // namespace

std::vector<FftStep> transposed(std::vector<FftStep> steps) {
  std::ranges::reverse(steps);
  // A step with a product is its own transpose.
  for (FftStep& step : steps) step.transposed = !step.transposed && step.product == Product::none;
  return steps;
}

TilePlan plan_tile(const LineJob& job, const TileTuning& tuning, FftTables& tables) {
  const TileShape shape = shape_tile(job, tuning);
  TilePlanner planner(job, shape, tuning, tables);
  const Entries inputs = planner.inputs();
  std::vector<FftStep> steps = planner.steps();
  return {std::move(steps),
          inputs,
          planner.outputs(),
          planner.small_factors(),
          shape.lines,
          shape.threads,
          lay_out_tile(job, shape, tuning).line_cells,
          fits_staged(job, shape, tuning)};
}

}  // namespace kopix::detail
