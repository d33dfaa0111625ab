# Each fuzz_NAME.c is a fuzz target. scripts/fuzz links it with libFuzzer, and every other build with
# a main() that replays the inputs in corpus/NAME.
option(SLUICE_FUZZ "Link the fuzz targets with libFuzzer" OFF)

# wrap(TARGET SCOPE FUNCTION...): calls of these go to the stand-ins that are declared with WRAPS.
function(wrap target scope)
  list(TRANSFORM ARGN PREPEND -Wl,--wrap=)
  target_link_options(${target} ${scope} ${ARGN})
endfunction()

add_library(fuzzing OBJECT fence.c)
target_link_libraries(fuzzing PUBLIC base)
wrap(fuzzing INTERFACE file_resolve file_is_directory getpwnam_r getgrnam_r getpwuid)
if(SLUICE_FUZZ)
  target_sources(fuzzing PRIVATE mutate.c)
  set_source_files_properties(mutate.c PROPERTIES COMPILE_OPTIONS -fno-sanitize=fuzzer-no-link)
  target_link_options(fuzzing INTERFACE -fsanitize=fuzzer)
else()
  target_sources(fuzzing PRIVATE replay.c)
endif()

add_library(fuzzing-batch STATIC notation.c rig.c site.c)
target_link_libraries(fuzzing-batch PUBLIC controller node sim)

add_library(fuzzing-caged OBJECT cage.c launch.c shell.c stage.c)
target_link_libraries(fuzzing-caged PUBLIC fuzzing-batch cli)
wrap(fuzzing-caged INTERFACE
  open __open_2 fopen gzopen scandir stat access mkostemp mkdtemp mkdir rmdir unlink rename chdir
  fork posix_spawn execv execve execvp kill socket getaddrinfo getpwnam getgrnam getgrgid
  getgrouplist file_working_directory clock_wall_ms clock_sleep_ms
  client_call client_stream client_attach remotes_attend)

add_custom_target(fuzz-targets)
file(GLOB targets CONFIGURE_DEPENDS fuzz_*.c)
foreach(target ${targets})
  string(REGEX REPLACE "^.*/fuzz_(.*)\\.c$" "\\1" name ${target})
  add_executable(fuzz-${name} ${target})
  if(name MATCHES "^kube_|^manifests$")
    target_link_libraries(fuzz-${name} fuzzing kube)
  elseif(name MATCHES "_commands$|^(home|node|partners|programs|submit)$")
    target_link_libraries(fuzz-${name} fuzzing fuzzing-caged)
  else()
    target_link_libraries(fuzz-${name} fuzzing fuzzing-batch)
  endif()
  set_target_properties(fuzz-${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/tests)
  add_dependencies(fuzz-targets fuzz-${name})
  if(NOT SLUICE_FUZZ)
    add_test(NAME fuzz-${name} COMMAND fuzz-${name} ${CMAKE_CURRENT_SOURCE_DIR}/corpus/${name})
    set_tests_properties(fuzz-${name} PROPERTIES TIMEOUT 60)
  endif()
endforeach()
target_link_libraries(fuzz-programs kube web)
target_link_libraries(fuzz-requests web)
target_link_libraries(fuzz-submit submit)
wrap(fuzz-home PRIVATE socket_connect)
wrap(fuzz-requests PRIVATE client_call client_stream)
