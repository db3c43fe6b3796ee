libtiff = dependency('libtiff-4', version: '>=4.5', required: get_option('tiff'), include_type: 'system')
libpng = dependency('libpng', version: '>=1.6', required: get_option('png'), include_type: 'system')
cfitsio = dependency('cfitsio', required: get_option('fits'), include_type: 'system')
hdf5 = dependency('hdf5', method: 'pkg-config', version: '>=1.10', required: get_option('hdf5'), include_type: 'system')
tiff_sources = files(
  'formats/tiff/tiff_claims.cpp',
  'formats/tiff/tiff_extras.cpp',
  'formats/tiff/tiff_handle.cpp',
  'formats/tiff/tiff_page.cpp',
  'formats/tiff/tiff_reader.cpp',
  'formats/tiff/tiff_writer.cpp',
)
known_formats = {
  'tiff': [libtiff.found(), tiff_sources],
  'png': [libpng.found(), files('formats/png.cpp')],
  'npy': [get_option('npy').allowed(), files('formats/npy.cpp')],
  'fits': [cfitsio.found(), files('formats/fits/fits_file.cpp', 'formats/fits/fits_reader.cpp', 'formats/fits/fits_writer.cpp')],
  'hdf5': [hdf5.found(), files('formats/hdf5/hdf5_handle.cpp', 'formats/hdf5/hdf5_reader.cpp', 'formats/hdf5/hdf5_storage.cpp', 'formats/hdf5/hdf5_writer.cpp')],
  'raw': [get_option('raw').allowed(), files('formats/raw.cpp')],
}
formats = []
# Later HDF5 releases changed the calls that identify an object.
format_args = ['-DH5_USE_110_API']
io_sources = files(
  'formats/array.cpp',
  'axes.cpp',
  'file/file_stamp.cpp',
  'formats.cpp',
  'image_file.cpp',
  'file/locked.cpp',
  'file/input_file.cpp',
  'file/layers.cpp',
  'location.cpp',
  'name_order.cpp',
  'file/output_file.cpp',
  'samples.cpp',
  'series.cpp',
  'file/text_output.cpp',
  'file/transposed_copy.cpp',
  'file/unfinished_files.cpp',
  'input.cpp',
)
foreach name, format : known_formats
  if format[0]
    formats += name
    format_args += '-DKOPIX_WITH_' + name.to_upper()
    io_sources += format[1]
  endif
endforeach
summary({'Formats': formats, 'MPI': mpi.found()}, list_sep: ', ', section: 'Tool')

io_dep = declare_dependency(
  dependencies: common_dep,
  link_with: static_library(
    'kopix-io',
    io_sources,
    cpp_args: format_args,
    dependencies: [common_dep, libtiff, libpng, cfitsio, hdf5],
  ),
)
