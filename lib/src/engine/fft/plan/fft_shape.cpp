#include "engine/fft/plan/fft_shape.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include <kopix/detail/plan/integers.hpp>

#include "engine/fft/plan/fft_cost.hpp"
#include "engine/fft/plan/fft_digits.hpp"
#include "engine/fft/plan/fft_sizes.hpp"

namespace kopix::detail {
namespace {

using Radices = std::vector<int>;

/// The staged kernel's jobs, whose shape follows a rule.
bool is_power_of_two(const LineJob& job) {
  return job.padded == 0 && std::has_single_bit(static_cast<unsigned>(job.length * job.rows));
}

/// Whether there is a butterfly that takes a few points from each of the rows.
bool can_merge_rows(const LineJob& job) {
  if (job.rows != 2 && job.rows != 4 && job.rows != 8) return false;
  const int last = largest_plain_radix / job.rows;
  return job.packed_real || (job.padded == 0 && job.length % last == 0 && job.length > last);
}

int row_cells(const LineJob& job, const TileShape& shape) {
  // A real row's highest frequency has a cell of its own, after the others.
  const int cells = Digits(shape.along, 1, true).cells() + (job.packed_real ? 1 : 0);
  // If one butterfly takes a whole row, neighbouring threads take neighbouring rows, and need different
  // banks.
  return shape.along.size() == 1 ? cells | 1 : cells;
}

/// Lines are padded so that the threads of different lines use different banks of shared memory.
TileLayout padded_lines(const LineJob& job, const TileShape& shape, int row_cells, const TileTuning& tuning) {
  const int cells = job.rows * row_cells;
  const int banks = tuning.cache_cells;
  if (tuning.lines_are_lanes) return {row_cells, cells, 1};
  const auto odd_multiple_of = [&](int together) {
    const int padded =
        together == banks ? cells : (static_cast<int>(divide_up(cells, together)) | 1) * together;
    return TileLayout{row_cells, padded, together};
  };
  if (!job.contiguous) return odd_multiple_of(std::max(banks / shape.lines, 1));
  if (is_power_of_two(job)) return odd_multiple_of(std::min(shape.threads / shape.lines, banks));
  // A line starts in the bank that follows the first step's last butterfly of the line before.
  const int butterflies =
      std::max(job.length, job.padded) * job.rows / (shape.along.empty() ? 1 : shape.along.front());
  return {row_cells, cells + (shape.lines == 1 ? 0 : (butterflies - cells) & (banks - 1)),
          std::min(butterflies, banks)};
}

/// Whether the tile fits, with what a GPU must hold beside it: 20 bytes for each line, and the roots of
/// primes.
bool fits(const LineJob& job, const TileShape& shape, int row_cells, const TileTuning& tuning) {
  const int line_cells = padded_lines(job, shape, row_cells, tuning).line_cells;
  if (tuning.lines_are_lanes) return line_cells <= tuning.tile_cells;
  int cells = shape.lines * (line_cells + 3) + 2;
  for (const Radices* radices : {&shape.along, &shape.across}) {
    for (const int radix : *radices) cells += radix > tuning.largest_butterfly ? root_count(radix) : 0;
  }
  return cells <= tuning.tile_cells;
}

/// Radix 16 wherever it can be, and the largest tile.
TileShape power_of_two_shape(const LineJob& job, const TileTuning& tuning) {
  // This many neighbouring threads must share a contiguous line to use a whole sector of memory.
  const int least_threads_per_line = job.contiguous && !tuning.lines_are_lanes ? 4 : 1;
  const int largest = job.length / least_threads_per_line;
  TileShape shape{.along = radices_of(job.length, largest),
                  .across = radices_of(job.rows),
                  .merges_rows = job.packed_real && can_merge_rows(job),
                  .lines = tuning.max_lines / least_threads_per_line,
                  .threads = tuning.lines_are_lanes ? 1 : tuning.max_lines};
  if (!job.packed_real && can_merge_rows(job)) {
    const int last = largest_plain_radix / job.rows;
    Radices merged = radices_of(job.length / last, largest);
    merged.push_back(last);
    shape.merges_rows = merged.size() <= shape.along.size();
    if (shape.merges_rows) shape.along = merged;
  }
  const int cells = row_cells(job, shape);
  while (shape.lines > 0 && !fits(job, shape, cells, tuning)) shape.lines /= 2;
  if (shape.lines > 0) shape.time = PassCost(job, shape, tuning).time(shape.lines, shape.threads);
  return shape;
}

void add_products(std::vector<Radices>& products, Radices& factors, int rest, int largest) {
  if (rest == 1) products.push_back(factors);
  for (int radix = std::min(rest, largest); radix > 1; --radix) {
    if (rest % radix != 0) continue;
    factors.push_back(radix);
    add_products(products, factors, rest / radix, radix);
    factors.pop_back();
  }
}

double instructions_of_all(const Radices& radices, const TileTuning& tuning) {
  return std::accumulate(radices.begin(), radices.end(), 0.0,
                         [&](double sum, int radix) { return sum + instructions_of(radix, tuning); });
}

/// The `count` ways to write a length as a product of radices that take the fewest instructions, best first.
/// The radices of each descend.
std::vector<Radices> cheapest_products(int length, int count, int largest, const TileTuning& tuning) {
  const auto rough = static_cast<int>(rough_part(length, largest));
  Radices primes = prime_factors(rough);
  std::ranges::reverse(primes);
  std::vector<Radices> products;
  add_products(products, primes, length / rough, largest);
  const auto instructions = [&](const Radices& radices) { return instructions_of_all(radices, tuning); };
  std::vector<Radices> cheapest;
  while (!products.empty() && std::ssize(cheapest) < count) {
    const auto best = std::ranges::min_element(products, {}, instructions);
    if (!cheapest.empty() && instructions(*best) > 1.25 * instructions(cheapest.front())) break;
    cheapest.push_back(std::move(*best));
    products.erase(best);
  }
  return cheapest;
}

class ShapeSearch {
 public:
  ShapeSearch(const LineJob& job, const TileTuning& tuning) : m_job(job), m_tuning(tuning) {}

  /// Tries the orders of the best radices. If the rows are merged in a butterfly, its radix is the last.
  void try_radices(bool merges_rows) {
    const int last = merges_rows && !m_job.packed_real ? largest_plain_radix / m_job.rows : 1;
    // Only the plain butterflies multiply by Bluestein's tables.
    const bool convolves = m_job.padded > 0 || (m_job.plain_ends && rough_part(m_job.length) == 1);
    const int largest = convolves ? largest_plain_radix : m_tuning.largest_butterfly;
    const Radices across = cheapest_products(m_job.rows, 1, m_tuning.largest_butterfly, m_tuning).front();
    for (Radices& along :
         cheapest_products(std::max(m_job.length, m_job.padded) / last, 3, largest, m_tuning)) {
      // A prime step stays first, where it needs no twiddle factors.
      const auto others = std::ranges::find_if(along, [&](int radix) { return radix <= largest; });
      do {
        TileShape shape{.along = along, .across = across, .merges_rows = merges_rows};
        if (last > 1) shape.along.push_back(last);
        try_sizes(shape);
      } while (!m_tuning.lines_are_lanes && std::prev_permutation(others, along.end()));
    }
  }

  [[nodiscard]] const TileShape& best() const { return m_best; }

 private:
  void try_sizes(TileShape& shape) {
    const PassCost cost(m_job, shape, m_tuning);
    const int cells = row_cells(m_job, shape);
    const auto offer = [&] {
      shape.time = cost.time(shape.lines, shape.threads);
      if (m_best.lines == 0 || shape.time < m_best.time) m_best = shape;
    };
    if (m_tuning.lines_are_lanes) {
      shape.lines = m_tuning.max_lines;
      if (fits(m_job, shape, cells, m_tuning)) offer();
      return;
    }
    // Any number of rows can follow each other in memory, but columns should fill cache lines.
    for (shape.lines = 1; shape.lines <= m_tuning.max_lines && fits(m_job, shape, cells, m_tuning);
         shape.lines += m_job.contiguous ? 1 + shape.lines / 10 : shape.lines) {
      const auto fewest = static_cast<int>(round_up(std::max(shape.lines, 2 * warp_lanes), warp_lanes));
      for (shape.threads = fewest; shape.threads <= m_tuning.max_lines; shape.threads += warp_lanes) offer();
    }
  }

  const LineJob& m_job;
  const TileTuning& m_tuning;
  TileShape m_best;
};

}  // namespace

TileShape shape_tile(const LineJob& job, const TileTuning& tuning) {
  if (std::int64_t{job.rows} * std::max(job.length, job.padded) > tuning.tile_cells) return {};
  if (is_power_of_two(job)) return power_of_two_shape(job, tuning);
  ShapeSearch search(job, tuning);
  if (can_merge_rows(job)) search.try_radices(true);
  if (!can_merge_rows(job) || !job.packed_real) search.try_radices(false);
  return search.best();
}

double fewest_instructions(int smooth_length, const TileTuning& tuning) {
  return smooth_length *
         instructions_of_all(cheapest_products(smooth_length, 1, largest_plain_radix, tuning).front(),
                             tuning);
}

bool fits_staged(const LineJob& job, const TileShape& shape, const TileTuning& tuning) {
  return is_power_of_two(job) && shape.threads == tuning.max_lines;
}

TileLayout lay_out_tile(const LineJob& job, const TileShape& shape, const TileTuning& tuning) {
  return padded_lines(job, shape, row_cells(job, shape), tuning);
}

}  // namespace kopix::detail
