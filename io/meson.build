subdir('formats/fits')
subdir('formats/hdf5')
subdir('formats/tiff')
libpng = dependency('libpng', version: '>=1.6', required: get_option('png'), include_type: 'system')

# A format is built if its option allows it, and all its libraries are found.
known_formats = {
  'tiff': [tiff_deps, tiff_sources],
  'png': [[libpng], files('formats/png/png_reader.cpp', 'formats/png/png_writer.cpp')],
  'npy': [[], files('formats/npy.cpp')],
  'fits': [fits_deps, fits_sources],
  'hdf5': [hdf5_deps, hdf5_sources],
  'mrc': [[], files('formats/mrc/mrc_header.cpp', 'formats/mrc/mrc_reader.cpp', 'formats/mrc/mrc_writer.cpp')],
  'raw': [[], files('formats/raw.cpp')],
}
formats = []
# Later HDF5 releases changed the calls that identify an object.
format_args = ['-DH5_USE_110_API']
io_deps = [common_dep]
io_sources = files(
  'arrays/axes.cpp',
  'arrays/chunk_grid.cpp',
  'arrays/samples.cpp',
  'arrays/strips.cpp',
  'file/file_stamp.cpp',
  'file/input_file.cpp',
  'file/layers.cpp',
  'file/output_batch.cpp',
  'file/output_file.cpp',
  'file/transposed_copy.cpp',
  'file/unfinished_files.cpp',
  'formats.cpp',
  'formats/array.cpp',
  'image_file.cpp',
  'input.cpp',
  'location.cpp',
  'metadata_of_result.cpp',
  'series/name_order.cpp',
  'series/numbered_files.cpp',
  'series/series.cpp',
  'series/series_metadata.cpp',
  'text_output.cpp',
  'unicode.cpp',
  'validity.cpp',
)
foreach name, format : known_formats
  is_built = get_option(name).allowed()
  foreach library : format[0]
    is_built = is_built and library.found()
  endforeach
  if is_built
    formats += name
    format_args += '-DKOPIX_WITH_' + name.to_upper()
    io_deps += format[0]
    io_sources += format[1]
  endif
endforeach
if 'tiff' in formats or 'hdf5' in formats
  io_sources += files('codecs/deflate.cpp', 'arrays/strip_packer.cpp')
endif
summary({'Formats': formats, 'MPI': mpi.found()}, list_sep: ', ', section: 'Tool')

# These loop over pixels. The rest takes no time to run, but much to optimise.
pixel_loops = [
  'axes', 'bitshuffle', 'chunk_grid', 'codecs', 'fits_writer', 'mrc_reader', 'mrc_writer', 'png_reader', 'png_writer',
  'samples', 'scaling', 'shuffle', 'strips', 'tiff_page', 'tiff_predictor', 'tiff_reader', 'tiff_writer', 'transposed_copy', 'validity',
]
fast_sources = []
quick_sources = []
foreach source : io_sources
  if import('fs').stem(source) in pixel_loops
    fast_sources += source
  else
    quick_sources += source
  endif
endforeach
io_target = {'cpp_args': format_args, 'dependencies': io_deps}
io_dep = declare_dependency(
  dependencies: common_dep,
  link_with: static_library(
    'kopix-io',
    quick_sources,
    link_whole: static_library('kopix-io-pixels', fast_sources, kwargs: io_target),
    override_options: quick_options,
    kwargs: io_target,
  ),
)
