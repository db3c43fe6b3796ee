if not extras['examples'].allowed()
  subdir_done()
endif

examples = {'main_job': [], 'heat_solver': [], 'own_functor': [], 'fused_steps': [], 'fourier': [], 'master_frame': [], 'long_stack': []}
if have_npp
  examples += {'pitched_buffer': npp}
endif
foreach name, needs : examples
  example = executable(
    name,
    use_cuda ? as_cuda.process(name + '.cpp') : name + '.cpp',
    dependencies: [kopix_dep, needs],
    kwargs: quick_kokkos_target,
  )
  test(name, example, suite: 'examples', env: test_environment)
endforeach

if mpi.found()
  halo_exchange = executable(
    'halo_exchange',
    use_cuda ? as_cuda.process('halo_exchange.cpp') : 'halo_exchange.cpp',
    dependencies: [kopix_dep, mpi],
    kwargs: quick_kokkos_target,
  )
endif

if have_tool and 'tiff' in formats
  demo = executable(
    'kopix-demo',
    use_cuda ? as_cuda.process('demo.cpp') : 'demo.cpp',
    'synthetic_detector.cpp',
    dependencies: [kopix_dep, io_dep],
    kwargs: kokkos_target,
  )
  test('demo', demo, args: meson.current_build_dir(), suite: 'examples', env: test_environment, timeout: 600)
endif
