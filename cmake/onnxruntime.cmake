# Finds ONNX Runtime's header. The library is opened at run time, so nothing links to it.
set(VIGIL_ONNXRUNTIME "" CACHE STRING
    "The folder of an unpacked ONNX Runtime, or OFF; without one the system's is used if it is there")

# Sets onnxruntime_include and onnxruntime_library; the arguments narrow the search.
macro(find_onnxruntime)
    find_path(onnxruntime_include onnxruntime_c_api.h ${ARGN} NO_CACHE
              PATH_SUFFIXES include onnxruntime include/onnxruntime include/onnxruntime/core/session)
    find_library(onnxruntime_library onnxruntime ${ARGN} NO_CACHE PATH_SUFFIXES lib lib64)
endmacro()

if(VIGIL_ONNXRUNTIME)
    file(REAL_PATH "${VIGIL_ONNXRUNTIME}" onnxruntime_root EXPAND_TILDE)
elseif(VIGIL_ONNXRUNTIME STREQUAL "")
    find_onnxruntime()
    if(NOT onnxruntime_library)
        set(onnxruntime_root ${PROJECT_SOURCE_DIR}/build/onnxruntime) # see deploy/common.sh
    endif()
endif()
if(onnxruntime_root)
    find_onnxruntime(PATHS ${onnxruntime_root} NO_DEFAULT_PATH)
endif()

if(onnxruntime_include AND onnxruntime_library)
    set(VIGIL_HAS_ONNXRUNTIME ON)
    execute_process(COMMAND ${CMAKE_OBJDUMP} -p ${onnxruntime_library} OUTPUT_VARIABLE headers)
    string(REGEX MATCH "SONAME +([^\n]+)" soname "${headers}")
    set(onnxruntime_soname ${CMAKE_MATCH_1})
    message(NOTICE "Classes: ${onnxruntime_library}")
elseif(VIGIL_ONNXRUNTIME)
    message(FATAL_ERROR "VIGIL_ONNXRUNTIME: ${onnxruntime_root} lacks onnxruntime_c_api.h under "
                        "include/, or libonnxruntime.so under lib/")
else()
    set(VIGIL_HAS_ONNXRUNTIME OFF)
    message(NOTICE "Classes: none (no ONNX Runtime; see docs/classes.md)")
endif()

if(VIGIL_HAS_ONNXRUNTIME AND onnxruntime_root)
    # An RPATH, not a RUNPATH: conda-forge's build needs the newer C++ library beside it, and
    # FFmpeg would otherwise load the system's first.
    cmake_path(GET onnxruntime_library PARENT_PATH folder)
    add_link_options(LINKER:--disable-new-dtags)
    list(APPEND CMAKE_BUILD_RPATH ${folder})
    # An installed program must not load code from somebody's checkout.
    cmake_path(IS_PREFIX PROJECT_SOURCE_DIR ${folder} in_checkout)
    if(NOT in_checkout)
        list(APPEND CMAKE_INSTALL_RPATH ${folder})
    endif()
endif()
