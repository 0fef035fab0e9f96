include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/Rafter)

install(DIRECTORY include/rafter TYPE INCLUDE)
install(TARGETS rafter EXPORT RafterTargets)
install(TARGETS rafter_static EXPORT RafterStaticTargets)
install(EXPORT RafterTargets NAMESPACE Rafter:: DESTINATION ${package_folder})
install(EXPORT RafterStaticTargets NAMESPACE Rafter:: DESTINATION ${package_folder})

list(JOIN RAFTER_PACKAGES " " packages)
configure_file(cmake/RafterConfig.cmake.in RafterConfig.cmake @ONLY)
write_basic_package_version_file(RafterConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/RafterConfig.cmake ${PROJECT_BINARY_DIR}/RafterConfigVersion.cmake
  DESTINATION ${package_folder})

# Relative to the file itself, so that it holds under any --prefix.
file(RELATIVE_PATH include_from_pkgconfig
  ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/rafter.pc.in rafter.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/rafter.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
