#include "device.hpp"

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <stdexcept>
#include <vector>

#include <kopix/detail/backend/runtime.hpp>

namespace bench {
namespace {

using Exec = Kokkos::DefaultExecutionSpace;
using Unmanaged = Kokkos::MemoryTraits<Kokkos::Unmanaged>;

#ifdef KOPIX_GPU
using kopix::detail::enqueue_copy;
using kopix::detail::stream_of;

void require(const char* failure) {
  if (failure != nullptr) throw std::runtime_error(failure);
}

void require(kopix::detail::GpuStatus status) {
  require(kopix::detail::failure_of(status));
}

class Event {
 public:
  Event() { require(KOPIX_GPU(EventCreate)(&m_event)); }
  Event(const Event&) = delete;
  Event& operator=(const Event&) = delete;
  ~Event() { static_cast<void>(KOPIX_GPU(EventDestroy)(m_event)); }

  void record() { require(KOPIX_GPU(EventRecord)(m_event, stream_of(Exec()))); }
  [[nodiscard]] double seconds_since(const Event& earlier) const {
    float milliseconds = 0;
    require(KOPIX_GPU(EventSynchronize)(m_event));
    require(KOPIX_GPU(EventElapsedTime)(&milliseconds, earlier.m_event, m_event));
    return milliseconds / 1000.0;
  }

 private:
  KOPIX_GPU(Event_t) m_event = nullptr;
};

void plain_copy(std::byte* to, const std::byte* from, std::size_t bytes, const Exec& exec = Exec()) {
  require(enqueue_copy(exec, to, bytes, from, bytes, bytes, 1));
}
#else
class Event {
 public:
  void record() {
    Exec().fence();
    m_timer.reset();
  }
  [[nodiscard]] double seconds_since(const Event& earlier) const {
    return earlier.m_timer.seconds() - m_timer.seconds();
  }

 private:
  Kokkos::Timer m_timer;
};

void plain_copy(std::byte* to, const std::byte* from, std::size_t bytes) {
  const auto shares = static_cast<std::size_t>(Exec().concurrency());
  Kokkos::parallel_for("copy", shares, [=](std::size_t share) {
    const std::size_t first = bytes * share / shares;
    std::memcpy(to + first, from + first, bytes * (share + 1) / shares - first);
  });
}
#endif

using HostBlock = Kokkos::View<std::byte*, Kokkos::SharedHostPinnedSpace>;

/// Fresh host memory takes many times as long to map as to fill from the device, so blocks are used again.
std::vector<std::shared_ptr<HostBlock>>& host_blocks() {
  static std::vector<std::shared_ptr<HostBlock>> blocks;
  return blocks;
}

std::shared_ptr<HostBlock> free_host_block(std::size_t bytes) {
  const std::size_t size = std::bit_ceil(bytes);
  for (const auto& block : host_blocks()) {
    if (block.use_count() == 1 && block->size() >= size && block->size() <= 4 * size) return block;
  }
  return host_blocks().emplace_back(
      std::make_shared<HostBlock>(Kokkos::view_alloc(Kokkos::WithoutInitializing, "host copy"), size));
}

}  // namespace

template <class T>
struct RandomFill {
  T* data;
  std::uint64_t seed;
  double low;
  double high;
  Values values;

  KOKKOS_FUNCTION void operator()(std::size_t index) const {
    std::uint64_t bits = seed + index;
    for (int round = 0; round < 3; ++round) bits = (bits ^ (bits >> 31U)) * 0x9E37'79B9'7F4A'7C15U;
    if constexpr (std::is_integral_v<T>) {
      if (values == Values::full_range || values == Values::with_nan) {
        data[index] = static_cast<T>(bits >> 32U);
        return;
      }
    }
    double share = 0x1p-53 * static_cast<double>(bits >> 11U);
    if (values == Values::heavy_tailed)
      share = Kokkos::clamp(0.5 + 0.02 * Kokkos::tan(Kokkos::numbers::pi * (share - 0.5)), 0.0, 1.0);
    data[index] = static_cast<T>(low + (high - low) * share);
    if constexpr (std::is_floating_point_v<T>) {
      if (values == Values::with_nan && (bits >> 16U) % 100 == 0)
        data[index] = static_cast<T>(kopix::detail::not_a_number);
    }
  }
};

int with_kokkos(int& argc, char** argv, const std::function<int()>& body) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  Kokkos::push_finalize_hook([] { host_blocks().clear(); });
  return body();
}

bool on_gpu() {
  return !Kokkos::SpaceAccessibility<Exec, Kokkos::HostSpace>::accessible;
}

int host_threads() {
  return Kokkos::DefaultHostExecutionSpace().concurrency();
}

std::string device_name() {
#ifdef KOPIX_GPU
  return kopix::detail::properties_of(Exec()).name;
#else
  return std::string(Exec::name()) + " on " + std::to_string(host_threads()) + " threads";
#endif
}

std::string kokkos_version() {
  return std::to_string(KOKKOS_VERSION_MAJOR) + '.' + std::to_string(KOKKOS_VERSION_MINOR) + '.' +
         std::to_string(KOKKOS_VERSION_PATCH);
}

int cuda_version() {
#ifdef KOKKOS_ENABLE_CUDA
  return CUDART_VERSION;
#else
  return 0;
#endif
}

double seconds_per_call(const Call& call, int calls) {
  Event start;
  Event stop;
  start.record();
  for (int i = 0; i < calls; ++i) call();
  stop.record();
  return stop.seconds_since(start) / calls;
}

double copy_rate() {
  constexpr std::size_t bytes = std::size_t{256} << 20U;
  const Kokkos::View<std::byte*> from("from", bytes);
  const Kokkos::View<std::byte*> to("to", bytes);
  randomise({from.data(), ElementType::u32, {1, 1, bytes / 4, 1}, {0, 0, 1, 0}});
  std::array<double, 5> seconds{};
  for (double& time : seconds)
    time = seconds_per_call([&] { plain_copy(to.data(), from.data(), bytes); }, on_gpu() ? 20 : 1);
  std::ranges::sort(seconds);
  return 2.0 * bytes / seconds[seconds.size() / 2];
}

Region randomise(const Region& image, double low, double high, Values values) {
  // No two fills are alike, so a result left in reused memory is never the right one.
  static std::uint64_t fills = 0;
  const std::uint64_t seed = ++fills << 40U;
  const std::span<std::byte> bytes = bytes_spanned(image);
  kopix::with_type(image.type, [&](auto zero) {
    using T = decltype(zero);
    Kokkos::parallel_for("randomise", bytes.size() / sizeof(T),
                         RandomFill<T>{reinterpret_cast<T*>(bytes.data()), seed, low, high, values});
  });
  return image;
}

HostCopy host_copy(const Region& image) {
  const std::span<std::byte> bytes = bytes_spanned(image);
  const std::shared_ptr<HostBlock> block = free_host_block(bytes.size());
  HostCopy copy{block, image};
  copy.region.data = block->data() + (image.data - bytes.data());
  Kokkos::deep_copy(Kokkos::View<std::byte*, Kokkos::HostSpace, Unmanaged>(block->data(), bytes.size()),
                    Kokkos::View<std::byte*, Exec::memory_space, Unmanaged>(bytes.data(), bytes.size()));
  return copy;
}

Call flat_copy(const Region& source, const Region& destination) {
  const auto bytes = static_cast<std::size_t>(source.shape().elements() * size_of(source.type));
  return [=] { plain_copy(destination.data, source.data, bytes); };
}

Call flat_copies_at_once(const std::array<Region, 2>& sources, const std::array<Region, 2>& destinations) {
  const Call first = flat_copy(sources[0], destinations[0]);
#ifdef KOPIX_GPU
  return [=, beside = Kokkos::Experimental::partition_space(Exec(), std::vector{1}).front()] {
    first();
    plain_copy(destinations[1].data, sources[1].data,
               sources[1].shape().elements() * size_of(sources[1].type), beside);
    // The clock runs on the first copy's stream.
    beside.fence();
  };
#else
  return [first, second = flat_copy(sources[1], destinations[1])] {
    first();
    second();
  };
#endif
}

Call pitched_copy([[maybe_unused]] const Region& source, [[maybe_unused]] const Region& destination) {
#ifdef KOPIX_GPU
  return [=, size = size_of(source.type)] {
    require(enqueue_copy(Exec(), destination.data, destination.strides[1] * size, source.data,
                         source.strides[1] * size, source.extents[2] * size, source.extents[1]));
  };
#else
  return {};
#endif
}

}  // namespace bench
