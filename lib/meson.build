version_parts = kokkos.version().split('.')
config = configuration_data(
  {
    'version': meson.project_version(),
    'kokkos_version': version_parts[0].to_int() * 10000 + version_parts[1].to_int() * 100 + version_parts[2].to_int(),
    'gpu_back_end': gpu['back_end'],
    'warp_lanes': gpu['warp_lanes'],
    'multiprocessor_kib': gpu['multiprocessor_kib'],
  },
)
config.set10('host_kernels', gpu['back_end'] == '' or get_option('host_kernels'))
config.set10('gpu_overrides', get_option('gpu_overrides'))
foreach device : known_devices
  config.set10(device.to_lower(), device in kokkos_devices)
endforeach
subdir('include/kopix/detail')

# Add this to the keywords of a target with five or more such files. Meson precompiles the header anew for each target,
# which takes about as long as reading it four times.
kokkos_pch = gpu['back_end'] != '' ? {} : {'cpp_pch': meson.current_source_dir() / 'pch/kokkos_pch.hpp'}

kopix_includes = include_directories('include')
# Headers that are not installed. Only the library and its tests see them.
private_includes = include_directories('src')
plain_sources = files(
  'src/plan/chain_spec.cpp',
  'src/plan/checks.cpp',
  'src/ops/tomography/tomography_options.cpp',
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
  'src/ops/resample/warp_options.cpp',
  'src/ops/kernel/weights.cpp',
  'src/ops/morphology/box_passes.cpp',
  'src/ops/filter/filter_stages.cpp',
  'src/engine/extremes/box_tile_plan.cpp',
  'src/engine/packs/pack_plan.cpp',
  'src/engine/weights/square_plan.cpp',
  'src/engine/weights/weighted_spec.cpp',
  'src/engine/volume/volume_plan.cpp',
  'src/plan/patch.cpp',
  'src/plan/window_spec.cpp',
  'src/plan/workspace_image.cpp',
)
kernel_sources = files(
  'src/ops/filter/filter.cpp',
  'src/ops/filter/packed_filter.cpp',
  'src/ops/filter/pipeline.cpp',
  'src/ops/pointwise/chain.cpp',
  'src/ops/filter/derivatives.cpp',
  'src/ops/filter/volume_filter.cpp',
  'src/ops/kernel/correlate.cpp',
  'src/ops/morphology/box_extremes.cpp',
  'src/ops/morphology/footprint_extremes.cpp',
  'src/ops/rank/median_cube.cpp',
  'src/ops/resample/warp.cpp',
  'src/ops/pointwise/convert_pairs.cpp',
  'src/ops/pointwise/arithmetic.cpp',
  'src/ops/pointwise/convert.cpp',
  'src/ops/pointwise/copy.cpp',
  'src/ops/pointwise/correct.cpp',
  'src/ops/pointwise/calibration.cpp',
  'src/ops/fourier/spectrum.cpp',
  'src/ops/fourier/bandpass.cpp',
  'src/ops/kernel/kernel_plan.cpp',
  'src/ops/morphology/long_extremes.cpp',
  'src/ops/morphology/morphology.cpp',
  'src/ops/pointwise/levels.cpp',
  'src/ops/pointwise/product.cpp',
  'src/ops/resample/rotate.cpp',
  'src/ops/filter/filter_plan.cpp',
  'src/transfer/transfer.cpp',
  'src/transfer/stream.cpp',
  'src/ops/statistics/combine.cpp',
  'src/ops/rank/median.cpp',
  'src/ops/rank/median_lines.cpp',
  'src/ops/rank/median_networks.cpp',
  'src/ops/rank/median_packs.cpp',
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
  'src/ops/registration/rotation.cpp',
  'src/ops/rank/rank_filter.cpp',
  'src/ops/pointwise/stretch.cpp',
  'src/ops/fourier/finite_frames.cpp',
  'src/ops/tomography/destripe.cpp',
  'src/ops/tomography/paganin.cpp',
  'src/ops/astronomy/overscan.cpp',
  'src/ops/astronomy/normalise.cpp',
)
library_target = {'include_directories': [kopix_includes, private_includes], 'dependencies': [kokkos, runtime_deps], 'pic': true}
large_sources = files('src/ops/fourier/fft.cpp')
# Only HIP's compiler takes this one for too large to inline.
if use_hip
  large_sources += files('src/ops/filter/chained_filter.cpp')
else
  kernel_sources += files('src/ops/filter/chained_filter.cpp')
endif
large_kernels = static_library(
  'kopix-large-kernels',
  use_cuda ? as_cuda.process(large_sources) : large_sources,
  kwargs: library_target + kokkos_target + large_kernels_target,
)
kopix_library = static_library(
  'kopix',
  use_cuda ? as_cuda.process(kernel_sources) : kernel_sources,
  plain_sources,
  link_whole: large_kernels,
  install: true,
  kwargs: library_target + kokkos_target + kokkos_pch,
)

kopix_dep = declare_dependency(
  include_directories: kopix_includes,
  link_with: kopix_library,
  compile_args: gpu['back_end'] == '' ? kokkos_compile_args : [],
  link_args: kokkos_link_args,
  dependencies: [kokkos, runtime_deps],
  variables: consumer_variables,
)
meson.override_dependency('kopix', kopix_dep)
