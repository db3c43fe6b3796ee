// Blurs an image whose rows are split among MPI ranks, and checks that against the undivided result.
//
//   mpirun -n 3 halo_exchange

#include <mpi.h>

#include <Kokkos_Core.hpp>
#include <cstdint>
#include <iostream>

#include <kopix/kopix.hpp>

namespace {

using Exec = Kokkos::DefaultExecutionSpace;
using Rows = kopix::ImageView<float>;
using Pinned = Kokkos::View<float**, Kokkos::LayoutRight, Kokkos::SharedHostPinnedSpace>;

constexpr std::int64_t rows = 1001;
constexpr std::int64_t cols = 777;
constexpr double sigma = 2;
/// The Gaussian's radius, int(4 * sigma + 0.5).
constexpr std::int64_t halo = 8;
constexpr int steps = 3;

void draw(const Exec& exec, const Rows& part, std::int64_t first_row) {
  const Pinned drawn("drawn", part.rows(), cols);
  for (std::int64_t row = 0; row < part.rows(); ++row) {
    for (std::int64_t col = 0; col < cols; ++col)
      drawn(row, col) = static_cast<float>(((first_row + row) * (first_row + row) + 31 * col) % 251);
  }
  kopix::upload(exec, drawn, part);
  exec.fence();
}

/// A rank's rows, with ghost rows towards each neighbour. The image's own edges have none, so the filter's
/// border applies there and nowhere else.
class Slab {
 public:
  Slab(int rank, int ranks)
      : m_up(rank > 0 ? rank - 1 : MPI_PROC_NULL),
        m_down(rank + 1 < ranks ? rank + 1 : MPI_PROC_NULL),
        m_first_row(rows * rank / ranks),
        m_rows(rows * (rank + 1) / ranks - m_first_row),
        m_above(m_up == MPI_PROC_NULL ? 0 : halo),
        m_pixels("slab", {.rows = m_above + m_rows + (m_down == MPI_PROC_NULL ? 0 : halo), .cols = cols}),
        m_blurred("blurred", {.rows = m_rows, .cols = cols}) {}

  [[nodiscard]] std::int64_t first_row() const { return m_first_row; }
  [[nodiscard]] Rows own() const { return m_pixels.roi(m_above, 0, m_rows, cols); }

  void blur(const Exec& exec) const {
    shift_rows(exec, m_up, m_above, m_down, m_above + m_rows);
    shift_rows(exec, m_down, m_above + m_rows - halo, m_up, 0);
    kopix::gaussian(exec, m_pixels, m_blurred, {.sigma = sigma, .origin = kopix::Origin{m_above, 0}});
    kopix::copy(exec, m_blurred, own());
  }

 private:
  /// Through pinned memory, which works with an MPI that knows nothing of GPUs.
  void shift_rows(const Exec& exec, int to, std::int64_t sent_row, int from, std::int64_t ghost_row) const {
    kopix::download(exec, m_pixels.roi(sent_row, 0, halo, cols), m_sent);
    // Also waits for the last upload, whose buffer MPI is about to fill.
    exec.fence();
    MPI_Sendrecv(m_sent.data(), halo * cols, MPI_FLOAT, to, 0, m_received.data(), halo * cols, MPI_FLOAT,
                 from, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (from != MPI_PROC_NULL) kopix::upload(exec, m_received, m_pixels.roi(ghost_row, 0, halo, cols));
  }

  int m_up;
  int m_down;
  std::int64_t m_first_row;
  std::int64_t m_rows;
  std::int64_t m_above;
  kopix::Image<float> m_pixels;
  kopix::Image<float> m_blurred;
  Pinned m_sent{"sent", halo, cols};
  Pinned m_received{"received", halo, cols};
};

/// How many of the slab's pixels differ from those of the whole image, blurred in one piece.
std::int64_t differences(const Exec& exec, const Slab& slab) {
  const kopix::Image<float> whole("whole", {.rows = rows, .cols = cols});
  const kopix::Image<float> blurred("blurred", whole.shape());
  draw(exec, whole, 0);
  for (int step = 0; step < steps; ++step) {
    kopix::gaussian(exec, whole, blurred, {.sigma = sigma});
    kopix::copy(exec, blurred, whole);
  }
  const Pinned expected("expected", slab.own().rows(), cols);
  const Pinned found("found", slab.own().rows(), cols);
  kopix::download(exec, whole.roi(slab.first_row(), 0, slab.own().rows(), cols), expected);
  kopix::download(exec, slab.own(), found);
  exec.fence();
  std::int64_t count = 0;
  for (std::size_t index = 0; index < found.size(); ++index)
    count += found.data()[index] == expected.data()[index] ? 0 : 1;
  return count;
}

bool equals_undivided(int rank, int ranks) {
  const Exec exec;
  const Slab slab(rank, ranks);
  draw(exec, slab.own(), slab.first_row());
  for (int step = 0; step < steps; ++step) slab.blur(exec);
  std::int64_t count = differences(exec, slab);
  MPI_Allreduce(MPI_IN_PLACE, &count, 1, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
  if (rank == 0) std::cout << ranks << " ranks: " << count << " pixels differ from the undivided result\n";
  return count == 0;
}

}  // namespace

int main(int argc, char** argv) {
  // Kokkos may run threads, though none of them calls MPI.
  int threading = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threading);
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  bool is_equal = false;
  if (rows / ranks >= halo) {
    // Kokkos gives each of a machine's ranks a GPU of its own, while they last.
    const Kokkos::ScopeGuard kokkos(argc, argv);
    is_equal = equals_undivided(rank, ranks);
  } else if (rank == 0) {
    std::cerr << "a rank needs as many rows as a halo, so this image serves up to " << rows / halo
              << " ranks\n";
  }
  MPI_Finalize();
  return is_equal ? 0 : 1;
}
