hdf5_deps = [
  dependency('hdf5', method: 'pkg-config', version: '>=1.10', required: get_option('hdf5'), include_type: 'system'),
]
hdf5_sources = files('hdf5_handle.cpp', 'hdf5_reader.cpp', 'hdf5_storage.cpp', 'hdf5_writer.cpp')
