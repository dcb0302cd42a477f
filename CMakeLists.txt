# Builds the C library with Cargo, and gives the targets tepui::static, tepui::shared and
# tepui::tepui, which is one of those by BUILD_SHARED_LIBS. docs/c.md is the manual.
cmake_minimum_required(VERSION 3.21)

file(STRINGS "${CMAKE_CURRENT_LIST_DIR}/Cargo.toml" version REGEX "^version = " LIMIT_COUNT 1)
string(REGEX MATCH "[0-9.]+" version "${version}")
project(tepui VERSION "${version}" LANGUAGES C)

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

find_program(TEPUI_CARGO cargo HINTS "$ENV{CARGO_HOME}/bin" "$ENV{HOME}/.cargo/bin" REQUIRED)
set(TEPUI_CARGO_PROFILE library CACHE STRING "The Cargo profile; dev builds faster and runs slower")
set(TEPUI_CARGO_TARGET "" CACHE STRING "The Rust target, if it is not this machine")
set(TEPUI_CARGO_TARGET_DIR "${PROJECT_BINARY_DIR}/cargo" CACHE PATH "Where Cargo builds")
option(TEPUI_INSTALL "Install the library with its CMake package" "${PROJECT_IS_TOP_LEVEL}")

set(crate "${PROJECT_SOURCE_DIR}/crates/tepui-c")
string(REGEX REPLACE "^dev$" debug profile_folder "${TEPUI_CARGO_PROFILE}")
cmake_path(APPEND TEPUI_CARGO_TARGET_DIR ${TEPUI_CARGO_TARGET} "${profile_folder}" OUTPUT_VARIABLE built)
if(TEPUI_CARGO_TARGET)
  set(target_flag "--target=${TEPUI_CARGO_TARGET}")
else()
  set(target_flag)
endif()

set(tepui_include_dir "${crate}/include")
set(tepui_library_dir "${built}")
set(tepui_runtime_dir "${built}")
include("${crate}/cmake/tepui-targets.cmake")

# Cargo knows best whether there is anything to do.
add_custom_target(tepui-cargo ALL
  COMMAND "${TEPUI_CARGO}" build --quiet --locked --package tepui-c ${target_flag}
          --profile "${TEPUI_CARGO_PROFILE}" --target-dir "${TEPUI_CARGO_TARGET_DIR}"
  BYPRODUCTS ${tepui_libraries} ${tepui_runtime}
  WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
  COMMENT "Building tepui with Cargo"
  USES_TERMINAL VERBATIM)
add_dependencies(tepui::static tepui-cargo)
add_dependencies(tepui::shared tepui-cargo)

if(TEPUI_INSTALL)
  set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/tepui")
  configure_package_config_file("${crate}/cmake/tepui-config.cmake.in" tepui-config.cmake
    INSTALL_DESTINATION "${package_dir}"
    PATH_VARS CMAKE_INSTALL_BINDIR CMAKE_INSTALL_INCLUDEDIR CMAKE_INSTALL_LIBDIR)
  write_basic_package_version_file(tepui-config-version.cmake COMPATIBILITY SameMinorVersion)

  # Its paths start from its own folder, so that the installation can be moved.
  file(RELATIVE_PATH to_include "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
  list(TRANSFORM tepui_system_libraries PREPEND -l OUTPUT_VARIABLE private_libraries)
  list(JOIN private_libraries " " private_libraries)
  configure_file("${crate}/cmake/tepui.pc.in" tepui.pc @ONLY)

  install(DIRECTORY "${crate}/include/" TYPE INCLUDE)
  install(FILES ${tepui_libraries} TYPE LIB)
  install(FILES ${tepui_runtime} TYPE BIN)
  install(FILES "${PROJECT_BINARY_DIR}/tepui.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
  install(FILES "${PROJECT_BINARY_DIR}/tepui-config.cmake" "${PROJECT_BINARY_DIR}/tepui-config-version.cmake"
                "${crate}/cmake/tepui-targets.cmake"
          DESTINATION "${package_dir}")
endif()
