#pragma once

// Every precompiled operation. The headers that compile a kernel for your functor are separate.

#include <kopix/adapters.hpp>
#include <kopix/arithmetic.hpp>
#include <kopix/astronomy.hpp>
#include <kopix/bandpass.hpp>
#include <kopix/calibration.hpp>
#include <kopix/chain.hpp>
#include <kopix/combine.hpp>
#include <kopix/convert.hpp>
#include <kopix/convolve.hpp>
#include <kopix/copy.hpp>
#include <kopix/correct.hpp>
#include <kopix/correlate.hpp>
#include <kopix/derivatives.hpp>
#include <kopix/fft.hpp>
#include <kopix/filter.hpp>
#include <kopix/filter_plan.hpp>
#include <kopix/gpu.hpp>
#include <kopix/histogram.hpp>
#include <kopix/image.hpp>
#include <kopix/levels.hpp>
#include <kopix/median.hpp>
#include <kopix/morphology.hpp>
#include <kopix/pipeline.hpp>
#include <kopix/rearrange.hpp>
#include <kopix/registration.hpp>
#include <kopix/resample.hpp>
#include <kopix/rotation.hpp>
#include <kopix/spectrum.hpp>
#include <kopix/statistics.hpp>
#include <kopix/stream.hpp>
#include <kopix/tomography.hpp>
#include <kopix/transfer.hpp>
#include <kopix/version.hpp>
#include <kopix/warp.hpp>
