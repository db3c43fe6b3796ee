#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string_view>
#include <variant>

#include <kopix/element_type.hpp>
#include <kopix/options/convert.hpp>
#include <kopix/options/fft.hpp>
#include <kopix/options/filter.hpp>
#include <kopix/options/median.hpp>
#include <kopix/options/rearrange.hpp>
#include <kopix/options/resample.hpp>

#include "io/parse.hpp"

namespace kopix::cli {

struct CropStep {
  Range frames;
  Range rows;
  Range cols;
};

struct CorrectStep {
  std::optional<std::filesystem::path> bias;
  std::optional<std::filesystem::path> dark;
  std::optional<double> dark_scale;
  std::optional<std::filesystem::path> flat;
  std::optional<std::filesystem::path> master_flat;
  CorrectOptions options;
};

/// What correct --bad-pixels adds.
struct RepairStep {
  std::filesystem::path mask;
  RepairOptions options;
};

/// Also what gaussian and box come to.
struct FilterStep {
  FilterOptions options;
};

struct ConvertStep {
  ElementType type = ElementType::f32;
  ConvertOptions options;
};

/// convert --auto.
struct StretchStep {
  ElementType type = ElementType::u8;
  std::array<double, 2> percents{0.5, 99.5};
  bool per_frame = false;
};

/// With a threshold, despeckle.
struct MedianStep {
  MedianOptions options;
  std::optional<double> threshold;
};

struct BinStep {
  BinOptions options;
};

struct ResizeStep {
  std::int64_t rows = 0;
  std::int64_t cols = 0;
  ResizeOptions options;
};

/// What transpose, flip and rotate come to: a transposition, then flips.
struct TurnStep {
  bool transposed = false;
  FlipOptions flips;
};

/// Both fft and ifft.
struct FftStep {
  bool inverse = false;
  bool real_part = false;
  FftOptions options;
};

struct SpectrumStep {
  PowerOptions options{.centred = true};
};

struct BandpassStep {
  BandpassOptions options;
};

using Action = std::variant<CropStep, TurnStep, CorrectStep, FilterStep, ConvertStep, FftStep, SpectrumStep,
                            BandpassStep, RepairStep, StretchStep, MedianStep, BinStep, ResizeStep>;

template <class... Kinds>
bool is_one_of(const Action& action) {
  return (std::holds_alternative<Kinds>(action) || ...);
}

/// A step as the command line gave it.
struct Step {
  std::string_view name;
  Action action;
};

}  // namespace kopix::cli
