tiff_deps = [
  # 4.5 brought handlers for each open file, and raised the most pages from 65535 to 2^20.
  dependency('libtiff-4', version: '>=4.5', required: get_option('tiff'), include_type: 'system'),
  dependency('pugixml', version: '>=1.10', required: get_option('tiff'), include_type: 'system'),
  dependency('libdeflate', required: get_option('tiff'), include_type: 'system'),
  dependency('libzstd', required: get_option('tiff'), include_type: 'system'),
  json,
]
tiff_sources = files(
  'imagej.cpp',
  'ome.cpp',
  'ome_set.cpp',
  'plane_map.cpp',
  'shaped.cpp',
  'tiff_directory.cpp',
  'tiff_extras.cpp',
  'tiff_handle.cpp',
  'tiff_metadata.cpp',
  'tiff_page.cpp',
  'tiff_pages.cpp',
  'tiff_predictor.cpp',
  'tiff_reader.cpp',
  'tiff_selection.cpp',
  'tiff_series.cpp',
  'tiff_stack.cpp',
  'tiff_writer.cpp',
)
