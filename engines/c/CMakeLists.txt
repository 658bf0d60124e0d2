# Has Cargo build the libraries, and installs them with the header and their package files.
cmake_minimum_required(VERSION 3.20)
file(STRINGS ../Cargo.toml version REGEX "^version = " LIMIT_COUNT 1)
string(REGEX MATCH "[0-9.]+" version "${version}")
project(Sutler VERSION ${version} LANGUAGES C)

if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux" OR CMAKE_CROSSCOMPILING)
  message(FATAL_ERROR "This installs on Linux alone. Elsewhere, run `cargo build --release -p sutler-c`.")
endif()

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)
find_program(CARGO cargo REQUIRED)

set(target_dir "${CMAKE_CURRENT_BINARY_DIR}/cargo")
if(DEFINED ENV{CARGO_TARGET_DIR})
  get_filename_component(target_dir "$ENV{CARGO_TARGET_DIR}" ABSOLUTE)
endif()
if(CMAKE_BUILD_TYPE STREQUAL "Debug")
  set(profile dev)
  set(built "${target_dir}/debug")
else()
  set(profile release)
  set(built "${target_dir}/release")
endif()
add_custom_target(libraries ALL
  COMMAND "${CARGO}" build --package sutler-c --profile ${profile} --target-dir "${target_dir}"
  WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}" USES_TERMINAL VERBATIM)

# build.rs gives the library this same name.
set(soname libsutler.so.0)
set(system_libraries "-lm -ldl -lpthread -lrt -lutil")
set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/Sutler")

# Both files find the rest from their own place, so an installed copy can be moved.
configure_package_config_file(cmake/SutlerConfig.cmake.in SutlerConfig.cmake
  INSTALL_DESTINATION "${package_dir}" PATH_VARS CMAKE_INSTALL_INCLUDEDIR CMAKE_INSTALL_LIBDIR)
write_basic_package_version_file(SutlerConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
file(RELATIVE_PATH pc_to_headers "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
configure_file(cmake/sutler.pc.in sutler.pc @ONLY)
file(CREATE_LINK ${soname} "${CMAKE_CURRENT_BINARY_DIR}/libsutler.so" SYMBOLIC)

install(FILES include/sutler.h TYPE INCLUDE)
install(FILES "${built}/libsutler.so" TYPE LIB RENAME ${soname})
install(FILES "${built}/libsutler.a" "${CMAKE_CURRENT_BINARY_DIR}/libsutler.so" TYPE LIB)
install(FILES "${CMAKE_CURRENT_BINARY_DIR}/sutler.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
install(FILES "${CMAKE_CURRENT_BINARY_DIR}/SutlerConfig.cmake"
  "${CMAKE_CURRENT_BINARY_DIR}/SutlerConfigVersion.cmake" DESTINATION "${package_dir}")
