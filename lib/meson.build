version_parts = kokkos.version().split('.')
config = configuration_data(
  {
    'version': meson.project_version(),
    'kokkos_version': version_parts[0].to_int() * 10000 + version_parts[1].to_int() * 100 + version_parts[2].to_int(),
  },
)
config.set10('host_kernels', not use_cuda or get_option('host_kernels'))
foreach device : ['CUDA', 'OPENMP', 'THREADS', 'SERIAL']
  config.set10(device.to_lower(), device in kokkos_devices)
endforeach
subdir('include/kopix/detail')

# Kokkos's CMake flags do not reach Meson.
openmp_args = 'OPENMP' in kokkos_devices ? ['-fopenmp'] : []
kokkos_cuda_args = []
runtime_deps = [dependency('threads')]
if use_cuda
  kokkos_cuda_args = ['--extended-lambda', '-arch=sm_' + kokkos.get_variable('Kokkos_CUDA_ARCHITECTURES')]
endif

# Contraction is off so that every processor rounds alike; filters ask for fused multiply-adds by name.
host_args = openmp_args + ['-ffp-contract=off', '-fno-trapping-math', '-fopenmp-simd']
if get_option('cpu_arch') != ''
  host_args += '-march=' + get_option('cpu_arch')
endif
# With AVX-512, g++ 12.2 stores the 32-byte constant {a, a, a, 0} as {a, a, a, a}. Narrower moves avoid that,
# and vectors of the same width then never wait on a pair of half stores.
if cpp.get_id() == 'gcc' and cpp.version().startswith('12.') and host_machine.cpu_family() == 'x86_64'
  host_args += ['-mmove-max=128', '-mstore-max=128', '-mprefer-vector-width=128']
endif

# Pass these keywords to each target that includes Kokkos, and in a CUDA build its sources to as_cuda.
kokkos_target = {'cpp_args': host_args, 'override_options': ['cpp_std=c++20']}
if use_cuda
  cuda_args = kokkos_cuda_args + ['--fmad=false', '-I' + meson.global_build_root()]
  foreach argument : host_args
    cuda_args += '-Xcompiler=' + argument
  endforeach
  kokkos_target += {
    'cuda_args': cuda_args,
    'link_language': 'cpp',
    'override_options': ['cpp_std=c++20', 'cuda_std=c++20'],
  }
  as_cuda = generator(find_program('echo'), arguments: ['#include "@INPUT@"'], output: '@BASENAME@.cu', capture: true)
endif

# For code that only calls the library: it takes no time to run, but much to optimise.
quick_options = ['optimization=1']
quick_kokkos_target = kokkos_target + {'override_options': kokkos_target['override_options'] + quick_options}

# Add this to the keywords of a target with five or more such files. Meson precompiles the header anew for each target,
# which takes about as long as reading it four times.
kokkos_pch = use_cuda ? {} : {'cpp_pch': meson.current_source_dir() / 'pch/kokkos_pch.hpp'}

kopix_includes = include_directories('include')
# Headers that are not installed. Only the library and its tests see them.
private_includes = include_directories('src')
plain_sources = files(
  'src/plan/checks.cpp',
  'src/engine/fft/plan/fft_blueprint.cpp',
  'src/engine/fft/plan/fft_cost.cpp',
  'src/engine/fft/plan/fft_schedule.cpp',
  'src/engine/fft/plan/fft_shape.cpp',
  'src/engine/fft/plan/fft_sizes.cpp',
  'src/engine/fft/plan/fft_split.cpp',
  'src/engine/fft/plan/fft_tables.cpp',
  'src/engine/fft/plan/fft_tile.cpp',
  'src/plan/filter_spec.cpp',
  'src/plan/map_plan.cpp',
  'src/plan/overlap.cpp',
  'src/plan/planes.cpp',
  'src/plan/relayout_plan.cpp',
  'src/engine/stencil/long_plan.cpp',
  'src/engine/stencil/short_frames_plan.cpp',
  'src/plan/stencil_cost.cpp',
  'src/plan/stencil_plan.cpp',
  'src/engine/reduce/sweep_plan.cpp',
  'src/transfer/transfer_plan.cpp',
  'src/plan/walk.cpp',
  'src/ops/fourier/fft_options.cpp',
  'src/plan/region.cpp',
  'src/ops/filter/taps.cpp',
  'src/ops/rank/median_options.cpp',
  'src/engine/window/median_plan.cpp',
  'src/ops/resample/resample_options.cpp',
)
kernel_sources = files(
  'src/ops/filter/filter.cpp',
  'src/ops/filter/pipeline.cpp',
  'src/ops/pointwise/convert_pairs.cpp',
  'src/ops/pointwise/arithmetic.cpp',
  'src/ops/pointwise/convert.cpp',
  'src/ops/pointwise/copy.cpp',
  'src/ops/pointwise/correct.cpp',
  'src/ops/pointwise/calibration.cpp',
  'src/ops/fourier/spectrum.cpp',
  'src/ops/fourier/bandpass.cpp',
  'src/ops/fourier/convolve.cpp',
  'src/ops/filter/filter_plan.cpp',
  'src/transfer/transfer.cpp',
  'src/transfer/stream.cpp',
  'src/ops/statistics/combine.cpp',
  'src/ops/rank/median.cpp',
  'src/ops/rank/median_lines.cpp',
  'src/ops/rank/median_networks.cpp',
  'src/ops/rank/median_tiles.cpp',
  'src/ops/statistics/statistics.cpp',
  'src/ops/statistics/histogram.cpp',
  'src/ops/statistics/percentiles.cpp',
  'src/ops/rank/repair.cpp',
  'src/ops/resample/bin.cpp',
  'src/ops/resample/resize.cpp',
  'src/ops/resample/shift.cpp',
  'src/ops/registration/registration.cpp',
  'src/ops/registration/registration_features.cpp',
)
library_target = {'include_directories': [kopix_includes, private_includes], 'dependencies': [kokkos, runtime_deps], 'pic': true}
# Past its budget, nvcc leaves a kernel's body behind a call of Kokkos's, and its arguments in slow memory.
inline_large_kernels = ['-Xcicc', '--Xopt', '-Xcicc', '-inline-budget=200000']
fourier_kernels = static_library(
  'kopix-fourier',
  use_cuda ? as_cuda.process('src/ops/fourier/fft.cpp') : 'src/ops/fourier/fft.cpp',
  kwargs: library_target + kokkos_target + (use_cuda ? {'cuda_args': cuda_args + inline_large_kernels} : {}),
)
kopix_library = static_library(
  'kopix',
  use_cuda ? as_cuda.process(kernel_sources) : kernel_sources,
  plain_sources,
  link_whole: fourier_kernels,
  install: true,
  kwargs: library_target + kokkos_target + kokkos_pch,
)

# A dependency cannot hold flags for one language, so a parent project passes these to nvcc itself.
consumer_cuda_args = kokkos_cuda_args
foreach argument : openmp_args
  consumer_cuda_args += '-Xcompiler=' + argument
endforeach

kopix_dep = declare_dependency(
  include_directories: kopix_includes,
  link_with: kopix_library,
  compile_args: use_cuda ? [] : openmp_args,
  link_args: openmp_args,
  dependencies: [kokkos, runtime_deps],
  variables: use_cuda ? {'cuda_args': ' '.join(consumer_cuda_args)} : {},
)
meson.override_dependency('kopix', kopix_dep)
