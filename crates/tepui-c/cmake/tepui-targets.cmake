# Defines the targets for the files in tepui_include_dir, tepui_library_dir and, on Windows,
# tepui_runtime_dir. It lists the libraries in tepui_libraries and tepui_runtime.

add_library(tepui::static STATIC IMPORTED GLOBAL)
add_library(tepui::shared SHARED IMPORTED GLOBAL)

set(tepui_static "${tepui_library_dir}/${CMAKE_STATIC_LIBRARY_PREFIX}tepui_c${CMAKE_STATIC_LIBRARY_SUFFIX}")
if(WIN32)
  set(tepui_runtime "${tepui_runtime_dir}/tepui_c.dll")
  set(tepui_shared "${tepui_library_dir}/${CMAKE_STATIC_LIBRARY_PREFIX}tepui_c.dll${CMAKE_STATIC_LIBRARY_SUFFIX}")
  set_target_properties(tepui::shared PROPERTIES IMPORTED_LOCATION "${tepui_runtime}" IMPORTED_IMPLIB "${tepui_shared}")
else()
  set(tepui_runtime)
  set(tepui_shared "${tepui_library_dir}/libtepui_c${CMAKE_SHARED_LIBRARY_SUFFIX}")
  set_target_properties(tepui::shared PROPERTIES IMPORTED_LOCATION "${tepui_shared}")
endif()
set(tepui_libraries "${tepui_static}" "${tepui_shared}")

# What Rust's standard library needs.
if(WIN32)
  set(tepui_system_libraries ntdll userenv ws2_32 dbghelp)
elseif(APPLE OR ANDROID)
  set(tepui_system_libraries m ${CMAKE_DL_LIBS})
else()
  set(tepui_system_libraries m pthread ${CMAKE_DL_LIBS})
endif()

set_target_properties(tepui::static PROPERTIES
  IMPORTED_LOCATION "${tepui_static}" INTERFACE_LINK_LIBRARIES "${tepui_system_libraries}")
set_target_properties(tepui::static tepui::shared PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${tepui_include_dir}")

if(BUILD_SHARED_LIBS)
  add_library(tepui::tepui ALIAS tepui::shared)
else()
  add_library(tepui::tepui ALIAS tepui::static)
endif()
