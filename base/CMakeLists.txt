file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(vigil_base STATIC ${sources})
target_link_libraries(vigil_base PUBLIC PkgConfig::FFMPEG Threads::Threads m)
