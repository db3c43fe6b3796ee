// Each series sets kopix beside the kernel that a careful Kokkos user would write.

#include <string>
#include <utility>

#include "placed.hpp"

namespace bench {
namespace careful {

template <class From, class To>
struct Scale {
  const From* source;
  To* destination;
  kopix::Strides from;
  kopix::Strides to;
  int channels;
  float scale;

  /// A thread takes one pixel, with all its channels.
  KOKKOS_FUNCTION void operator()(int row, int col) const {
    for (int channel = 0; channel < channels; ++channel) {
      const From value = source[row * from.row + col * from.col + channel * from.channel];
      To& result = destination[row * to.row + col * to.col + channel * to.channel];
      if constexpr (std::is_integral_v<To>) {
        result = value;
      } else {
        result = static_cast<To>(value) * scale;
      }
    }
  }
};

/// Neighbouring threads take neighbouring columns, in tiles of 2 x 128, whatever the layout.
template <class From, class To>
Job beside_plain(Job job) {
  const auto strides_of = [](const Region& image) {
    return kopix::Strides{image.strides[0], image.strides[1], image.strides[2], image.strides[3]};
  };
  const kopix::Shape shape = job.destination.shape();
  const Scale<From, To> kernel{reinterpret_cast<const From*>(job.sources[0].data),
                               reinterpret_cast<To*>(job.destination.data),
                               strides_of(job.sources[0]),
                               strides_of(job.destination),
                               static_cast<int>(shape.channels),
                               static_cast<float>(job.convert.scale)};
  using Rows = Kokkos::Rank<2, Kokkos::Iterate::Right, Kokkos::Iterate::Right>;
  const Kokkos::MDRangePolicy<Rows, Kokkos::IndexType<int>> policy({0, 0}, {shape.rows, shape.cols},
                                                                   {2, 128});
  job.peer = {"plain kernel", [=] { Kokkos::parallel_for("plain", policy, kernel); }};
  return job;
}

}  // namespace careful

namespace {

using kopix::Channels;
using kopix::Shape;
using std::uint8_t;

template <class From>
Job scale_job(const Placed<From>& source, const Placed<float>& destination) {
  return careful::beside_plain<From, float>(
      convert_job(source, destination, kopix::ConvertOptions{.scale = 0.5}));
}

template <class T>
Job plain_copy_job(const Placed<T>& source, const Placed<T>& destination) {
  return careful::beside_plain<T, T>(copy_job(source, destination));
}

class Series {
 public:
  void add(const std::string& series, const std::string& value, std::function<Job()> make) {
    m_cases.push_back({"layout/" + series + "/" + value, std::move(make)});
  }
  [[nodiscard]] std::vector<Case> cases() const { return m_cases; }

 private:
  std::vector<Case> m_cases;
};

void add_offsets(Series& series, std::int64_t side) {
  const Shape shape{1, side, side};
  for (int offset = 0; offset < 16; ++offset) {
    series.add("offset/" + std::to_string(side), std::to_string(offset), [=] {
      return scale_job(placed<uint8_t>(shape, side + 128, offset), placed<float>(shape, side + 128, offset));
    });
  }
}

void add_pitches(Series& series) {
  constexpr std::int64_t pixels = std::int64_t{1} << 26;
  for (const std::int64_t cols : {30, 100, 1001, 8191}) {
    const Shape shape{1, pixels / cols, cols};
    series.add("pitch/dense", std::to_string(cols),
               [=] { return scale_job(placed<uint8_t>(shape, cols), placed<float>(shape, cols)); });
    series.add("pitch/pitched", std::to_string(cols),
               [=] { return scale_job(whole<uint8_t>(shape), whole<float>(shape)); });
  }
}

void add_channels(Series& series) {
  const Shape shape{1, 4096, 4096, 3};
  const auto name_of = [](Channels channels) -> std::string {
    return channels == Channels::planar ? "planar" : "interleaved";
  };
  for (const Channels from : {Channels::interleaved, Channels::planar}) {
    for (const Channels to : {Channels::interleaved, Channels::planar}) {
      const std::string value = name_of(from) + "_to_" + name_of(to);
      series.add("channels/u8", value,
                 [=] { return plain_copy_job(whole<uint8_t>(shape, from), whole<uint8_t>(shape, to)); });
      series.add("channels/f32", value,
                 [=] { return plain_copy_job(whole<float>(shape, from), whole<float>(shape, to)); });
    }
  }
}

void add_axes(Series& series) {
  const auto image = [](bool left) {
    const Placed<float> right = whole<float>({1, 8192, 8192});
    return left ? right.transposed() : right;
  };
  const auto name_of = [](bool left) -> std::string { return left ? "Left" : "Right"; };
  for (const bool from : {false, true}) {
    for (const bool to : {false, true}) {
      series.add("axis/f32", name_of(from) + "_to_" + name_of(to),
                 [=] { return scale_job(image(from), image(to)); });
    }
  }
}

void add_transfers(Series& series) {
  constexpr std::int64_t pixels = std::int64_t{1} << 24;
  for (const std::int64_t cols : {3, 7, 15, 30, 62, 126, 254, 510, 1022, 4094}) {
    const Shape shape{1, pixels / cols, cols};
    const std::string row_bytes = std::to_string(4 * cols);
    const auto beside_runtime = [](Job job) {
      job.peer = {"cudaMemcpy2D", pitched_copy(job.sources[0], job.destination)};
      return job;
    };
    series.add("transfer/upload", row_bytes,
               [=] { return beside_runtime(upload_job(shape, cols + 2 - cols % 2)); });
    series.add("transfer/device", row_bytes,
               [=] { return beside_runtime(copy_job(placed<float>(shape, cols), whole<float>(shape))); });
  }
}

}  // namespace

std::vector<Case> layout_cases() {
  Series series;
  add_offsets(series, 128);
  add_offsets(series, 8192);
  add_pitches(series);
  add_channels(series);
  add_axes(series);
  if (on_gpu()) add_transfers(series);
  return series.cases();
}

}  // namespace bench
