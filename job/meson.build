# None of these includes Kokkos. They take no time to run, but much to optimise.
job_planning = static_library(
  'kopix-job-planning',
  'exposures.cpp',
  'job.cpp',
  'memory.cpp',
  'passes.cpp',
  'ranks/ranks.cpp',
  'sink.cpp',
  'stack/bands.cpp',
  'step_input.cpp',
  'steps/registry.cpp',
  mpi.found() ? ['ranks/messenger_mpi.cpp'] : [],
  cpp_args: mpi.found() ? ['-DKOPIX_WITH_MPI'] : [],
  include_directories: [kopix_includes, '..'],
  dependencies: [mpi, runtime_deps],
  override_options: ['optimization=1'],
)

job_sources = files(
  'calibration.cpp',
  'operations.cpp',
  'pipeline.cpp',
  'stack/combining.cpp',
  'stack/stacks.cpp',
  'steps/convert.cpp',
  'steps/correct.cpp',
  'steps/filter.cpp',
  'steps/fourier.cpp',
  'steps/geometry.cpp',
  'steps/resample.cpp',
)
job_dep = declare_dependency(
  link_with: static_library(
    'kopix-job',
    use_cuda ? as_cuda.process(job_sources) : job_sources,
    dependencies: [kopix_dep, io_dep],
    kwargs: quick_kokkos_target,
  ),
  link_whole: job_planning,
  dependencies: [kopix_dep, io_dep],
)
