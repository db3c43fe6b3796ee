if not get_option('examples').allowed()
  subdir_done()
endif

main_job = executable(
  'main_job',
  use_cuda ? as_cuda.process('main_job.cpp') : 'main_job.cpp',
  dependencies: kopix_dep,
  kwargs: kokkos_target,
)
test('main job', main_job, suite: 'examples', env: test_environment)

if have_tool and libtiff.found()
  executable(
    'kopix-demo',
    use_cuda ? as_cuda.process('demo.cpp') : 'demo.cpp',
    'synthetic_detector.cpp',
    dependencies: [kopix_dep, io_dep],
    kwargs: kokkos_target,
  )
endif
