cmake_minimum_required(VERSION 3.20)
project(SutlerSdl LANGUAGES C)

find_package(SDL2 REQUIRED)
find_package(Sutler REQUIRED)

add_library(show STATIC show.c lettering.c)
target_include_directories(show PUBLIC .)
target_link_libraries(show PUBLIC Sutler::shared SDL2::SDL2)

add_executable(sutler-sdl main.c)
target_link_libraries(sutler-sdl PRIVATE show)
