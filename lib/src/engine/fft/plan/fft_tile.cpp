#include "engine/fft/plan/fft_tile.hpp"

#include <algorithm>
#include <bit>
#include <numeric>
#include <ranges>

#include <kopix/detail/plan/integers.hpp>

#include "engine/fft/plan/fft_sizes.hpp"

namespace kopix::detail {
namespace {

using Kind = FactorTable::Kind;

/// This many neighbouring threads must share a contiguous line to use a whole sector of memory.
constexpr int least_threads_per_line = 4;

/// Maps the points and frequencies of a line to cells. An index is a mixed-radix number with one digit for
/// each step, and each digit has a stride in cells. Digit 0 is the most significant of a point, and the least
/// significant of a frequency.
class Digits {
 public:
  /// With `odd_top`, digit 0 gets an odd stride, which puts neighbouring frequencies in different banks of
  /// shared memory.
  Digits(std::vector<int> radices, int unit, bool odd_top) : m_radices(std::move(radices)), m_cells(unit) {
    m_strides.resize(m_radices.size());
    for (int digit = count() - 1; digit >= 0; --digit) {
      if (digit == 0 && odd_top) m_cells |= 1;
      m_strides[digit] = m_cells;
      m_cells *= m_radices[digit];
    }
  }

  [[nodiscard]] int count() const { return static_cast<int>(m_radices.size()); }
  [[nodiscard]] int radix(int digit) const { return m_radices[digit]; }
  [[nodiscard]] int stride(int digit) const { return m_strides[digit]; }
  [[nodiscard]] int cells() const { return m_cells; }
  [[nodiscard]] int length() const { return above(count()); }
  /// The product of the radices before this digit.
  [[nodiscard]] int above(int digit) const {
    return std::reduce(m_radices.begin(), m_radices.begin() + digit, 1, std::multiplies{});
  }

  [[nodiscard]] int cell_of_point(int point) const {
    int cell = 0;
    for (int digit = count() - 1; digit >= 0; point /= m_radices[digit--]) {
      cell += point % m_radices[digit] * m_strides[digit];
    }
    return cell;
  }

  [[nodiscard]] int cell_of_frequency(int frequency) const {
    int cell = 0;
    for (int digit = 0; digit < count(); frequency /= m_radices[digit++]) {
      cell += frequency % m_radices[digit] * m_strides[digit];
    }
    return cell;
  }

  /// Calls visit(cell, place) for the first leg of each butterfly of a digit's step. For digit 0 the place is
  /// the point's index, which addresses memory. For the others it is the frequency so far, which chooses the
  /// twiddle factors.
  template <class Visitor>
  void for_each_butterfly(int digit, const Visitor& visit) const {
    for (int point = 0; point < length() / above(digit + 1); ++point) {
      for (int frequency = 0; frequency < above(digit); ++frequency) {
        visit(cell_of_point(point) + cell_of_frequency(frequency), digit == 0 ? point : frequency);
      }
    }
  }

 private:
  std::vector<int> m_radices;
  std::vector<int> m_strides;
  int m_cells;
};

std::vector<int> plain_radices(const LineJob& job, int length) {
  return radices_of(
      length, job.contiguous ? std::max(job.length, job.padded) / least_threads_per_line : largest_radix);
}

/// Whether the last step along the rows also transforms across them, which saves a step.
bool merges_rows(const LineJob& job) {
  if (job.rows != 2 && job.rows != 4 && job.rows != 8) return false;
  const int last = largest_radix / job.rows;
  return job.packed_real ||
         (job.padded == 0 && job.length % last == 0 && job.length > last &&
          plain_radices(job, job.length / last).size() < plain_radices(job, job.length).size());
}

Digits row_digits(const LineJob& job) {
  if (job.packed_real || !merges_rows(job))
    return {plain_radices(job, std::max(job.length, job.padded)), 1, true};
  const int last = largest_radix / job.rows;
  std::vector<int> radices = plain_radices(job, job.length / last);
  radices.push_back(last);
  return {radices, 1, true};
}

/// A real row's highest frequency has a cell of its own, after the others.
int row_cells(const LineJob& job) {
  return row_digits(job).cells() + (job.packed_real ? 1 : 0);
}

/// How many threads of one line are among those that shared memory serves at once.
int threads_together(const LineJob& job, int lines, const TileTuning& tuning) {
  if (tuning.lines_are_lanes) return 1;
  return job.contiguous ? std::min(tuning.max_lines / lines, tuning.cache_cells)
                        : std::max(tuning.cache_cells / lines, 1);
}

/// The distance between the lines of a tile. It is padded to an odd multiple of the cells that one line's
/// threads use at once, so that different lines use different banks.
int line_cells(const LineJob& job, int lines, const TileTuning& tuning) {
  const int cells = job.rows * row_cells(job);
  const int together = threads_together(job, lines, tuning);
  if (tuning.lines_are_lanes || together == tuning.cache_cells) return cells;
  return (static_cast<int>(divide_up(cells, together)) | 1) * together;
}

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
  TilePlanner(const LineJob& job, int together, FftTables& tables)
      : m_job(job),
        m_along(row_digits(job)),
        m_across(radices_of(job.rows), row_cells(job), false),
        m_together(together),
        m_tables(tables) {}

  std::vector<FftStep> steps() {
    std::vector<FftStep> steps;
    steps.reserve(m_along.count());
    for (int digit = 0; digit < m_along.count(); ++digit) steps.push_back(step_along(digit));
    if (m_job.padded > 0) {
      steps.front().twiddles = m_tables.add({Kind::chirp, m_job.padded, steps.front().radix, m_job.length});
      steps.front().frequency_step = 1;
      steps.front().chirps = true;
      const std::vector<FftStep> back = transposed(steps);
      steps.back().product = Product::kernel;
      steps.back().kernel = m_tables.add({Kind::kernel, m_job.padded, steps.back().radix, m_job.length});
      steps.insert(steps.end(), back.begin() + 1, back.end());
    }
    if (m_job.packed_real) steps.push_back(untangling());
    if (merges_rows(m_job)) {
      steps.back().rows = static_cast<std::uint8_t>(m_job.rows);
      steps.back().joins_rows = true;
      steps.back().row_cells = static_cast<std::uint16_t>(m_across.stride(0));
      return steps;
    }
    for (int digit = 0; digit < m_across.count(); ++digit) steps.push_back(step_across(digit));
    return steps;
  }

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
  Entries added(const std::vector<std::uint32_t>& entries) {
    return {m_tables.add(entries), static_cast<int>(entries.size())};
  }

  /// How many rows have entries of their own in a step along them.
  [[nodiscard]] int rows_apart(bool last_step) const {
    return last_step && merges_rows(m_job) ? 1 : m_job.rows;
  }

  /// A thread takes small butterflies from several rows at once, since they have the same entry and twiddle
  /// factors.
  [[nodiscard]] int rows_per_thread(int radix) const {
    const int rows = largest_radix / radix;
    return (radix == 4 || radix == 8) && m_job.padded == 0 && m_job.rows % rows == 0 ? rows : 1;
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

  FftStep butterflies(const Digits& digits, int digit, int done, const std::vector<std::uint32_t>& entries) {
    const int radix = digits.radix(digit);
    const int length = done * digits.above(digit + 1);
    return {.radix = static_cast<std::uint8_t>(radix),
            .by_line = done > 1,
            .leg_cells = static_cast<std::uint16_t>(digits.stride(digit)),
            .leg_points = static_cast<std::uint16_t>(digits.length() / radix),
            .entries = added(entries),
            .frequency_step = digit == 0 ? 0 : done,
            .twiddles = length == radix ? no_table : m_tables.add({Kind::twiddles, length, radix})};
  }

  FftStep step_along(int digit) {
    std::vector<std::uint32_t> entries;
    const bool is_last = digit + 1 == m_along.count() && !m_job.packed_real;
    // The first and last steps may access global memory, so their entries stay in its order.
    const bool is_inner = digit > 0 && !is_last;
    const int rows = is_inner ? rows_per_thread(m_along.radix(digit)) : 1;
    for (int row = 0; row < rows_apart(is_last); row += rows) {
      m_along.for_each_butterfly(digit, [&](int cell, int place) {
        entries.push_back(make_entry(m_across.cell_of_point(row) + cell, place, row));
      });
    }
    FftStep step =
        butterflies(m_along, digit, m_job.done, is_inner ? spread_over_banks(entries, m_together) : entries);
    step.rows = static_cast<std::uint8_t>(rows);
    step.row_cells = static_cast<std::uint16_t>(row_cells(m_job));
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
  Digits m_along;
  Digits m_across;
  int m_together;
  FftTables& m_tables;
};

}  // namespace

std::vector<FftStep> transposed(std::vector<FftStep> steps) {
  std::ranges::reverse(steps);
  // A step with a product is its own transpose.
  for (FftStep& step : steps) step.transposed = !step.transposed && step.product == Product::none;
  return steps;
}

int lines_per_tile(const LineJob& job, const TileTuning& tuning) {
  if (std::int64_t{job.rows} * std::max(job.length, job.padded) > tuning.tile_cells) return 0;
  if (tuning.lines_are_lanes) return line_cells(job, 1, tuning) <= tuning.tile_cells ? tuning.max_lines : 0;
  int lines = tuning.max_lines / (job.contiguous ? least_threads_per_line : 1);
  while (lines > 0 && lines * line_cells(job, lines, tuning) > tuning.tile_cells) lines /= 2;
  return lines;
}

double cost_of_steps(const LineJob& job) {
  // Part of a step's cost is for each point, and part is for each butterfly, so small radices cost more.
  const auto of_radix = [](int radix) { return 0.75 + 4.0 / radix; };
  const Digits along = row_digits(job);
  const int merged = merges_rows(job) ? job.rows : 1;
  double cost = 0;
  for (int digit = 0; digit < along.count(); ++digit) {
    cost += of_radix(along.radix(digit) * (digit + 1 == along.count() && !job.packed_real ? merged : 1));
  }
  if (job.padded > 0) cost *= 2.0 * job.padded / job.length;
  if (job.packed_real) cost += of_radix(2 * merged);
  for (const int radix : radices_of(job.rows / merged)) cost += of_radix(radix);
  return cost;
}

TilePlan plan_tile(const LineJob& job, const TileTuning& tuning, FftTables& tables) {
  const int lines = lines_per_tile(job, tuning);
  TilePlanner planner(job, threads_together(job, lines, tuning), tables);
  return {planner.steps(), planner.inputs(), planner.outputs(), lines, line_cells(job, lines, tuning)};
}

}  // namespace kopix::detail
