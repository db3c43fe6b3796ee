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
  'conventions/hdf5_attributes.cpp',
  'conventions/hdf5_axes.cpp',
  'conventions/hdf5_choice.cpp',
  'conventions/hdf5_detector.cpp',
  'conventions/hdf5_metadata.cpp',
  'conventions/hdf5_nexus.cpp',
  'conventions/hdf5_scan.cpp',
  'hdf5_inventory.cpp',
  'hdf5_layout.cpp',
  'hdf5_reader.cpp',
  'hdf5_writer.cpp',
  'library/hdf5_collection.cpp',
  'library/hdf5_file.cpp',
  'library/hdf5_filters.cpp',
  'library/hdf5_handle.cpp',
  'library/hdf5_heap.cpp',
  'library/hdf5_node.cpp',
  'library/hdf5_text.cpp',
  'library/hdf5_values.cpp',
  'pixels/hdf5_boxes.cpp',
  'pixels/hdf5_chunks.cpp',
  'pixels/hdf5_dataset.cpp',
  'pixels/hdf5_storage.cpp',
)
