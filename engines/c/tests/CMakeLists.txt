# Builds the tests and the SDL program against an installed copy of Sutler.
cmake_minimum_required(VERSION 3.20)
project(SutlerTests LANGUAGES C)

set(CMAKE_C_STANDARD 99)
set(CMAKE_C_EXTENSIONS OFF)
set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
add_compile_options(-g -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Werror ${sanitizers})
add_link_options(${sanitizers})
add_compile_definitions(_XOPEN_SOURCE=700)

find_package(Sutler 0.1 REQUIRED)
find_package(Threads REQUIRED)
add_subdirectory(../examples/sdl sdl)
enable_testing()

add_library(rig STATIC rig.c gpu.c)
target_include_directories(rig PRIVATE $<TARGET_PROPERTY:Sutler::shared,INTERFACE_INCLUDE_DIRECTORIES>)

function(add_suite name)
  add_executable(${name} ${name}.c)
  target_link_libraries(${name} PRIVATE rig ${ARGN})
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES TIMEOUT 60)
endfunction()

foreach(name cells files images kinds loading values)
  add_suite(${name} Sutler::shared)
endforeach()
add_suite(loaders Sutler::static)
add_suite(reloading Sutler::shared Threads::Threads)
add_suite(streaming Sutler::shared Threads::Threads)
add_suite(misuse Sutler::shared Threads::Threads)
add_suite(screen show)
