common_dep = declare_dependency(
  include_directories: [kopix_includes, '..'],
  dependencies: dependency('threads'),
  link_with: static_library(
    'kopix-common',
    'changes.cpp',
    'contents.cpp',
    'metadata.cpp',
    'parse.cpp',
    'selection.cpp',
    'source.cpp',
    'work_file.cpp',
    'workers.cpp',
    include_directories: [kopix_includes, '..'],
    override_options: quick_options,
  ),
)
