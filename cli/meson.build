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
  '../io/formats/tiff/tiff_claims.cpp',
  '../io/formats/tiff/tiff_extras.cpp',
  '../io/formats/tiff/tiff_handle.cpp',
  '../io/formats/tiff/tiff_page.cpp',
  '../io/formats/tiff/tiff_reader.cpp',
  '../io/formats/tiff/tiff_writer.cpp',
)
known_formats = {
  'tiff': [libtiff.found(), tiff_sources],
  'png': [libpng.found(), files('../io/formats/png.cpp')],
  'npy': [get_option('npy').allowed(), files('../io/formats/npy.cpp')],
  'fits': [cfitsio.found(), files('../io/formats/fits/fits_file.cpp', '../io/formats/fits/fits_reader.cpp', '../io/formats/fits/fits_writer.cpp')],
  'hdf5': [hdf5.found(), files('../io/formats/hdf5/hdf5_handle.cpp', '../io/formats/hdf5/hdf5_reader.cpp', '../io/formats/hdf5/hdf5_storage.cpp', '../io/formats/hdf5/hdf5_writer.cpp')],
  'raw': [get_option('raw').allowed(), files('../io/formats/raw.cpp')],
}
formats = []
# Later HDF5 releases changed the calls that identify an object.
format_args = ['-DH5_USE_110_API']
io_sources = files(
  '../io/formats/array.cpp',
  '../io/axes.cpp',
  '../io/file/file_stamp.cpp',
  '../io/formats.cpp',
  '../io/image_file.cpp',
  '../io/file/in_turns.cpp',
  '../io/file/input_file.cpp',
  '../io/file/layers.cpp',
  '../io/location.cpp',
  '../io/name_order.cpp',
  '../io/file/output_file.cpp',
  '../io/samples.cpp',
  '../io/selection.cpp',
  '../io/series.cpp',
  '../io/file/text_output.cpp',
  '../io/file/transposed_copy.cpp',
  '../io/file/work_file.cpp',
  '../io/parse.cpp',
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
  include_directories: ['.', '..'],
  link_with: static_library(
    'kopix-io',
    io_sources,
    cpp_args: format_args,
    include_directories: [kopix_includes, '..'],
    dependencies: [libtiff, libpng, cfitsio, hdf5],
  ),
)

# Parsing arguments takes no time to run, but much to optimise.
front_end = static_library(
  'kopix-front-end',
  '../job/stack/bands.cpp',
  'commands.cpp',
  '../job/exposures.cpp',
  'hints.cpp',
  '../job/job.cpp',
  'main.cpp',
  '../job/memory.cpp',
  '../job/passes.cpp',
  '../job/progress.cpp',
  '../job/ranks/ranks.cpp',
  'replacement.cpp',
  'reports.cpp',
  '../job/sink.cpp',
  '../io/source.cpp',
  '../job/step_table.cpp',
  mpi.found() ? ['../job/ranks/messenger_mpi.cpp'] : [],
  cpp_args: mpi.found() ? ['-DKOPIX_WITH_MPI'] : [],
  include_directories: [kopix_includes, '..'],
  dependencies: [cli11, json, mpi, runtime_deps],
  override_options: ['optimization=1'],
)

kokkos_sources = files(
  'back_end.cpp',
  '../job/calibration.cpp',
  '../job/stack/combining.cpp',
  '../job/operations.cpp',
  '../job/pipeline.cpp',
  '../job/stack/stacks.cpp',
  '../job/stretch.cpp',
)
kopix_tool = executable(
  'kopix',
  use_cuda ? as_cuda.process(kokkos_sources) : kokkos_sources,
  link_whole: front_end,
  install: true,
  dependencies: [kopix_dep, io_dep],
  kwargs: quick_kokkos_target,
)
