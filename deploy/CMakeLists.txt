# What `cmake --install` puts in place, and the Debian package of the same files.
include(GNUInstallDirs)

add_custom_command(OUTPUT man/vigil.1.gz DEPENDS vigil shell/write-manual
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/shell/write-manual $<TARGET_FILE:vigil> man)
add_custom_target(manual ALL DEPENDS man/vigil.1.gz)

install(TARGETS vigil)
install(PROGRAMS fetch-model RENAME vigil-fetch-model TYPE BIN)
install(DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/man/ DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES shell/vigil.bash RENAME vigil
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES systemd/sysusers.conf RENAME vigil.conf DESTINATION lib/sysusers.d)
install(FILES systemd/tmpfiles.conf RENAME vigil.conf DESTINATION lib/tmpfiles.d)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs/ ${PROJECT_SOURCE_DIR}/config/examples monitoring
                  home-assistant
        DESTINATION ${CMAKE_INSTALL_DOCDIR})

# The unit names the program, so it is written once the prefix is final. An existing vigil.conf
# is the operator's, and stays.
install(CODE "
    set(CMAKE_INSTALL_FULL_BINDIR ${CMAKE_INSTALL_BINDIR})
    cmake_path(ABSOLUTE_PATH CMAKE_INSTALL_FULL_BINDIR BASE_DIRECTORY \${CMAKE_INSTALL_PREFIX})
    configure_file(\"${CMAKE_CURRENT_SOURCE_DIR}/systemd/vigil.service.in\"
                   \"${CMAKE_CURRENT_BINARY_DIR}/vigil.service\" @ONLY)
    if(NOT EXISTS \"\$ENV{DESTDIR}/etc/vigil/vigil.conf\")
        file(INSTALL \"${PROJECT_SOURCE_DIR}/config/examples/vigil.conf\" DESTINATION /etc/vigil)
    endif()")
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/vigil.service systemd/vigil-nvidia.service
        DESTINATION lib/systemd/system)

set(CPACK_GENERATOR DEB)
set(CPACK_SET_DESTDIR ON)
set(CPACK_INSTALL_PREFIX /usr)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "vigil maintainers")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION video)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "Watches RTSP cameras on a GPU or the CPU, and serves masks, tracks and events over HTTP.")
set(CPACK_DEBIAN_PACKAGE_DEPENDS
    "init-system-helpers, systemd | systemd-sysusers, ca-certificates, tzdata")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS curl)
if(VIGIL_HAS_ONNXRUNTIME AND NOT onnxruntime_root)
    string(REPLACE ".so." "" runtime_package ${onnxruntime_soname})
    string(APPEND CPACK_DEBIAN_PACKAGE_RECOMMENDS ", ${runtime_package}")
endif()
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
file(GLOB CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA debian/*)
include(CPack)
