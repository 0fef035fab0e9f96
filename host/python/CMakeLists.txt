# Leaves the package in the build's python/ folder, where the tests import it.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.SABIModule)
set(package ${PROJECT_BINARY_DIR}/python/rafter)

file(GLOB sources CONFIGURE_DEPENDS *.c)
Python_add_library(rafter_python MODULE USE_SABI 3.11 WITH_SOABI ${sources})
set_target_properties(rafter_python PROPERTIES
  OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY ${package})
# Python gives every function its module.
target_compile_options(rafter_python PRIVATE -Wno-unused-parameter)
target_link_libraries(rafter_python PRIVATE rafter_reports rafter_base)
target_link_options(rafter_python PRIVATE LINKER:--exclude-libs,ALL)

file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/rafter rafter/*.py)
foreach(module IN LISTS modules)
  configure_file(rafter/${module} ${package}/${module} COPYONLY)
endforeach()

if(SKBUILD)
  install(TARGETS rafter_python DESTINATION rafter COMPONENT wheel)
  install(TARGETS rafter_command DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT wheel)
endif()
