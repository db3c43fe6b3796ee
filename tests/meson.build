# The benchmarks check their results against the same references.
reference_dep = declare_dependency(
  include_directories: 'support',
  link_with: static_library(
    'reference',
    'support/reference.cpp',
    'support/reference_fourier.cpp',
    'support/reference_neighbourhoods.cpp',
    'support/reference_windows.cpp',
    include_directories: kopix_includes,
    cpp_args: '-ffp-contract=off',
    build_by_default: false,
  ),
)

fftw = dependency('fftw3', required: extras['fftw'], include_type: 'system')

doctest = dependency('doctest', required: extras['tests'], include_type: 'system')
if not doctest.found()
  subdir_done()
endif

test_sources = files(
  'library/added_operation.cpp',
  'library/calibration.cpp',
  'library/chain.cpp',
  'library/filters/filter.cpp',
  'library/filters/filter_long.cpp',
  'library/filters/fusion.cpp',
  'library/filters/kernels.cpp',
  'library/filters/morphology.cpp',
  'library/filters/packs.cpp',
  'library/filters/ranks.cpp',
  'library/filters/stencil.cpp',
  'library/filters/volumes.cpp',
  'library/filters/warp.cpp',
  'library/filters/windows.cpp',
  'library/fourier/fft.cpp',
  'library/fourier/registration.cpp',
  'library/fourier/spectrum.cpp',
  'library/jobs/astronomy.cpp',
  'library/jobs/tomography.cpp',
  'library/levels.cpp',
  'library/manners.cpp',
  'library/map.cpp',
  'library/memory/large.cpp',
  'library/memory/relayout.cpp',
  'library/memory/spaces.cpp',
  'library/memory/stream.cpp',
  'library/memory/transfer.cpp',
  'library/memory/views.cpp',
  'library/pointwise.cpp',
  'library/property.cpp',
  'library/refusals.cpp',
  'library/statistics.cpp',
  'support/guarded_image.cpp',
  'support/main.cpp',
  'support/signals.cpp',
)
if fftw.found()
  test_sources += files('library/fourier/fft_large.cpp')
endif
library_tests = executable(
  'kopix-tests',
  use_cuda ? as_cuda.process(test_sources) : test_sources,
  'library/planner.cpp',
  'library/memory/transfer_plan.cpp',
  include_directories: private_includes,
  dependencies: [kopix_dep, reference_dep, doctest, fftw],
  kwargs: quick_kokkos_target + kokkos_pch,
)

library_suites = [
  'planner',
  'views',
  'transfer',
  'stream',
  'pointwise',
  'calibration',
  'map',
  'relayout',
  'filter',
  'fusion',
  'kernels',
  'packs',
  'stencil',
  'morphology',
  'warp',
  'volumes',
  'fft',
  'fft lengths',
  'spectrum',
  'statistics',
  'combine',
  'median',
  'resample',
  'registration',
  'jobs',
  'property',
  'refusals',
  'manners',
  'spaces',
  'large',
]
if fftw.found()
  library_suites += 'fft large'
endif
foreach suite : library_suites
  test(suite, library_tests, args: '--test-suite=' + suite, suite: 'library', env: test_environment, timeout: 360)
endforeach

# These link no file format and no command line, and so also show that a job needs neither.
if have_tool
  job_test_sources = files('job/bands.cpp', 'job/declarations.cpp', 'job/traversal.cpp', 'job/workers.cpp', 'support/main.cpp')
  job_tests = executable(
    'kopix-job-tests',
    use_cuda ? as_cuda.process(job_test_sources) : job_test_sources,
    dependencies: [job_dep, doctest],
    kwargs: quick_kokkos_target,
  )
  test('job', job_tests, suite: 'job', env: test_environment, timeout: 180)
endif

# scripts/fuzz links these. Here they only meet the compiler's warnings and the linters.
if have_tool
  static_library(
    'fuzzers',
    'fuzz/array_file.cpp',
    'fuzz/fits_header.cpp',
    'fuzz/hdf5_text.cpp',
    'fuzz/option_text.cpp',
    'fuzz/packed_chunk.cpp',
    'fuzz/tiff_description.cpp',
    include_directories: kopix_includes,
    dependencies: [cli11, io_dep.partial_dependency(includes: true)],
    override_options: ['optimization=0'],
  )
endif

python = import('python').find_installation(
  'python3',
  modules: ['astropy', 'ccdproc', 'h5py', 'hdf5plugin', 'mrcfile', 'numpy', 'png', 'pytest', 'scipy', 'tifffile'],
  required: false,
)
pytest = ['-m', 'pytest', '-q', '-rs', '-p', 'no:cacheprovider']
test_tool = have_tool and formats.length() == known_formats.keys().length() and python.found()
summary({'Tested': test_tool ? 'yes' : 'no: needs every format, and scripts/setup/test.txt'}, section: 'Tool')
if test_tool
  tool_suites = [
    'formats/test_codecs',
    'formats/test_fits',
    'formats/test_fits_cards',
    'formats/test_fits_coordinates',
    'formats/test_fits_inputs',
    'formats/test_formats',
    'formats/test_hdf5',
    'formats/test_hdf5_metadata',
    'formats/test_mrc',
    'formats/test_nexus',
    'formats/test_png',
    'formats/test_real_data',
    'formats/test_series',
    'formats/test_tiff',
    'formats/test_tiff_metadata',
    'steps/test_align',
    'steps/test_alpha',
    'steps/test_astronomy',
    'steps/test_calibration',
    'steps/test_fourier',
    'steps/test_passes',
    'steps/test_stacks',
    'steps/test_steps',
    'steps/test_tomography',
    'steps/test_volumes',
    'steps/test_warps',
    'steps/test_windows',
    'test_arguments',
    'test_bands',
    'test_declarations',
    'test_launchers',
    'test_memory',
    'test_refusals',
    'test_replacement',
    'test_threads',
    'test_tutorial',
  ]
  tool_environment = test_environment + {'KOPIX': kopix_tool.full_path(), 'KOPIX_SANITIZERS': get_option('b_sanitize')}
  programs = [kopix_tool]
  # These tests give Open MPI's options to its launcher.
  if mpi.found() and find_program('ompi_info', required: false).found()
    tool_suites += 'test_ranks'
    if extras['examples'].allowed()
      tool_environment += {'KOPIX_HALO_EXAMPLE': halo_exchange.full_path()}
      programs += halo_exchange
    endif
  endif
  foreach suite : tool_suites
    test(
      'tool ' + suite.split('test_')[1],
      python,
      args: [pytest, files('tool/@0@.py'.format(suite))],
      env: tool_environment,
      depends: programs,
      suite: 'tool',
      timeout: 600,
    )
  endforeach
endif

# scripts/dev makes kopix-python, which can load a module that is linked to Debian's Kokkos.
if have_python and python.found() and get_option('b_sanitize') == 'none'
  launcher = find_program('kopix-python', python.full_path())
  module_environment = test_environment + {'PYTHONPATH': meson.project_build_root() / 'python'}
  if have_tool
    module_environment += {'KOPIX': kopix_tool.full_path()}
  endif
  foreach suite : ['ndimage', 'fft', 'steps', 'arrays', 'lifetime', 'libraries']
    test(
      'python ' + suite,
      launcher,
      args: [pytest, files('python/test_@0@.py'.format(suite))],
      env: module_environment,
      depends: [python_module, python_files, have_tool ? kopix_tool : []],
      suite: 'python',
      timeout: 600,
    )
  endforeach
endif

plotter = import('python').find_installation('python3', modules: ['matplotlib', 'pytest'], required: false)
if plotter.found()
  foreach script : ['plot_series', 'publish_results', 'find_cliffs', 'find_spills', 'back_end']
    test(script, plotter, args: [pytest, files('scripts/test_@0@.py'.format(script))], suite: 'scripts', timeout: 120)
  endforeach
endif

# Other projects link without the sanitizers' runtimes.
if test_tool and extras['examples'].allowed() and get_option('b_sanitize') == 'none'
  # Building the library again takes too long for every run.
  add_test_setup('usual', is_default: true, exclude_suites: 'from_source')
  foreach suite : ['headers', 'projects', 'setup', 'from_source']
    test(
      suite,
      python,
      args: [pytest, files('consumers/test_@0@.py'.format(suite))],
      env: test_environment + {'KOPIX_BUILD': meson.global_build_root()},
      depends: [kopix_library, kopix_tool, have_python ? [python_module, python_files] : []],
      suite: suite == 'from_source' ? 'from_source' : 'consumers',
      timeout: 1800,
      priority: 1,
    )
  endforeach
endif
