cmake_minimum_required(VERSION 3.16)
project(sluice VERSION 0.1.0 LANGUAGES C)

option(SLUICE_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bin)
set(GENERATED ${CMAKE_BINARY_DIR}/generated)

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
find_program(PROTOC_C protoc-c REQUIRED)
pkg_check_modules(EVENT REQUIRED IMPORTED_TARGET libevent_core)
pkg_check_modules(SQLITE REQUIRED IMPORTED_TARGET sqlite3)
pkg_check_modules(POSTGRES REQUIRED IMPORTED_TARGET libpq)
pkg_check_modules(HWLOC REQUIRED IMPORTED_TARGET hwloc)
pkg_check_modules(TLS REQUIRED IMPORTED_TARGET libevent_openssl libssl libcrypto)
pkg_check_modules(CRYPTO REQUIRED IMPORTED_TARGET libcrypto)
pkg_check_modules(ZLIB REQUIRED IMPORTED_TARGET zlib)
pkg_check_modules(HTTP REQUIRED IMPORTED_TARGET libevent_extra)
pkg_check_modules(CURL REQUIRED IMPORTED_TARGET libcurl)
pkg_check_modules(YAML REQUIRED IMPORTED_TARGET yaml-0.1)
find_path(DYGRAPHS dygraph.min.js PATHS /usr/share/javascript/dygraphs REQUIRED)
find_path(PAM_HEADERS security/pam_appl.h REQUIRED) # The library is loaded when a job needs it.
# Loading these two as shared libraries would add a sixth to the start of every command.
find_library(PROTOBUF NAMES libprotobuf-c.a protobuf-c REQUIRED)
find_library(JANSSON NAMES libjansson.a jansson REQUIRED)
pkg_check_modules(CMOCKA IMPORTED_TARGET cmocka)

add_compile_definitions(_GNU_SOURCE SLUICE_VERSION="${PROJECT_VERSION}")
include_directories(src)
include_directories(SYSTEM ${GENERATED})

# Callbacks leave parameters unused, and initialisers leave the rest of a structure zero.
add_compile_options(-Wall -Wextra -Werror -Wshadow -Wvla -Wstrict-prototypes
  -Wmissing-prototypes -Wformat-security -Wno-unused-parameter -Wno-missing-field-initializers
  -fstack-protector-strong)
if(SLUICE_SANITIZE)
  # Reports need only the lines, and the rest of -g would add half to the time of this build.
  add_compile_options(-O1 -g1 -fsanitize=address,undefined -fno-sanitize-recover=all
    -fno-omit-frame-pointer)
  add_link_options(-fsanitize=address,undefined)
  # The tests start commands by the ten thousand, and each then starts a third sooner.
  add_link_options("$<$<C_COMPILER_ID:GNU>:-static-libasan;-static-libubsan>")
else()
  add_compile_options(-O2 -g -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2)
endif()

# A program loads only the libraries that it calls: each one slows every command's start.
add_link_options(-Wl,--as-needed)

file(MAKE_DIRECTORY ${GENERATED})
file(GLOB PROTO_FILES CONFIGURE_DEPENDS src/wire/*.proto)
list(TRANSFORM PROTO_FILES REPLACE "^.*/(.*)\\.proto$" "${GENERATED}/wire/\\1.pb-c.c"
  OUTPUT_VARIABLE PROTO_SOURCES)
list(TRANSFORM PROTO_SOURCES REPLACE "c$" "h" OUTPUT_VARIABLE PROTO_HEADERS)
add_custom_command(
  OUTPUT ${PROTO_SOURCES} ${PROTO_HEADERS}
  COMMAND ${PROTOC_C} -I ${CMAKE_SOURCE_DIR}/src --c_out=${GENERATED} ${PROTO_FILES}
  DEPENDS ${PROTO_FILES})

# layer(FOLDER LIBRARY...): all of src/FOLDER but its programs' main files, as a library.
function(layer folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/${folder}/*.c)
  list(FILTER sources EXCLUDE REGEX "/main\\.c$|/src/workloads/hosts/")
  add_library(${folder} STATIC ${sources})
  target_link_libraries(${folder} PUBLIC ${ARGN})
endfunction()

function(program name main library)
  add_executable(${name} ${main})
  target_link_libraries(${name} ${library})
  set(PROGRAMS ${PROGRAMS} ${name} PARENT_SCOPE)
endfunction()

layer(base PkgConfig::EVENT Threads::Threads)
layer(model base)
layer(engine model m)
# The engine is many short functions in many files, which run a tenth faster when inlined. The
# objects hold plain code too, so that the tests link quickly.
if(NOT SLUICE_SANITIZE AND CMAKE_C_COMPILER_ID STREQUAL GNU)
  foreach(hot base model engine)
    target_compile_options(${hot} PRIVATE -O3 -flto -ffat-lto-objects)
  endforeach()
  add_link_options(-flto=auto)
endif()
layer(wire model ${PROTOBUF} PkgConfig::TLS)
target_sources(wire PRIVATE ${PROTO_SOURCES})
layer(store model PkgConfig::SQLITE PkgConfig::POSTGRES PkgConfig::CRYPTO)
layer(client wire ${JANSSON})
layer(lsf client)
layer(torque client m)
layer(workloads model PkgConfig::YAML ${JANSSON} m)
layer(controller engine store lsf torque)
layer(node lsf torque PkgConfig::HWLOC ${CMAKE_DL_LIBS} util)
layer(cli lsf torque)
layer(sim engine lsf torque PkgConfig::ZLIB)
layer(kube engine workloads client PkgConfig::CURL PkgConfig::HTTP PkgConfig::TLS)
layer(web lsf torque PkgConfig::HTTP)

# Each CRD becomes a row of a table in C: its name, and its text.
file(GLOB crds CONFIGURE_DEPENDS packaging/kubernetes/crds/*.yaml)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${crds})
set(crd_rows "")
foreach(crd ${crds})
  file(STRINGS ${crd} name REGEX "^  name: " LIMIT_COUNT 1)
  string(REPLACE "  name: " "" name "${name}")
  file(READ ${crd} text HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" text "${text}")
  string(APPEND crd_rows "{\"${name}\", \"${text}\"},\n")
endforeach()
file(GENERATE OUTPUT ${GENERATED}/crds.inc CONTENT "${crd_rows}")

# The assembler takes in each file that `sluice web` serves, so that the program needs none.
file(GLOB assets CONFIGURE_DEPENDS src/web/page/* src/web/openapi.json)
list(APPEND assets ${DYGRAPHS}/dygraph.min.js ${DYGRAPHS}/dygraph.css)
set(asset_rows "")
foreach(asset ${assets})
  get_filename_component(name ${asset} NAME)
  string(MAKE_C_IDENTIFIER asset_${name} symbol)
  string(APPEND asset_rows "ASSET(${symbol}, \"${name}\", \"${asset}\")\n")
endforeach()
file(GENERATE OUTPUT ${GENERATED}/assets.inc CONTENT "${asset_rows}")
set_source_files_properties(src/web/assets.c PROPERTIES OBJECT_DEPENDS "${assets}")

program(sluiced src/controller/main.c controller)
program(sluice-node src/node/daemon/main.c node)
program(sluice-job src/node/job/main.c node)
program(sluice src/cli/main.c cli)
# A command at a fixed address has no tables to relocate. It has no more rights than its caller.
target_link_options(sluice PRIVATE -no-pie)
# Otherwise every supervisor would look up each function for itself.
target_link_options(sluice-job PRIVATE -Wl,-z,now)
program(sluice-sim src/sim/main.c sim)
program(sluice-kube src/kube/main.c kube)
program(sluice-web src/web/main.c web)
program(sluice-store src/controller/backup/main.c controller)
program(sluice-connector src/controller/cloud/main.c controller)

# Apart from its layer, so that what only reads manifests needs no client.
file(GLOB submit_sources CONFIGURE_DEPENDS src/workloads/hosts/*.c)
list(FILTER submit_sources EXCLUDE REGEX "/main\\.c$")
add_library(submit STATIC ${submit_sources})
target_link_libraries(submit PUBLIC workloads lsf)
program(sluice-submit src/workloads/hosts/main.c submit)

# tool(NAME LIBRARIES SOURCE_PATTERN...): a part of the benchmarks, built only on request.
add_custom_target(bench-tools)
function(tool name libraries)
  file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
  add_executable(${name} EXCLUDE_FROM_ALL ${sources})
  target_include_directories(${name} PRIVATE bench)
  target_link_libraries(${name} ${libraries})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR})
  add_dependencies(bench-tools ${name})
endfunction()

tool(bench-scale "engine;lsf" bench/scale*.c bench/site/*.c)
tool(bench-crowd lsf bench/crowd/*.c bench/site/*.c)
tool(bench-floor node bench/floor.c)

# Each command that a family's sources define gets a row in its table, and a link to the one program.
function(commands family)
  file(GLOB_RECURSE sources src/${family}/commands/*.c)
  set(rows "")
  set(names "")
  foreach(source ${sources})
    file(STRINGS ${source} commands REGEX "^const struct [a-z]+_command [a-z0-9_]+_command")
    string(REGEX MATCHALL "[a-z0-9_]+_command =" commands "${commands}")
    list(TRANSFORM commands REPLACE "_command =" "")
    foreach(command ${commands})
      string(APPEND rows "COMMAND(${command})\n")
      list(APPEND names ${command})
      add_custom_command(TARGET sluice POST_BUILD COMMAND
        ${CMAKE_COMMAND} -E create_symlink sluice ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${command})
    endforeach()
  endforeach()
  file(GENERATE OUTPUT ${GENERATED}/${family}_commands.inc CONTENT "${rows}")
  set(NAMES_${family} ${names} PARENT_SCOPE)
endfunction()

commands(lsf)
commands(torque)

include(packaging/install.cmake)

if(CMOCKA_FOUND)
  enable_testing()
  add_subdirectory(tests)
endif()
