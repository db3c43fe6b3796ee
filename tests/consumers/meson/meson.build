project('application', 'cpp', default_options: ['cpp_std=c++20', 'cuda_std=c++20'])

kokkos = dependency('Kokkos', method: 'cmake', modules: ['Kokkos::kokkos'])
kopix = dependency('kopix', fallback: 'kopix')

cuda_args = kopix.get_variable('cuda_args', default_value: '').split()
if cuda_args.length() == 0
  executable('application', 'application.cpp', dependencies: [kopix, kokkos])
else
  add_languages('cuda', native: false)
  source = import('fs').copyfile('application.cpp', 'application.cu')
  executable('application', source, dependencies: [kopix, kokkos], cuda_args: cuda_args, link_language: 'cpp')
endif
