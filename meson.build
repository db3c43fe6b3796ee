project(
  'kopix',
  'cpp',
  version: '0.1.0',
  license: 'Apache-2.0',
  meson_version: '>=1.3',
  default_options: [
    'cpp_std=c++20',
    'buildtype=release',
    'b_ndebug=if-release',
    'warning_level=2',
    'pkgconfig.relocatable=true',
  ],
)

cpp = meson.get_compiler('cpp')

have_python = get_option('python')

subdir('platform')

# Each test has a team of threads, and spinning teams would starve one another.
test_environment = {'OMP_PROC_BIND': 'false', 'OMP_WAIT_POLICY': 'passive'}

if meson.is_subproject() and get_option('optimization') in ['0', 'g']
  warning('kopix inherits a build type without optimisation, so its host code will be slow')
endif

# A parent project gets the library alone, unless it asks for more.
extras = {}
foreach name : ['tool', 'tests', 'examples', 'benchmarks', 'npp', 'fftw', 'mpi']
  extras += {name: get_option(name).disable_auto_if(meson.is_subproject())}
endforeach

# NPP is a peer of the benchmarks, and one example hands it a buffer.
npp_option = extras['npp'].require(use_cuda, error_message: 'NPP needs a Kokkos with CUDA')
npp_root = get_option('npp_root')
npp_parts = ['nppc', 'nppial', 'nppidei', 'nppif', 'nppig', 'nppim']
npp = []
if npp_root == ''
  npp += dependency('cuda', modules: npp_parts, required: npp_option)
else
  foreach part : npp_parts
    npp += cpp.find_library(part, dirs: npp_root / 'lib', required: npp_option)
  endforeach
  npp += declare_dependency(include_directories: include_directories(npp_root / 'include', is_system: true))
endif
have_npp = npp[0].found()

# For the tool and one example. Only the C interface is used; Open MPI's C++ one is long deprecated.
mpi = dependency('mpi', language: 'cpp', required: extras['mpi'], include_type: 'system')
if mpi.found()
  mpi = declare_dependency(dependencies: mpi, compile_args: ['-DOMPI_SKIP_MPICXX', '-DMPICH_SKIP_MPICXX'])
endif

subdir('lib')
subdir('packaging')

tool = extras['tool']
cli11 = dependency('CLI11', required: tool, include_type: 'system')
json = dependency('nlohmann_json', required: tool, include_type: 'system')
have_tool = cli11.found() and json.found()
if have_tool or have_python
  subdir('common')
  subdir('job')
endif
if have_tool
  subdir('io')
  subdir('cli')
endif
if have_python
  subdir('python')
endif

subdir('examples')
subdir('tests')
subdir('bench')

summary({'Kokkos': kokkos.version(), 'Back ends': kokkos_devices}, list_sep: ', ', section: 'Library')
