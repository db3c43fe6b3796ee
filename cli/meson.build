tool = extras['tool']
cli11 = dependency('CLI11', required: tool, include_type: 'system')
json = dependency('nlohmann_json', required: tool, include_type: 'system')
have_tool = cli11.found() and json.found()
if not have_tool
  subdir_done()
endif

libtiff = dependency('libtiff-4', version: '>=4.1', required: get_option('tiff'), include_type: 'system')
libpng = dependency('libpng', version: '>=1.6', required: get_option('png'), include_type: 'system')
cfitsio = dependency('cfitsio', required: get_option('fits'), include_type: 'system')
hdf5 = dependency('hdf5', method: 'pkg-config', version: '>=1.10', required: get_option('hdf5'), include_type: 'system')
tiff_sources = files(
  'io/tiff_claims.cpp',
  'io/tiff_extras.cpp',
  'io/tiff_handle.cpp',
  'io/tiff_page.cpp',
  'io/tiff_reader.cpp',
  'io/tiff_writer.cpp',
)
known_formats = {
  'tiff': [libtiff.found(), tiff_sources],
  'png': [libpng.found(), files('io/png.cpp')],
  'npy': [get_option('npy').allowed(), files('io/npy.cpp')],
  'fits': [cfitsio.found(), files('io/fits_file.cpp', 'io/fits_reader.cpp', 'io/fits_writer.cpp')],
  'hdf5': [hdf5.found(), files('io/hdf5_handle.cpp', 'io/hdf5_reader.cpp', 'io/hdf5_storage.cpp', 'io/hdf5_writer.cpp')],
  'raw': [get_option('raw').allowed(), files('io/raw.cpp')],
}
formats = []
# Later HDF5 releases changed the calls that identify an object.
format_args = ['-DH5_USE_110_API']
io_sources = files(
  'io/array.cpp',
  'io/axes.cpp',
  'io/file_stamp.cpp',
  'io/formats.cpp',
  'io/image_file.cpp',
  'io/in_turns.cpp',
  'io/input_file.cpp',
  'io/layers.cpp',
  'io/location.cpp',
  'io/name_order.cpp',
  'io/output_file.cpp',
  'io/samples.cpp',
  'io/selection.cpp',
  'io/series.cpp',
  'io/text_output.cpp',
  'io/transposed_copy.cpp',
  'io/work_file.cpp',
  'parse.cpp',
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
  include_directories: '.',
  link_with: static_library(
    'kopix-io',
    io_sources,
    cpp_args: format_args,
    include_directories: kopix_includes,
    dependencies: [libtiff, libpng, cfitsio, hdf5],
  ),
)

# Parsing arguments takes no time to run, but much to optimise.
front_end = static_library(
  'kopix-front-end',
  'bands.cpp',
  'commands.cpp',
  'exposures.cpp',
  'hints.cpp',
  'job.cpp',
  'main.cpp',
  'memory.cpp',
  'passes.cpp',
  'progress.cpp',
  'ranks.cpp',
  'replacement.cpp',
  'reports.cpp',
  'sink.cpp',
  'source.cpp',
  'step_table.cpp',
  mpi.found() ? ['messenger_mpi.cpp'] : [],
  cpp_args: mpi.found() ? ['-DKOPIX_WITH_MPI'] : [],
  include_directories: kopix_includes,
  dependencies: [cli11, json, mpi, runtime_deps],
  override_options: ['optimization=1'],
)

kokkos_sources = files(
  'back_end.cpp',
  'calibration.cpp',
  'combining.cpp',
  'operations.cpp',
  'pipeline.cpp',
  'stacks.cpp',
  'stretch.cpp',
)
kopix_tool = executable(
  'kopix',
  use_cuda ? as_cuda.process(kokkos_sources) : kokkos_sources,
  link_whole: front_end,
  install: true,
  dependencies: [kopix_dep, io_dep],
  kwargs: quick_kokkos_target,
)
