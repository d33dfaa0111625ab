# What is installed, in three components. `sluice` is whole by itself: it keeps every program and
# every command's name in a folder of its own, as in the build. `lsf` and `torque` only make their
# names public, and so can be left out beside another scheduler.

set(PRIVATE_FOLDER lib/sluice)
set(MANUALS ${CMAKE_BINARY_DIR}/manuals)

add_executable(catalogue EXCLUDE_FROM_ALL src/cli/catalogue/main.c)
target_link_libraries(catalogue lsf torque)
set_target_properties(catalogue PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR})

# Apart from `all`, so that a build needs no Python.
file(GLOB manual_sources CONFIGURE_DEPENDS man/*.* docs/*.md)
add_custom_command(
  OUTPUT ${MANUALS}/made
  COMMAND python3 -B ${CMAKE_SOURCE_DIR}/man/generate.py ${CMAKE_BINARY_DIR} ${MANUALS}
  COMMAND ${CMAKE_COMMAND} -E touch ${MANUALS}/made
  DEPENDS sluice catalogue ${manual_sources})
add_custom_target(manuals DEPENDS ${MANUALS}/made)
add_dependencies(manuals ${PROGRAMS})

# The prefix is known only when installing, so these steps run then.
function(step component code)
  install(CODE "include(\"${CMAKE_SOURCE_DIR}/packaging/steps.cmake\")\n${code}"
    COMPONENT ${component})
endfunction()

set(PUBLIC_LINK ../${PRIVATE_FOLDER}/bin/sluice)

step(sluice "require_free(bin ${PUBLIC_LINK} sluice)")
install(TARGETS ${PROGRAMS} DESTINATION ${PRIVATE_FOLDER}/bin COMPONENT sluice)
step(sluice "install_links(${PRIVATE_FOLDER}/bin sluice ${NAMES_lsf} ${NAMES_torque})")
step(sluice "install_links(bin ${PUBLIC_LINK} sluice)")
step(sluice "install_services()")
install(DIRECTORY ${MANUALS}/sluice/ DESTINATION share COMPONENT sluice)
install(FILES README.md LICENSE DESTINATION share/doc/sluice COMPONENT sluice)
install(DIRECTORY docs DESTINATION share/doc/sluice COMPONENT sluice)
# man looks beside each folder of PATH, so `sluice env` leads to these pages too.
install(DIRECTORY ${MANUALS}/sluice/man ${MANUALS}/lsf/man ${MANUALS}/torque/man
  DESTINATION ${PRIVATE_FOLDER}/share COMPONENT sluice)
step(sluice "record(${PRIVATE_FOLDER}/installed/sluice)")

foreach(family lsf torque)
  step(${family} "require_free(bin ${PUBLIC_LINK} ${NAMES_${family}})")
  step(${family} "install_links(bin ${PUBLIC_LINK} ${NAMES_${family}})")
  install(DIRECTORY ${MANUALS}/${family}/ DESTINATION share COMPONENT ${family})
  step(${family} "record(${PRIVATE_FOLDER}/installed/${family})")
endforeach()
