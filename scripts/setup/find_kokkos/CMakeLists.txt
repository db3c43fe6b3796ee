# Writes where CMake finds an installed Kokkos; fails if it finds none.
cmake_minimum_required(VERSION 3.22)
project(find_kokkos CXX)
find_package(Kokkos 4.7.01 REQUIRED)
file(WRITE "${CMAKE_BINARY_DIR}/kokkos_dir" "${Kokkos_DIR}")
