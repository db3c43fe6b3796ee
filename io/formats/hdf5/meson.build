# 1.10.5 is the first to tell where a chunk lies.
hdf5_deps = [
  dependency('hdf5', method: 'pkg-config', version: '>=1.10.5', required: get_option('hdf5'), include_type: 'system'),
]
foreach codec : ['blosc', 'libdeflate', 'liblz4', 'liblzf', 'libzstd']
  hdf5_deps += dependency(codec, version: codec == 'blosc' ? '>=1.16' : [], required: get_option('hdf5'), include_type: 'system')
endforeach
hdf5_sources = files(
  '../../codecs/bitshuffle.cpp',
  '../../codecs/codecs.cpp',
  '../../codecs/filters.cpp',
  '../../codecs/shuffle.cpp',
  'hdf5_attributes.cpp',
  'hdf5_axes.cpp',
  'hdf5_boxes.cpp',
  'hdf5_choice.cpp',
  'hdf5_chunks.cpp',
  'hdf5_collection.cpp',
  'hdf5_dataset.cpp',
  'hdf5_detector.cpp',
  'hdf5_file.cpp',
  'hdf5_filters.cpp',
  'hdf5_handle.cpp',
  'hdf5_heap.cpp',
  'hdf5_inventory.cpp',
  'hdf5_layout.cpp',
  'hdf5_metadata.cpp',
  'hdf5_nexus.cpp',
  'hdf5_node.cpp',
  'hdf5_reader.cpp',
  'hdf5_scan.cpp',
  'hdf5_storage.cpp',
  'hdf5_text.cpp',
  'hdf5_values.cpp',
  'hdf5_writer.cpp',
)
