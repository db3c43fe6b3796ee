project(
  'kopix',
  'cpp',
  version: '0.1.0',
  license: 'Apache-2.0',
  meson_version: '>=1.3',
  default_options: ['cpp_std=c++20', 'buildtype=release', 'b_ndebug=if-release', 'warning_level=2'],
)

cpp = meson.get_compiler('cpp')

kokkos = dependency('Kokkos', method: 'cmake', modules: ['Kokkos::kokkos'], version: '>=4.7.01', include_type: 'system')
kokkos_devices = kokkos.get_variable(cmake: 'Kokkos_DEVICES').split(';')
foreach device : kokkos_devices
  if device not in ['CUDA', 'OPENMP', 'THREADS', 'SERIAL']
    error('kopix does not support the @0@ back end of Kokkos'.format(device))
  endif
endforeach
use_cuda = 'CUDA' in kokkos_devices
if use_cuda
  add_languages('cuda', native: false)
endif

# Each test has a team of threads, and spinning teams would starve one another.
test_environment = {'OMP_PROC_BIND': 'false', 'OMP_WAIT_POLICY': 'passive'}

subdir('lib')
subdir('cli')
subdir('examples')
subdir('tests')
subdir('bench')

summary({'Kokkos': kokkos.version(), 'Back ends': kokkos_devices}, list_sep: ', ', section: 'Library')
