file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(vigil_config STATIC ${sources})
target_link_libraries(vigil_config PUBLIC vigil_base)
