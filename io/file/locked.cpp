#include "io/file/locked.hpp"

namespace kopix::io {
namespace {

template <class Interface>
class Locked : public Interface {
 public:
  Locked(WithLibrary lock, const std::function<std::unique_ptr<Interface>()>& open) : locked(lock) {
    locked([&] { inner = open(); });
  }
  ~Locked() override {
    locked([&] { inner.reset(); });
  }

 protected:
  WithLibrary locked;
  std::unique_ptr<Interface> inner;
};

class LockedReader final : public Locked<Reader> {
 public:
  using Locked::Locked;

  [[nodiscard]] Contents contents() const override { return inner->contents(); }

  void read(std::int64_t first, std::span<std::byte> frames) override {
    locked([&] { inner->read(first, frames); });
  }

  void read_rows(std::int64_t frame, std::int64_t first_row, std::span<std::byte> rows) override {
    locked([&] { inner->read_rows(frame, first_row, rows); });
  }
};

class LockedWriter final : public Locked<Writer> {
 public:
  using Locked::Locked;

  void append(std::span<const std::byte> frames) override {
    locked([&] { inner->append(frames); });
  }

  void finish() override {
    locked([&] { inner->finish(); });
  }
};

}  // namespace

std::unique_ptr<Reader> read_locked(WithLibrary locked,
                                    const std::function<std::unique_ptr<Reader>()>& open) {
  return std::make_unique<LockedReader>(locked, open);
}

std::unique_ptr<Writer> write_locked(WithLibrary locked,
                                     const std::function<std::unique_ptr<Writer>()>& open) {
  return std::make_unique<LockedWriter>(locked, open);
}

}  // namespace kopix::io
