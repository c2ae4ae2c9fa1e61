# Everything but main() is a library, so that tests can link it.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(REMOVE_ITEM sources ${CMAKE_CURRENT_SOURCE_DIR}/main.c)
if(VIGIL_HAS_ONNXRUNTIME)
    list(FILTER sources EXCLUDE REGEX /classify/no_runtime.c$)
    set_source_files_properties(classify/onnx_runtime.c PROPERTIES
        COMPILE_DEFINITIONS VIGIL_ONNXRUNTIME_SONAME="${onnxruntime_soname}"
        COMPILE_OPTIONS "-isystem;${onnxruntime_include}")
else()
    list(FILTER sources EXCLUDE REGEX /classify/onnx_runtime.c$)
endif()
add_library(vigil_daemon STATIC ${sources})
target_link_libraries(vigil_daemon PUBLIC vigil_api vigil_config vigil_gpu PkgConfig::SQLITE
                      PkgConfig::SYSTEMD PkgConfig::MOSQUITTO PkgConfig::CURL PkgConfig::JEMALLOC
                      PkgConfig::XML ${CSV_LIBRARY} ${CMAKE_DL_LIBS})
# These loops run for every frame or look of every camera, and -O2 leaves them scalar.
list(FILTER sources INCLUDE REGEX "/daemon/(scene/|classify/model.c)")
set_source_files_properties(${sources} PROPERTIES COMPILE_OPTIONS "-O3;-fno-math-errno;-fno-trapping-math")

add_executable(vigil main.c)
target_link_libraries(vigil PRIVATE vigil_daemon)
