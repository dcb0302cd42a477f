cmake_minimum_required(VERSION 3.21)
project(shaders NONE)

find_program(GLSLANG glslangValidator REQUIRED)
find_program(TEPUI tepui REQUIRED)

# Compiles and optimizes each GLSL file NAME to NAME.spv in the build folder.
function(add_shaders target)
  set(results)
  foreach(source IN LISTS ARGN)
    cmake_path(ABSOLUTE_PATH source NORMALIZE)
    cmake_path(GET source FILENAME name)
    set(stem "${CMAKE_CURRENT_BINARY_DIR}/${name}")
    add_custom_command(
      OUTPUT "${stem}.raw"
      COMMAND "${GLSLANG}" -V --quiet --depfile "${stem}.d" "${source}" -o "${stem}.raw"
      DEPENDS "${source}"
      DEPFILE "${stem}.d"
      VERBATIM)
    # Depending on the program rebuilds the shaders when another version is installed.
    add_custom_command(
      OUTPUT "${stem}.spv"
      COMMAND "${TEPUI}" opt -O "${stem}.raw" -o "${stem}.spv"
      DEPENDS "${stem}.raw" "${TEPUI}"
      VERBATIM)
    list(APPEND results "${stem}.spv")
  endforeach()
  add_custom_target(${target} ALL DEPENDS ${results})
endfunction()

add_shaders(shaders ../blur.frag ../squares.comp)
