#pragma once

#include <filesystem>
#include <optional>
#include <variant>

#include <kopix/element_type.hpp>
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

/// A step as the command line gave it.
using Step = std::variant<CropStep, CorrectStep, FilterStep, ConvertStep>;

}  // namespace kopix::cli
