# Parsing arguments takes no time to run, but much to optimise.
front_end = static_library(
  'kopix-front-end',
  'arguments/command_line.cpp',
  'arguments/file_arguments.cpp',
  'arguments/hints.cpp',
  'arguments/history.cpp',
  'commands.cpp',
  'console/progress_bar.cpp',
  'console/readable.cpp',
  'console/reports.cpp',
  'files/file_sink.cpp',
  'files/input_files.cpp',
  'files/preview.cpp',
  'files/replacement.cpp',
  'main.cpp',
  'process/cores.cpp',
  'process/launcher.cpp',
  'process/signals.cpp',
  mpi.found() ? ['process/mpi.cpp'] : [],
  cpp_args: mpi.found() ? ['-DKOPIX_WITH_MPI'] : [],
  dependencies: [common_dep, cli11, json, mpi, runtime_deps],
  override_options: quick_options,
)

kopix_tool = executable(
  'kopix',
  use_cuda ? as_cuda.process('process/back_end.cpp') : 'process/back_end.cpp',
  link_with: front_end,
  install: true,
  install_rpath: kokkos_rpath,
  dependencies: [job_dep, io_dep],
  kwargs: quick_kokkos_target,
)
