python_module = python_for_module.extension_module(
  '_core',
  module_sources,
  link_with: [nanobind, queues],
  # Another package in the process may have a Kokkos of its own.
  link_args: [kokkos_link_args, '-Wl,--exclude-libs,ALL'],
  link_language: consumer_variables['link_language'],
  dependencies: [nanobind_headers, common_dep, kokkos.partial_dependency(links: true, link_args: true), runtime_deps],
  override_options: quick_options,
  subdir: 'kopix',
  install: true,
  install_tag: 'python-runtime',
  install_rpath: kokkos_rpath,
)

# The copies make the build folder a package too.
python_files = []
foreach name : ['__init__.py', '_call.py', '_core.pyi', '_libraries.py', '_steps.py', 'fft.py', 'py.typed', 'steps.py', 'steps.pyi']
  python_files += import('fs').copyfile(name)
  python_for_module.install_sources(name, subdir: 'kopix')
endforeach
subdir('ndimage')
