if not add_languages('cuda', native: false, required: false)
  error('this Kokkos has CUDA, but no working nvcc was found; put it on PATH, and if it refuses the default g++, name another with -Dcuda_ccbindir')
endif
nvcc = meson.get_compiler('cuda')
if nvcc.version().version_compare('<12.2')
  error('kopix needs CUDA 12.2 or later, but nvcc is @0@; put a newer one first on PATH'.format(nvcc.version()))
endif

# The runtime's structures change from one major version to the next.
kokkos_by_nvcc = kokkos.get_variable('Kokkos_CXX_COMPILER_ID', default_value: '') == 'NVIDIA'
kokkos_nvcc_version = kokkos.get_variable('Kokkos_CXX_COMPILER_VERSION', default_value: '')
if kokkos_by_nvcc and kokkos_nvcc_version.split('.')[0] != nvcc.version().split('.')[0]
  error('this Kokkos was built with CUDA @0@, but nvcc is @1@; put the same one first on PATH'.format(kokkos_nvcc_version, nvcc.version()))
endif

relocatable = 'CUDA_RELOCATABLE_DEVICE_CODE' in kokkos_options
if relocatable and not kokkos_by_nvcc
  error('kopix cannot link relocatable device code that another compiler than nvcc has made; build Kokkos with nvcc')
endif

# nvcc would otherwise take whichever g++ is on PATH. The compiler's own name follows those of wrappers like ccache.
host_compiler = get_option('cuda_ccbindir')
if host_compiler == ''
  foreach word : cpp.cmd_array()
    if word.startswith('-')
      break
    endif
    host_compiler = find_program(word).full_path()
  endforeach
endif

architecture = kokkos.get_variable('Kokkos_CUDA_ARCHITECTURES')
link_args = ['-arch=sm_' + architecture] + (relocatable ? ['-rdc=true'] : [])
kokkos_compile_args = ['--extended-lambda'] + link_args
trial_args = ['-ccbin', host_compiler, '-std=c++20', kokkos_compile_args, get_option('cuda_args')]
trial = run_command(nvcc, trial_args, '-E', '-x', 'cu', '/dev/null', check: false)
if trial.returncode() != 0
  error('nvcc @0@ cannot compile C++20 for sm_@1@ with @2@: @3@'.format(nvcc.version(), architecture, host_compiler, trial.stderr().strip()))
endif

# Kernels rely on each rounding, and on subnormal numbers.
cuda_args = kokkos_compile_args + ['--fmad=false', '--ftz=false', '-I' + meson.global_build_root()]
# For relocatable code nvcc hides unnamed namespaces, and g++ then warns of the lambdas that capture their types.
foreach argument : host_args + (relocatable ? ['-Wno-attributes'] : [])
  cuda_args += '-Xcompiler=' + argument
endforeach
foreach argument : openmp_args
  kokkos_compile_args += '-Xcompiler=' + argument
endforeach

# Only nvcc can link relocatable device code.
link_language = relocatable ? 'cuda' : 'cpp'
if relocatable
  kokkos_link_args += link_args
endif
kokkos_target += {
  'cuda_args': cuda_args,
  'link_language': link_language,
  'override_options': ['cpp_std=c++20', 'cuda_std=c++20', 'cuda_ccbindir=' + host_compiler],
}
large_kernels_target = {'cuda_args': cuda_args + ['-Xcicc', '--Xopt', '-Xcicc', '-inline-budget=200000']}
consumer_variables += {'cuda_args': ' '.join(kokkos_compile_args + ['-ccbin=' + host_compiler]), 'link_language': link_language}
as_cuda = generator(find_program('echo'), arguments: ['#include "@INPUT@"'], output: '@BASENAME@.cu', capture: true)

# Such a Kokkos leaves the runtime to CMake's CUDA language.
if 'COMPILE_AS_CMAKE_LANGUAGE' in kokkos_options and not relocatable
  runtime_deps += dependency('cuda', modules: ['cudart_static'])
endif

# Shared memory per multiprocessor, from the CUDA Programming Guide. No architecture has less than 64 KiB.
scratch_kib = {'52': 96, '61': 96, '70': 96, '72': 96, '80': 164, '86': 100, '87': 164, '89': 100, '90': 228, '100': 228, '103': 228, '120': 100, '121': 100}
gpu += {'back_end': 'CUDA', 'multiprocessor_kib': scratch_kib.get(architecture, 64)}
