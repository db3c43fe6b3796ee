#pragma once

#include <kopix/options/morphology.hpp>
#include <kopix/options/stencil.hpp>
#include <kopix/options/warp.hpp>
#include <kopix/options/weights.hpp>

#include "reference.hpp"

// Plain forms of 2D kernels, derivatives, morphology and warps, in long double.

namespace reference {

/// Exact for whole weights on integers. With `turned`, it convolves.
Expected correlate(const Region& source, ElementType to, const kopix::KernelOptions& options, bool turned,
                   const Position& at);
Expected gradient(const Region& source, ElementType to, const kopix::DerivativeOptions& options,
                  const Position& at);
Expected laplace(const Region& source, ElementType to, const kopix::DerivativeOptions& options,
                 const Position& at);

/// The erosion, or with `greatest` the dilation.
double extreme(const Region& source, const kopix::MorphologyOptions& options, bool greatest,
               const Position& at);

/// The source's value at a row and a column, in the frame and the channel of `at`.
Expected sample(const Region& source, ElementType to, const kopix::WarpOptions& options, long double row,
                long double col, const Position& at);
Expected warp(const Region& source, ElementType to, const kopix::AffineMap& map,
              const kopix::WarpOptions& options, const Position& at);

}  // namespace reference
