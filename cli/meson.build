# Parsing arguments takes no time to run, but much to optimise.
front_end = static_library(
  'kopix-front-end',
  'command_line.cpp',
  'commands.cpp',
  'cores.cpp',
  'file_arguments.cpp',
  'file_sink.cpp',
  'hints.cpp',
  'history.cpp',
  'input_files.cpp',
  'launcher.cpp',
  'main.cpp',
  'preview.cpp',
  'progress_bar.cpp',
  'readable.cpp',
  'replacement.cpp',
  'reports.cpp',
  'signals.cpp',
  mpi.found() ? ['mpi.cpp'] : [],
  cpp_args: mpi.found() ? ['-DKOPIX_WITH_MPI'] : [],
  dependencies: [common_dep, cli11, json, mpi, runtime_deps],
  override_options: quick_options,
)

kopix_tool = executable(
  'kopix',
  use_cuda ? as_cuda.process('back_end.cpp') : 'back_end.cpp',
  link_with: front_end,
  install: true,
  install_rpath: kokkos_rpath,
  dependencies: [job_dep, io_dep],
  kwargs: quick_kokkos_target,
)
