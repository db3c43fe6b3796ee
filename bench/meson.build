google_benchmark = dependency('benchmark', required: extras['benchmarks'], include_type: 'system')
if not google_benchmark.found()
  subdir_done()
endif

bench_kernel_sources = files(
  'cases/arithmetic_cases.cpp',
  'cases/cliff_cases.cpp',
  'cases/fourier_cases.cpp',
  'cases/layout_cases.cpp',
  'cases/moving_cases.cpp',
  'cases/scan_cases.cpp',
  'cases/stack_cases.cpp',
  'cases/window_cases.cpp',
  'device.cpp',
)
if use_cuda
  bench_kernel_sources += files('peers/peer_cub.cpp')
endif
bench_plain_sources = files('check.cpp', 'check_fourier.cpp', 'main.cpp')
peer_deps = []
peers = []

if get_option('mdrange').allowed()
  bench_kernel_sources += files('peers/peer_mdrange.cpp')
  peers += 'MDRANGE'
endif

if have_npp
  bench_kernel_sources += files('peers/peer_npp.cpp', 'peers/peer_npp_windows.cpp')
  peer_deps += npp
  peers += 'NPP'
endif

cufft_option = get_option('cufft').require(use_cuda, error_message: 'cuFFT needs a Kokkos with CUDA')
cufft = dependency('cuda', modules: ['cufft'], required: cufft_option)
if cufft.found()
  bench_kernel_sources += files('peers/peer_cufft.cpp')
  peer_deps += cufft
  peers += 'CUFFT'
endif

single_fftw = dependency('fftw3f', required: get_option('fftw'), include_type: 'system')
fftw_threads = cpp.find_library('fftw3f_omp', required: get_option('fftw'))
if single_fftw.found() and fftw_threads.found()
  bench_plain_sources += files('peers/peer_fftw.cpp')
  peer_deps += [single_fftw, fftw_threads]
  peers += 'FFTW'
endif

# Debian's pkg-config file for OpenCV comes only with all of its modules; two are enough here.
opencv_option = get_option('opencv').require(gpu['back_end'] == '', error_message: 'OpenCV is the peer of CPU builds only')
opencv = dependency('opencv4', required: false, include_type: 'system')
if opencv_option.allowed() and not opencv.found() and import('fs').is_dir('/usr/include/opencv4')
  opencv = declare_dependency(
    include_directories: include_directories('/usr/include/opencv4', is_system: true),
    dependencies: [cpp.find_library('opencv_core'), cpp.find_library('opencv_imgproc')],
  )
endif
if opencv_option.require(opencv.found(), error_message: 'OpenCV was not found').allowed()
  bench_plain_sources += files('peers/peer_opencv.cpp')
  peer_deps += opencv
  peers += 'OPENCV'
endif

peer_args = []
foreach peer : peers
  peer_args += '-DKOPIX_WITH_' + peer
endforeach

kopix_bench = executable(
  'kopix-bench',
  use_cuda ? as_cuda.process(bench_kernel_sources) : bench_kernel_sources,
  bench_plain_sources,
  dependencies: [kopix_dep, reference_dep, google_benchmark, peer_deps, declare_dependency(compile_args: peer_args)],
  build_by_default: false,
  kwargs: kokkos_target + kokkos_pch,
)
benchmark(
  'kopix',
  kopix_bench,
  args: '--benchmark_out=' + meson.current_build_dir() / 'results.json',
  # A bound main thread would leave OpenCV, which has its own threads, a single core.
  env: {'OMP_PROC_BIND': 'false'},
  timeout: 600,
  verbose: true,
)
summary('Benchmark peers', peers, list_sep: ', ', section: 'Extras')
