#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace kopix::job {

/// What Ranks needs of MPI, which ends the whole job if one of these fails.
class Messenger {
 public:
  Messenger() = default;
  Messenger(const Messenger&) = delete;
  Messenger& operator=(const Messenger&) = delete;
  virtual ~Messenger() = default;

  [[nodiscard]] virtual int rank() const = 0;
  [[nodiscard]] virtual int count() const = 0;
  [[nodiscard]] virtual int on_this_machine() const = 0;

  /// These replace each value with its least, or its sum, over all ranks.
  virtual void take_least(std::span<std::int64_t> values) const = 0;
  virtual void take_sum(std::span<std::int64_t> values) const = 0;
  /// From the first rank.
  virtual void broadcast(std::span<std::byte> bytes) const = 0;
  virtual void send_to_first(std::span<const std::byte> bytes) const = 0;
  /// Sends to one rank while it receives from another.
  virtual void pass_on(int to, std::span<const std::byte> sent, int from,
                       std::span<std::byte> received) const = 0;
  virtual void receive_from(int rank, std::span<std::byte> bytes) const = 0;
};

}  // namespace kopix::job
