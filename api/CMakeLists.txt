file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(vigil_api STATIC ${sources})
target_link_libraries(vigil_api PUBLIC vigil_config PkgConfig::MICROHTTPD PkgConfig::JANSSON
                      PkgConfig::TURBOJPEG PkgConfig::GLIB PkgConfig::FFMPEG Threads::Threads m)
target_link_libraries(vigil_api PRIVATE PkgConfig::GNUTLS)

function(embed table)
    file(GLOB inputs CONFIGURE_DEPENDS ${ARGN})
    set(script ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake)
    add_custom_command(OUTPUT embedded_${table}.c DEPENDS ${inputs} ${script} VERBATIM
        COMMAND ${CMAKE_COMMAND} -DTABLE=${table} "-DINPUTS=${inputs}"
                -DOUTPUT=embedded_${table}.c -P ${script})
    target_sources(vigil_api PRIVATE embedded_${table}.c)
endfunction()
embed(openapi openapi.json)
embed(web web/*.html web/*.css web/*.js web/*.svg)
