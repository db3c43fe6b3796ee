fits_deps = [dependency('cfitsio', required: get_option('fits'), include_type: 'system')]
fits_sources = files('fits_file.cpp', 'fits_reader.cpp', 'fits_writer.cpp')
