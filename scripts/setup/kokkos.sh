# shellcheck shell=bash
# Finds or installs a Kokkos for the back end of back_end.sh. Each provider sets kokkos_dir, the folder of
# KokkosConfig.cmake.

kokkos_dir=
kokkos_link_args=()

# kokkos_setting NAME: prints what the Kokkos in kokkos_dir says of Kokkos_NAME.
kokkos_setting() { sed -n "s/^ *set(Kokkos_$1 \(.*\))\$/\1/p" "$kokkos_dir/KokkosConfigCommon.cmake"; }

find_installed_kokkos() {
  local probe
  # Several commands may be looking at once, so each has a folder of its own.
  probe=$(mktemp -d)
  if cmake -S "${root:?}/scripts/setup/find_kokkos" -B "$probe" -G Ninja >"${deps:?}/find_kokkos.log" 2>&1; then
    kokkos_dir=$(<"$probe/kokkos_dir")
  fi
  rm -rf "$probe"
  [[ -n $kokkos_dir || -z ${Kokkos_ROOT:-} ]] || die "Kokkos_ROOT=$Kokkos_ROOT holds no usable Kokkos; see .deps/find_kokkos.log"
  # After "scripts/dev env", CMake finds a private one, which must not outlast the choice that it was made for.
  [[ -n $kokkos_dir && ($kokkos_dir != "$deps"/* || -n ${Kokkos_ROOT:-}) && $kokkos_dir != "$deps"/kokkos-debian/* ]]
}

# An installed Kokkos decides the back end, unless the user has asked for another.
use_installed_kokkos() {
  # A Kokkos with CUDA looks for the toolkit.
  [[ $back_end != auto && $back_end != cuda ]] || find_nvcc || true
  find_installed_kokkos || return
  local its_back_end its_architecture
  for its_back_end in cuda hip openmp threads serial; do
    [[ ";$(kokkos_setting DEVICES);" != *";${its_back_end^^};"* ]] || break
  done
  its_architecture=$(kokkos_setting "${its_back_end^^}_ARCHITECTURES")
  if [[ ($back_end != auto && $back_end != "$its_back_end") || ${architecture:-$its_architecture} != "$its_architecture" ]]; then
    local mismatch="the Kokkos at $kokkos_dir is for $its_back_end${its_architecture:+ $its_architecture}"
    mismatch+=", not $back_end${architecture:+ $architecture}"
    [[ -z ${Kokkos_ROOT:-} ]] || die "$mismatch; unset Kokkos_ROOT, or KOPIX_BACK_END and KOPIX_ARCH"
    say "$mismatch"
    return 1
  fi
  back_end=$its_back_end
  architecture=$its_architecture
  why="the installed Kokkos is built for it"
  [[ -n $architecture || -z $(architecture_of_gpu) ]] || why+="; to use the GPU, set KOPIX_BACK_END=cuda"
  say "Kokkos: the one installed at $kokkos_dir"
}

wrap_value() { sed -n "s/^$1 = //p" "$root/subprojects/kokkos.wrap"; }

download_upstream_kokkos() {
  local archive
  [[ ! -e $deps/$(wrap_value directory)/complete ]] || return 0
  archive=$deps/$(wrap_value source_filename)
  curl --fail --silent --location --connect-timeout 5 --speed-limit 1000 --speed-time 10 \
    --output "$archive" "$(wrap_value source_url)" || return 1
  sha256sum --check --quiet <<<"$(wrap_value source_hash)  $archive" ||
    die "$archive does not have the checksum that subprojects/kokkos.wrap pins"
  tar -xzf "$archive" -C "$deps" || die "cannot unpack $archive"
  touch "$deps/$(wrap_value directory)/complete"
}

# Each choice has a Kokkos of its own, so that what was installed with an earlier one keeps working.
upstream_prefix() {
  local name
  name=$(wrap_value directory)-$back_end${architecture:+-$architecture}
  [[ $back_end != cuda ]] || name+=-nvcc$(nvcc_version "${nvcc:?}")
  [[ -z ${CXX:-} ]] || name+=-$(basename "$(host_compiler)")
  echo "$deps/$name"
}

build_upstream_kokkos() {
  local prefix=$1 source options=("-DKokkos_ENABLE_${back_end^^}=ON")
  source=$deps/$(wrap_value directory)
  [[ -z $architecture ]] || options+=(-DKokkos_ENABLE_OPENMP=ON "-DKokkos_ARCH_$(kokkos_architecture "$architecture")=ON")
  [[ $back_end != cuda ]] || options+=("-DCMAKE_CXX_COMPILER=$source/bin/nvcc_wrapper")
  [[ $back_end != hip ]] || options+=(-DKokkos_ENABLE_ROCTHRUST=OFF)
  say "building Kokkos into ${prefix#"$root"/} with ${options[*]}"
  rm -rf "$prefix" "$prefix-build"
  (
    NVCC_WRAPPER_DEFAULT_COMPILER=$(host_compiler)
    export NVCC_WRAPPER_DEFAULT_COMPILER
    cmake -S "$source" -B "$prefix-build" -G Ninja "${options[@]}" -DCMAKE_BUILD_TYPE=Release -DCMAKE_CXX_STANDARD=20 \
      -DCMAKE_POSITION_INDEPENDENT_CODE=ON -DCMAKE_INSTALL_LIBDIR=lib "-DCMAKE_INSTALL_PREFIX=$prefix" &&
      cmake --build "$prefix-build" --parallel "$(nproc)" && cmake --install "$prefix-build"
  ) >"$prefix.log" 2>&1 || die "Kokkos did not build; see ${prefix#"$root"/}.log"
  rm -rf "$prefix-build"
  touch "$prefix/complete"
}

use_upstream_kokkos() {
  local prefix
  prefix=$(upstream_prefix)
  if [[ ! -e $prefix/complete ]]; then
    # Debian's serves as well, and a machine that has it could not download this one before.
    [[ $back_end != openmp || ! -e $deps/kokkos-debian/complete ]] && download_upstream_kokkos || return
    build_upstream_kokkos "$prefix"
  fi
  kokkos_dir=$prefix/lib/cmake/Kokkos
  say "Kokkos: the upstream release in ${prefix#"$root"/}"
}

# Debian has Kokkos 5 only in unstable, and it needs newer C and C++ runtimes.
unpack_debian_kokkos() {
  local prefix=$deps/kokkos-debian
  say "cannot download Kokkos's release, so trying Debian's package; to use your own, set Kokkos_ROOT"
  unpack_debian_packages "$prefix" libkokkos-dev/sid '?name(^libkokkos[0-9.]+$)' libc6/trixie libstdc++6/trixie libgcc-s1/trixie

  # The package names an absolute include folder, and two archives that it does not ship.
  local libraries
  libraries=$(debian_libraries)
  sed -i "s|\"/usr/include/kokkos\"|\"\${_IMPORT_PREFIX}/include/kokkos\"|" "$libraries/cmake/Kokkos/KokkosTargets.cmake"
  ar rcs "$libraries/libkokkosalgorithms.a"
  ar rcs "$libraries/libkokkossimd.a"
  touch "$prefix/complete"
}

debian_libraries() { echo "$deps/kokkos-debian/usr/lib/$(g++ -print-multiarch)"; }

use_debian_kokkos() {
  [[ -e $deps/kokkos-debian/complete ]] || unpack_debian_kokkos
  local libraries
  libraries=$(debian_libraries)
  local loaders=("$libraries"/ld-linux-*.so.*)
  kokkos_dir=$libraries/cmake/Kokkos
  kokkos_link_args=("-Wl,--dynamic-linker=${loaders[0]}" "-Wl,-rpath,$libraries" '-Wl,--disable-new-dtags'
    '-Wl,--allow-shlib-undefined')
  say "Kokkos: Debian's package in .deps/kokkos-debian"
}

choose_kokkos() {
  read_choice
  local asked=$back_end
  kokkos_is_installed=true
  if ! use_installed_kokkos; then
    kokkos_is_installed=false
    complete_choice
    if ! use_upstream_kokkos; then
      if [[ $back_end != openmp ]]; then
        why="Kokkos's release cannot be downloaded, and Debian's package has only OpenMP"
        [[ $asked == auto ]] || die "cannot build for $back_end: $why; install a Kokkos, and set Kokkos_ROOT"
        back_end=openmp
        architecture=
      fi
      use_debian_kokkos
    fi
  fi
}

provide_kokkos() {
  choose_kokkos
  # An installed Kokkos for a GPU still needs its compiler.
  if "$kokkos_is_installed"; then complete_choice; fi
  say_choice
}

# Prints the Meson native file that selects the provided Kokkos and its compilers.
kokkos_native_file() {
  local argument link_args=
  for argument in "${kokkos_link_args[@]}"; do link_args+="'$argument', "; done
  printf '%s\n' "# $back_end $architecture, CXX=${CXX:-}" '[built-in options]' "cmake_prefix_path = ['$kokkos_dir']" \
    "cpp_link_args = [$link_args]"
  if [[ $back_end == cuda ]]; then
    printf '%s\n' "cuda_ccbindir = '$(host_compiler)'" '[binaries]' "# CUDA $(nvcc_version "$nvcc")" "cuda = '$nvcc'"
  fi
}
