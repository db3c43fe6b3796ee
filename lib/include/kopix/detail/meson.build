config_header = configure_file(input: 'config.hpp.in', output: 'config.hpp', configuration: config)
