#pragma once

#include <filesystem>
#include <optional>
#include <string_view>
#include <variant>

#include <kopix/element_type.hpp>
#include <kopix/fft_options.hpp>
#include <kopix/options.hpp>

#include "parse.hpp"

namespace kopix::cli {

struct CropStep {
  Range rows;
  Range cols;
};

struct CorrectStep {
  std::filesystem::path dark;
  std::optional<std::filesystem::path> flat;
  CorrectOptions options;
};

/// Also what gaussian and box come to.
struct FilterStep {
  FilterOptions options;
};

struct ConvertStep {
  ElementType type = ElementType::f32;
  ConvertOptions options;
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
                            BandpassStep>;

/// A step as the command line gave it.
struct Step {
  std::string_view name;
  Action action;
};

}  // namespace kopix::cli
