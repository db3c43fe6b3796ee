# Finds Kokkos, refuses what cannot work, and says how to compile and link for it. Kokkos's CMake flags do not reach
# Meson, so they are spelt out here.

how_to_find = {
  'method': 'cmake',
  'modules': ['Kokkos::kokkos'],
  'cmake_module_path': meson.current_source_dir(),
  'version': '>=4.7.01',
  'include_type': 'system',
}
kokkos = dependency('Kokkos', required: not have_python, kwargs: how_to_find)
# A user of pip should not have to know of Kokkos.
if not kokkos.found()
  built = run_command(meson.project_source_root() / 'scripts/setup/build_kokkos', meson.project_build_root() / 'kokkos', check: false)
  if built.returncode() != 0
    error('found no Kokkos 4.7.01 or later, and could not build one:\n' + built.stderr())
  endif
  message(built.stderr().strip())
  kokkos = dependency('Kokkos', cmake_args: ['-DKokkos_DIR=' + built.stdout().strip()], kwargs: how_to_find)
endif
kokkos_devices = kokkos.get_variable('Kokkos_DEVICES').split(';')
kokkos_options = kokkos.get_variable('Kokkos_OPTIONS', default_value: '').split(';')
known_devices = ['CUDA', 'HIP', 'OPENMP', 'THREADS', 'SERIAL']
foreach device : kokkos_devices
  if device not in known_devices
    error('kopix does not support the @0@ back end of Kokkos'.format(device))
  endif
endforeach
use_cuda = 'CUDA' in kokkos_devices
use_hip = 'HIP' in kokkos_devices

# An installed program looks here for a shared Kokkos, and for the CUDA runtime.
kokkos_rpath = kokkos.get_variable('Kokkos_SHARED_LIBRARY_PATH', default_value: '')

openmp_args = 'OPENMP' in kokkos_devices ? ['-fopenmp'] : []
runtime_deps = [dependency('threads')]

# Contraction is off so that every processor rounds alike; filters ask for fused multiply-adds by name.
host_args = openmp_args + ['-ffp-contract=off', '-fno-trapping-math']
# With this, Clang would put calls to OpenMP's runtime into HIP kernels.
if not use_hip
  host_args += '-fopenmp-simd'
endif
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
# Add these for very large kernels. A GPU's compiler would leave their bodies behind a call of Kokkos's, and their
# arguments in slow memory.
large_kernels_target = {}
# What an application needs too: to compile a file that includes Kokkos, and to link.
kokkos_compile_args = openmp_args
kokkos_link_args = openmp_args
# A dependency cannot hold flags for some files alone, so a parent project takes a GPU's from these.
consumer_variables = {'link_language': 'cpp'}

# A host's planners use the two numbers as well.
gpu = {'back_end': '', 'warp_lanes': 32, 'multiprocessor_kib': 64}
if use_cuda
  subdir('cuda')
elif use_hip
  subdir('hip')
endif
if get_option('gpu_tuning') == 'cdna'
  gpu += {'warp_lanes': 64, 'multiprocessor_kib': 64}
endif

# For code that only calls the library: it takes no time to run, but much to optimise.
quick_options = ['optimization=1']
quick_kokkos_target = kokkos_target + {'override_options': kokkos_target['override_options'] + quick_options}
