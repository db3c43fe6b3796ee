# Parsing arguments takes no time to run, but much to optimise.
front_end = static_library(
  'kopix-front-end',
  'commands.cpp',
  'hints.cpp',
  'main.cpp',
  'progress_bar.cpp',
  'replacement.cpp',
  'reports.cpp',
  'signals.cpp',
  include_directories: [kopix_includes, '..'],
  dependencies: [cli11, json, runtime_deps],
  override_options: ['optimization=1'],
)

kopix_tool = executable(
  'kopix',
  use_cuda ? as_cuda.process('back_end.cpp') : 'back_end.cpp',
  link_whole: front_end,
  install: true,
  dependencies: job_dep,
  kwargs: quick_kokkos_target,
)
