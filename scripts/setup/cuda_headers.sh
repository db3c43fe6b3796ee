# shellcheck shell=bash
# Lets nvcc compile the library on a machine that has neither a GPU nor a Kokkos built for CUDA.

provide_nvcc() {
  command -v nvcc >/dev/null && return
  install_python_tools cuda
  local toolkits=("${deps:?}"/venv/lib/python3*/site-packages/nvidia/cu13)
  PATH=${toolkits[0]}/bin:$PATH
  # The wheels keep their libraries in lib, where nvcc does not look.
  ln -sfn lib "${toolkits[0]}/lib64"
}

# A host-only Kokkos still ships the CUDA back end's headers. Switch them on in a copy: that is enough to
# compile, though not to link.
use_cuda_headers() {
  if grep -q 'set(Kokkos_DEVICES .*CUDA' "${kokkos_dir:?}/KokkosConfigCommon.cmake"; then return; fi
  local copy=$deps/kokkos-cuda-headers prefix=${kokkos_dir%/lib*/cmake/Kokkos} config version
  config=$(find "$prefix/include" -name KokkosCore_config.h -print -quit)
  version=$(sed -n 's/^set(PACKAGE_VERSION "\(.*\)")/\1/p' "$kokkos_dir/KokkosConfigVersion.cmake")
  rm -rf "$copy"
  mkdir -p "$copy"
  cp -a "$(dirname "$config")" "$copy/include"
  printf '#define %s\n' KOKKOS_ENABLE_CUDA 'KOKKOS_ARCH_NVIDIA_GPU 90' KOKKOS_ARCH_HOPPER KOKKOS_ARCH_HOPPER90 \
    >>"$copy/include/KokkosCore_config.h"
  echo '#define DESUL_ATOMICS_ENABLE_CUDA' >>"$copy/include/desul/atomics/Config.hpp"
  echo '#include <fwd/Kokkos_Fwd_CUDA.hpp>' >>"$copy/include/KokkosCore_Config_FwdBackend.hpp"
  echo '#include <setup/Kokkos_Setup_Cuda.hpp>' >>"$copy/include/KokkosCore_Config_SetupBackend.hpp"
  echo '#include <decl/Kokkos_Declare_CUDA.hpp>' >>"$copy/include/KokkosCore_Config_DeclareBackend.hpp"
  # Unchanged time stamps keep the next build incremental.
  find "$copy/include" -newer "$config" -exec touch -r "$config" {} +
  cat >"$copy/KokkosConfig.cmake" <<CMAKE
add_library(Kokkos::kokkos INTERFACE IMPORTED)
set_target_properties(Kokkos::kokkos PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "$copy/include")
$(sed -n 's/^set(Kokkos_DEVICES /&CUDA;/p' "$kokkos_dir/KokkosConfigCommon.cmake")
set(Kokkos_VERSION $version)
set(Kokkos_CUDA_ARCHITECTURES 90)
CMAKE
  cp "$kokkos_dir/KokkosConfigVersion.cmake" "$copy"
  kokkos_dir=$copy
  # shellcheck disable=SC2034  # kokkos_native_file reads it
  kokkos_link_args=()
  # CMake would prefer this to the copy.
  unset Kokkos_ROOT
}
