#include "cli/process/mpi.hpp"

#include <mpi.h>

#include <iostream>
#include <vector>

#include "cli/process/launcher.hpp"
#include "common/index_range.hpp"

namespace kopix::cli {
namespace {

/// MPI counts in an int.
template <class Bytes, class Move>
void in_pieces(Bytes bytes, const Move& move) {
  IndexRange{0, std::ssize(bytes)}.for_each_piece(1 << 30, [&](const IndexRange& piece) {
    move(bytes.data() + piece.first, static_cast<int>(piece.count));
  });
}

int size_of(MPI_Comm group) {
  int size = 0;
  MPI_Comm_size(group, &size);
  return size;
}

class MpiMessenger final : public job::Messenger {
 public:
  MpiMessenger() {
    // Other threads read, write and compute, but never call MPI.
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
    if (provided < MPI_THREAD_FUNNELED) {
      std::cerr << "kopix: this MPI was built without threads; use another, or run one process\n";
      MPI_Abort(MPI_COMM_WORLD, 1);
    }
  }
  ~MpiMessenger() override { MPI_Finalize(); }

  [[nodiscard]] int rank() const override {
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    return rank;
  }

  [[nodiscard]] int count() const override { return size_of(MPI_COMM_WORLD); }

  [[nodiscard]] int on_this_machine() const override {
    MPI_Comm machine = MPI_COMM_NULL;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
    const int size = size_of(machine);
    MPI_Comm_free(&machine);
    return size;
  }

  void take_least(std::span<std::int64_t> values) const override {
    MPI_Allreduce(MPI_IN_PLACE, values.data(), static_cast<int>(values.size()), MPI_INT64_T, MPI_MIN,
                  MPI_COMM_WORLD);
  }

  void take_sum(std::span<std::int64_t> values) const override {
    MPI_Allreduce(MPI_IN_PLACE, values.data(), static_cast<int>(values.size()), MPI_INT64_T, MPI_SUM,
                  MPI_COMM_WORLD);
  }

  void broadcast(std::span<std::byte> bytes) const override {
    in_pieces(bytes, [](std::byte* data, int count) { MPI_Bcast(data, count, MPI_BYTE, 0, MPI_COMM_WORLD); });
  }

  void send_to_first(std::span<const std::byte> bytes) const override {
    in_pieces(bytes, [](const std::byte* data, int count) {
      MPI_Send(data, count, MPI_BYTE, 0, 0, MPI_COMM_WORLD);
    });
  }

  void pass_on(int to, std::span<const std::byte> sent, int from,
               std::span<std::byte> received) const override {
    std::vector<MPI_Request> sends;
    in_pieces(sent, [&](const std::byte* data, int count) {
      MPI_Isend(data, count, MPI_BYTE, to, 0, MPI_COMM_WORLD, &sends.emplace_back());
    });
    receive_from(from, received);
    MPI_Waitall(static_cast<int>(sends.size()), sends.data(), MPI_STATUSES_IGNORE);
  }

  void receive_from(int rank, std::span<std::byte> bytes) const override {
    in_pieces(bytes, [rank](std::byte* data, int count) {
      MPI_Recv(data, count, MPI_BYTE, rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    });
  }
};

}  // namespace

std::unique_ptr<job::Messenger> start_mpi() {
  if (!can_join_tasks()) return nullptr;
  return std::make_unique<MpiMessenger>();
}

}  // namespace kopix::cli
