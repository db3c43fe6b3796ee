configure_file(
  input: 'config.hpp.in',
  output: 'config.hpp',
  configuration: config,
  install_dir: get_option('includedir') / 'kopix/detail',
)
