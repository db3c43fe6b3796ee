# Meson has no language for HIP, so the C++ compiler must take it.
architecture = kokkos.get_variable('Kokkos_HIP_ARCHITECTURES')
target_args = ['--offload-arch=' + architecture]
if 'HIP_RELOCATABLE_DEVICE_CODE' in kokkos_options
  target_args += '-fgpu-rdc'
endif
hip_args = ['-xhip'] + target_args
trial_args = get_option('cpp_args') + hip_args + ['-fsyntax-only', '-include', 'hip/hip_runtime.h', '/dev/null']
if run_command(cpp, trial_args, check: false).returncode() != 0
  error('this Kokkos has HIP, but @0@ cannot compile HIP for @1@; set CXX to the hipcc or amdclang++ that built Kokkos'.format(' '.join(cpp.cmd_array()), architecture))
endif

kokkos_compile_args += hip_args
kokkos_link_args += ['--hip-link'] + target_args
# Past the first limit, Clang copies a kernel's arguments to slow memory. Past the second, it does not unroll a loop with
# an early exit, and so keeps that loop's arrays in memory too.
raised_limits = ['-mllvm=-instcombine-max-copied-from-constant-users=100000', '-mllvm=-unroll-max-upperbound=64']
kokkos_target += {'cpp_args': host_args + hip_args + raised_limits}
# Smaller kernels spill with these.
inline_everything = ['-mllvm=-amdgpu-early-inline-all=true', '-mllvm=-amdgpu-function-calls=false']
# Past its own limit, Clang leaves a loop rolled, and the loop's arrays in memory.
unroll_as_asked = ['-mllvm=-pragma-unroll-threshold=100000']
large_kernels_target = {'cpp_args': kokkos_target['cpp_args'] + inline_everything + unroll_as_asked}
consumer_variables += {'hip_args': ' '.join(kokkos_compile_args)}

# Instinct cards are gfx9, and Radeon cards have the narrower warps.
gpu += {'back_end': 'HIP', 'warp_lanes': architecture.startswith('gfx9') ? 64 : 32}
