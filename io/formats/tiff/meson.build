tiff_deps = [dependency('libtiff-4', version: '>=4.5', required: get_option('tiff'), include_type: 'system')]
tiff_sources = files(
  'tiff_claims.cpp',
  'tiff_extras.cpp',
  'tiff_handle.cpp',
  'tiff_page.cpp',
  'tiff_reader.cpp',
  'tiff_writer.cpp',
)
