# The optional CUDA back end: sets VIGIL_HAS_CUDA, and says what was decided and why.
include(CheckLanguage)

# Machine code needs only a driver of the Toolkit's major version, and starts at once. Each entry
# also runs on the later minor versions of its family: 86 on 89, 100 on 103, 120 on 121.
set(vigil_cuda_architectures 75 80 86 90 100 120)

# An older Toolkit, such as Debian 12's own, counts as none.
function(is_nvcc_12_or_later result program)
    execute_process(COMMAND ${program} --version OUTPUT_VARIABLE text ERROR_QUIET)
    if(NOT text MATCHES "release ([0-9]+)" OR CMAKE_MATCH_1 LESS 12)
        set(${result} FALSE PARENT_SCOPE)
    endif()
endfunction()

# CMake never looks again, so what it remembers of another Toolkit, or of none, has to go.
function(forget_toolkit)
    get_cmake_property(names CACHE_VARIABLES)
    list(FILTER names INCLUDE REGEX "^(CMAKE_CUDA_COMPILER$|CUDA_|CUDAToolkit_)")
    foreach(name IN LISTS names)
        unset(${name} CACHE)
    endforeach()
    file(REMOVE ${CMAKE_PLATFORM_INFO_DIR}/CMakeCUDACompiler.cmake)
endfunction()

# Those of the list that this nvcc knows, and PTX for the driver to compile for any other card.
function(default_architectures result nvcc)
    execute_process(COMMAND ${nvcc} --list-gpu-code OUTPUT_VARIABLE known)
    set(chosen "")
    foreach(architecture IN LISTS vigil_cuda_architectures)
        if(known MATCHES "sm_${architecture}\n")
            list(APPEND chosen ${architecture}-real)
        endif()
    endforeach()
    list(TRANSFORM chosen REPLACE -real "" AT 0)
    set(${result} ${chosen} PARENT_SCOPE)
endfunction()

if(NOT VIGIL_CUDA)
    message(NOTICE "Back ends: cpu (VIGIL_CUDA is off)")
    return()
endif()

# NVIDIA's packages leave nvcc off the PATH.
find_program(nvcc NAMES ${CMAKE_CUDA_COMPILER} $ENV{CUDACXX} nvcc PATHS /usr/local/cuda/bin
             VALIDATOR is_nvcc_12_or_later NO_CACHE)
if(NOT nvcc)
    message(NOTICE "Back ends: cpu (cuda needs the CUDA Toolkit 12 or later, and none was found)")
    return()
endif()
if(NOT nvcc STREQUAL CMAKE_CUDA_COMPILER)
    forget_toolkit()
    set(ENV{CUDACXX} ${nvcc})
    check_language(CUDA)
endif()
if(NOT CMAKE_CUDA_COMPILER)
    message(NOTICE "Back ends: cpu (${nvcc} does not work with this system's compiler or C library)")
    return()
endif()

if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
    default_architectures(CMAKE_CUDA_ARCHITECTURES ${nvcc})
endif()
enable_language(CUDA)
find_package(CUDAToolkit REQUIRED)
set(VIGIL_HAS_CUDA ON)
string(REPLACE ";" " " architectures "${CMAKE_CUDA_ARCHITECTURES}")
message(NOTICE "Back ends: cuda (Toolkit ${CUDAToolkit_VERSION}, for ${architectures}), cpu")
