fits_deps = [
  dependency('cfitsio', required: get_option('fits'), include_type: 'system'),
  dependency('zlib', version: '>=1.2.9', required: get_option('fits'), include_type: 'system'),
]
fits_sources = files(
  'cards.cpp',
  'cfitsio.cpp',
  'coordinates.cpp',
  'detector.cpp',
  'fits_reader.cpp',
  'fits_writer.cpp',
  'header.cpp',
  'layout.cpp',
  'scaling.cpp',
  'source.cpp',
  'substitution.cpp',
  'take.cpp',
  'units.cpp',
)
