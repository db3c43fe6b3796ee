# None of these includes Kokkos. They take no time to run, but much to optimise.
job_planning_sources = files(
  'calibration/exposures.cpp',
  'calibration/weights_file.cpp',
  'job.cpp',
  'legs/interim_stack.cpp',
  'legs/legs.cpp',
  'legs/relay.cpp',
  'legs/swapping_sink.cpp',
  'memory/budget.cpp',
  'memory/control_groups.cpp',
  'passes.cpp',
  'ranks/ranks.cpp',
  'row_reading.cpp',
  'row_window.cpp',
  'run.cpp',
  'step_input.cpp',
  'steps/registry.cpp',
  'traversal/band_reader.cpp',
  'traversal/copy_frames.cpp',
  'traversal/cut.cpp',
  'traversal/halos.cpp',
  'traversal/read_ahead.cpp',
  'traversal/row_exchange.cpp',
)
job_sources = files(
  'calibration/held_rows.cpp',
  'calibration/loading.cpp',
  'calibration/operand.cpp',
  'operations.cpp',
  'resident_run.cpp',
  'steps/align.cpp',
  'steps/combine.cpp',
  'steps/convert.cpp',
  'steps/correct.cpp',
  'steps/filter.cpp',
  'steps/fourier.cpp',
  'steps/geometry.cpp',
  'steps/kernel.cpp',
  'steps/morphology.cpp',
  'steps/overscan.cpp',
  'steps/pointwise.cpp',
  'steps/resample.cpp',
  'steps/stats.cpp',
  'steps/tomography.cpp',
  'steps/warp.cpp',
  'traversal/by_bands.cpp',
  'traversal/by_blocks.cpp',
  'traversal/pass_chain.cpp',
)

# The Python module of a GPU build has a second copy, for arrays on the host. It needs a namespace of its own.
job_spaces = {'job': []}
if have_python and gpu['back_end'] != ''
  job_spaces += {'job-on-host': ['-DKOPIX_JOB_ON_HOST', '-Djob=job_on_host']}
endif
job_deps = {}
foreach name, arguments : job_spaces
  space = declare_dependency(compile_args: arguments)
  planning = static_library(
    'kopix-@0@-planning'.format(name),
    job_planning_sources,
    dependencies: [common_dep, runtime_deps, space],
    override_options: quick_options,
  )
  steps = static_library(
    'kopix-' + name,
    use_cuda ? as_cuda.process(job_sources) : job_sources,
    link_whole: planning,
    dependencies: [kopix_dep, common_dep, space],
    kwargs: quick_kokkos_target + kokkos_pch,
  )
  job_deps += {name: declare_dependency(link_with: steps, dependencies: [kopix_dep, common_dep, space])}
endforeach
job_dep = job_deps['job']
