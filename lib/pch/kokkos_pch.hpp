// The headers that take longest to read. Targets of many files precompile them, and so does scripts/lint.
// Every source still includes what it uses, since a CUDA build goes without this file.

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <filesystem>
#include <functional>
#include <random>
#include <ranges>
#include <span>
#include <sstream>
