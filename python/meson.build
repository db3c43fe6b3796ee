if not get_option('host_kernels') and gpu['back_end'] != ''
  error('the Python module needs -Dhost_kernels=true, for the arrays that lie on the host')
endif

python_for_module = import('python').find_installation(pure: false, modules: ['nanobind'])
nanobind_folder = run_command(python_for_module, '-c', 'import nanobind; print(nanobind.__path__[0])', check: true).stdout().strip()
nanobind_headers = declare_dependency(
  compile_args: ['-isystem' + nanobind_folder / 'include', '-isystem' + nanobind_folder / 'ext/robin_map/include', '-DNB_COMPACT_ASSERTIONS'],
  dependencies: python_for_module.dependency().as_system(),
)
nanobind = static_library(
  'nanobind',
  configure_file(command: ['echo', '#include "@0@/src/nb_combined.cpp"'.format(nanobind_folder)], capture: true, output: 'nanobind.cc'),
  cpp_args: '-fno-strict-aliasing',
  dependencies: nanobind_headers,
  gnu_symbol_visibility: 'hidden',
  override_options: ['optimization=1', 'warning_level=0', 'werror=false'],
)

# These include Kokkos, and the others nanobind. So a GPU's compiler never meets Python's headers.
queue_sources = files('core/queue_operations.cpp', 'core/queue_steps.cpp')
queues = []
foreach name, job : job_deps
  sources = queue_sources + (name == 'job' ? files('core/kokkos_lifetime.cpp') : [])
  queues += static_library(
    'kopix-python-' + name,
    use_cuda ? as_cuda.process(sources) : sources,
    dependencies: job,
    kwargs: kokkos_target + {'override_options': kokkos_target['override_options'] + ['optimization=2']},
  )
endforeach
module_sources = files('core/array_view.cpp', 'core/module.cpp', 'core/plan_cache.cpp', 'core/runtime.cpp')

subdir('kopix')
alias_target('kopix-python', python_module, python_files)
