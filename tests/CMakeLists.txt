# Each unit/FOLDER/test_NAME.c is a program. Every other file there is a fixture that all may use.
file(GLOB_RECURSE fixtures CONFIGURE_DEPENDS unit/*.c)
set(suites ${fixtures})
list(FILTER fixtures EXCLUDE REGEX "/test_[^/]*$")
list(FILTER suites INCLUDE REGEX "/test_[^/]*$")

add_library(fixtures STATIC ${fixtures})
target_include_directories(fixtures PUBLIC unit)
target_link_libraries(fixtures PUBLIC controller node sim kube submit PkgConfig::CMOCKA)
target_compile_definitions(fixtures PRIVATE SCRIPTS="${PROJECT_SOURCE_DIR}/scripts")

add_link_options(-fno-lto)
foreach(suite ${suites})
  file(RELATIVE_PATH name ${CMAKE_CURRENT_SOURCE_DIR}/unit ${suite})
  string(REGEX REPLACE "/(test_)?" "-" name ${name})
  string(REGEX REPLACE "\\.c$" "" name ${name})
  add_executable(${name} ${suite})
  target_link_libraries(${name} fixtures)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES TIMEOUT 900) # An endless loop fails, and is named.
endforeach()

add_subdirectory(fuzz)
