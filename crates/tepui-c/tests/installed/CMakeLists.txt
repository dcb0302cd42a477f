# Two programs that use an installed tepui: one in C by pkg-config, and one in C++ by its CMake package.
cmake_minimum_required(VERSION 3.21)
project(installed LANGUAGES C CXX)

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(tepui 0.1 REQUIRED)
pkg_check_modules(shared REQUIRED IMPORTED_TARGET tepui)

set(CMAKE_C_STANDARD 99)
set(CMAKE_CXX_STANDARD 11)
add_compile_options(-Wall -Wextra -Wpedantic -Werror -UNDEBUG)

add_executable(from-c from_c.c)
target_link_libraries(from-c PRIVATE PkgConfig::shared)
add_executable(from-cpp from_cpp.cpp)
target_link_libraries(from-cpp PRIVATE tepui::tepui Threads::Threads)
