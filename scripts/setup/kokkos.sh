# shellcheck shell=bash
# Finds or installs a Kokkos. Each provider sets kokkos_dir, the folder of KokkosConfig.cmake.

kokkos_dir=
kokkos_link_args=()

use_installed_kokkos() {
  local probe
  # Several commands may be looking at once, so each has a folder of its own.
  probe=$(mktemp -d)
  if cmake -S "${root:?}/scripts/setup/find_kokkos" -B "$probe" -G Ninja >"${deps:?}/find_kokkos.log" 2>&1; then
    kokkos_dir=$(<"$probe/kokkos_dir")
  fi
  rm -rf "$probe"
  if [[ -z $kokkos_dir ]]; then
    [[ -z ${Kokkos_ROOT:-} ]] || die "Kokkos_ROOT=$Kokkos_ROOT holds no usable Kokkos; see .deps/find_kokkos.log"
    return 1
  fi
  # After "scripts/dev env", CMake finds the private copy, which needs its link flags.
  [[ $kokkos_dir != "$deps"/kokkos-debian/* ]] || return 1
  say "Kokkos: the one installed at $kokkos_dir"
}

wrap_value() { sed -n "s/^$1 = //p" "$root/subprojects/kokkos.wrap"; }

download_upstream_kokkos() {
  local archive
  archive=$deps/$(wrap_value source_filename)
  curl --fail --silent --location --connect-timeout 5 --speed-limit 1000 --speed-time 10 \
    --output "$archive" "$(wrap_value source_url)" || return 1
  sha256sum --check --quiet <<<"$(wrap_value source_hash)  $archive" ||
    die "$archive does not have the checksum that subprojects/kokkos.wrap pins"
  tar -xzf "$archive" -C "$deps" || die "cannot unpack $archive"
}

build_upstream_kokkos() {
  local source options=(-DKokkos_ENABLE_OPENMP=ON)
  source=$deps/$(wrap_value directory)
  if command -v nvcc >/dev/null && nvidia-smi -L >/dev/null 2>&1; then
    # Kokkos detects the architecture of the GPU that is present.
    options+=(-DKokkos_ENABLE_CUDA=ON "-DCMAKE_CXX_COMPILER=$source/bin/nvcc_wrapper")
  fi
  say "building $(wrap_value directory) into .deps/kokkos-upstream with ${options[*]}"
  {
    cmake -S "$source" -B "$source/build" -G Ninja "${options[@]}" -DCMAKE_BUILD_TYPE=Release \
      -DCMAKE_CXX_STANDARD=20 -DCMAKE_POSITION_INDEPENDENT_CODE=ON -DCMAKE_INSTALL_LIBDIR=lib \
      "-DCMAKE_INSTALL_PREFIX=$deps/kokkos-upstream" &&
      cmake --build "$source/build" && cmake --install "$source/build"
  } >"$deps/kokkos-upstream.log" 2>&1 || die "Kokkos did not build; see .deps/kokkos-upstream.log"
  touch "$deps/kokkos-upstream/complete"
}

use_upstream_kokkos() {
  kokkos_dir=$deps/kokkos-upstream/lib/cmake/Kokkos
  say "Kokkos: the upstream release in .deps/kokkos-upstream"
}

# Debian has Kokkos 5 only in unstable. Unpack it, with the newer C and C++ runtimes that it needs, into a
# private prefix; the system stays as it is.
unpack_debian_kokkos() {
  local prefix=$deps/kokkos-debian apt=$deps/apt mirror suite package
  # shellcheck disable=SC2016  # $(SITE) is apt's own placeholder
  local list_mirrors=(apt-get indextargets --format '$(SITE)' 'Label: Debian')
  [[ -n $("${list_mirrors[@]}" 2>/dev/null) ]] || apt-get update -qq || true
  mirror=$("${list_mirrors[@]}" 2>/dev/null | sed -n 1p)
  [[ -n $mirror ]] || die "found no Kokkos, and reached neither its release nor a Debian mirror; install one and set Kokkos_ROOT"

  say "unpacking Debian's libkokkos-dev into .deps/kokkos-debian"
  rm -rf "$prefix" "$apt"
  mkdir -p "$apt/lists/partial" "$apt/cache" "$apt/debs"
  local options=(-qq "-oDir::Etc::SourceList=$apt/sources.list" -oDir::Etc::SourceParts=- "-oDir::State::Lists=$apt/lists"
    "-oDir::Cache=$apt/cache" "-oAPT::Sandbox::User=$(id -un)")
  # The machine's own keyring may predate the newer suites' keys; its own suite vouches for a current one.
  (cd "$apt" && apt-get -qq "-oAPT::Sandbox::User=$(id -un)" download debian-archive-keyring)
  dpkg -x "$apt"/debian-archive-keyring_*.deb "$apt/keyring"
  for suite in sid trixie; do
    echo "deb [signed-by=$apt/keyring/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $suite main"
  done >"$apt/sources.list"
  apt-get "${options[@]}" update
  (
    cd "$apt/debs" || exit
    apt-get "${options[@]}" download libkokkos-dev/sid libc6/trixie libstdc++6/trixie libgcc-s1/trixie
    apt-get "${options[@]}" download "$(dpkg -f libkokkos-dev_*.deb Depends | grep -o 'libkokkos[0-9.]*')/sid"
  )
  for package in "$apt"/debs/*.deb; do dpkg -x "$package" "$prefix"; done
  rm -rf "$apt"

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
  local libraries
  libraries=$(debian_libraries)
  local loaders=("$libraries"/ld-linux-*.so.*)
  kokkos_dir=$libraries/cmake/Kokkos
  kokkos_link_args=("-Wl,--dynamic-linker=${loaders[0]}" "-Wl,-rpath,$libraries" '-Wl,--disable-new-dtags'
    '-Wl,--allow-shlib-undefined')
  say "Kokkos: Debian's package in .deps/kokkos-debian. It is OpenMP only: this build has no GPU back end"
}

provide_kokkos() {
  if use_installed_kokkos; then
    return
  elif [[ -e $deps/kokkos-upstream/complete ]]; then
    use_upstream_kokkos
  elif [[ -e $deps/kokkos-debian/complete ]]; then
    use_debian_kokkos
  elif download_upstream_kokkos; then
    build_upstream_kokkos
    use_upstream_kokkos
  else
    say "cannot download the upstream release of Kokkos; falling back on Debian's package"
    unpack_debian_kokkos
    use_debian_kokkos
  fi
}

# Prints the Meson native file that selects the provided Kokkos.
kokkos_native_file() {
  local argument link_args=
  for argument in "${kokkos_link_args[@]}"; do link_args+="'$argument', "; done
  printf '%s\n' '[built-in options]' "cmake_prefix_path = ['$kokkos_dir']" "cpp_link_args = [$link_args]"
}
