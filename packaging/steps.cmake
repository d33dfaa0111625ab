# Steps that run while installing. Folders are relative to the prefix.

set(STAGED_PREFIX "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}")
set(TEMPLATES "${CMAKE_CURRENT_LIST_DIR}")

# Stops at a name that is anything but our own link.
function(require_free folder target)
  foreach(name ${ARGN})
    set(path "${STAGED_PREFIX}/${folder}/${name}")
    set(found "")
    if(IS_SYMLINK "${path}")
      file(READ_SYMLINK "${path}" found)
    endif()
    if((EXISTS "${path}" OR IS_SYMLINK "${path}") AND NOT found STREQUAL target)
      message(FATAL_ERROR "${path} belongs to another program. Choose another PREFIX, or leave "
        "a family's names out, as in `make install NAMES=`.")
    endif()
  endforeach()
endfunction()

macro(install_links folder target)
  file(MAKE_DIRECTORY "${STAGED_PREFIX}/${folder}")
  foreach(name ${ARGN})
    file(CREATE_LINK ${target} "${STAGED_PREFIX}/${folder}/${name}" SYMBOLIC)
    list(APPEND CMAKE_INSTALL_MANIFEST_FILES "${CMAKE_INSTALL_PREFIX}/${folder}/${name}")
  endforeach()
endmacro()

# The rules for logrotate are the administrator's to edit, so those that exist are kept.
macro(install_services)
  file(GLOB units RELATIVE "${TEMPLATES}/systemd" "${TEMPLATES}/systemd/*")
  foreach(unit ${units})
    configure_file("${TEMPLATES}/systemd/${unit}" "${STAGED_PREFIX}/lib/systemd/system/${unit}" @ONLY)
    list(APPEND CMAKE_INSTALL_MANIFEST_FILES "${CMAKE_INSTALL_PREFIX}/lib/systemd/system/${unit}")
  endforeach()
  string(REGEX REPLACE "^/usr$" "" above_etc "${CMAKE_INSTALL_PREFIX}")
  set(rotation "${above_etc}/etc/logrotate.d/sluice")
  if(NOT EXISTS "$ENV{DESTDIR}${rotation}")
    configure_file("${TEMPLATES}/logrotate" "$ENV{DESTDIR}${rotation}" COPYONLY)
  endif()
  list(APPEND CMAKE_INSTALL_MANIFEST_FILES "${rotation}")
endmacro()

# Lists a component's files beside them, so that uninstalling needs no build. What an earlier
# release listed stays listed.
macro(record list_file)
  set(earlier "")
  if(EXISTS "${STAGED_PREFIX}/${list_file}")
    file(STRINGS "${STAGED_PREFIX}/${list_file}" earlier ENCODING UTF-8)
  endif()
  set(paths ${earlier} ${CMAKE_INSTALL_MANIFEST_FILES})
  list(REMOVE_DUPLICATES paths)
  list(JOIN paths "\n" lines)
  file(WRITE "${STAGED_PREFIX}/${list_file}" "${lines}\n")
endmacro()
