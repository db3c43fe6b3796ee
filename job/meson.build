# None of these includes Kokkos. They take no time to run, but much to optimise.
job_planning = static_library(
  'kopix-job-planning',
  'calibration/exposures.cpp',
  'job.cpp',
  'memory.cpp',
  'passes.cpp',
  'ranks/ranks.cpp',
  'run.cpp',
  'step_input.cpp',
  'steps/registry.cpp',
  'traversal/band_reader.cpp',
  'traversal/copy_frames.cpp',
  'traversal/halos.cpp',
  dependencies: [common_dep, runtime_deps],
  override_options: quick_options,
)

job_sources = files(
  'calibration/loading.cpp',
  'operations.cpp',
  'steps/align.cpp',
  'steps/combine.cpp',
  'steps/convert.cpp',
  'steps/correct.cpp',
  'steps/filter.cpp',
  'steps/fourier.cpp',
  'steps/geometry.cpp',
  'steps/resample.cpp',
  'steps/stats.cpp',
  'traversal/by_bands.cpp',
  'traversal/by_blocks.cpp',
)
job_dep = declare_dependency(
  link_with: static_library(
    'kopix-job',
    use_cuda ? as_cuda.process(job_sources) : job_sources,
    link_whole: job_planning,
    dependencies: [kopix_dep, common_dep],
    kwargs: quick_kokkos_target + kokkos_pch,
  ),
  dependencies: [kopix_dep, common_dep],
)
