pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

file(GLOB support CONFIGURE_DEPENDS support/*.c)
add_library(test_support STATIC ${support})
target_link_libraries(test_support PUBLIC vigil_daemon PkgConfig::CMOCKA)

# unit/AREA/NAME.c becomes the test program test_AREA_NAME.
file(GLOB tests CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} unit/*/*.c)
foreach(source IN LISTS tests)
    string(REGEX REPLACE "unit/(.*)/(.*)\\.c" "test_\\1_\\2" name ${source})
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE test_support)
    add_test(NAME ${name} COMMAND ${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endforeach()

# bench/NAME.c becomes bench_NAME; drivers/NAME.c, which Python tests run, becomes driver_NAME.
file(GLOB programs CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} bench/*.c drivers/*.c)
foreach(source IN LISTS programs)
    string(REGEX REPLACE "(bench|driver)s?/(.*)\\.c" "\\1_\\2" name ${source})
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE test_support)
endforeach()

# The CPU kernels start no threads, and under ThreadSanitizer would fall behind the cameras.
foreach(kernels vigil_gpu_baseline vigil_gpu_avx2 vigil_gpu_avx512)
    if(TARGET ${kernels} AND VIGIL_SANITIZE STREQUAL "thread")
        target_compile_options(${kernels} PRIVATE -fno-sanitize=thread)
    endif()
endforeach()

# The program has its own stand-ins for these symbols; see support/wrap.h.
function(wrap program)
    list(TRANSFORM ARGN PREPEND LINKER:--wrap=)
    target_link_options(${program} PRIVATE ${ARGN})
endfunction()
target_sources(driver_faulty_vigil PRIVATE ../daemon/main.c)
wrap(driver_faulty_vigil access calloc camera_last_progress_s cpu_backend cudaGetDeviceCount malloc
     MHD_add_response_header pthread_create realloc strdup vision_gpu_count)
wrap(test_camera_snapshot_pool machine_cpu_load)
wrap(test_camera_video_cursor clock_monotonic_s decoder_needs_draining decoder_open)
wrap(test_classify_queue clock_monotonic_s model_look model_open network_provider)
wrap(test_gpu_exclusive clock_gettime)
wrap(test_store_retention statvfs unlink)
wrap(test_store_retention_promises statvfs unlink)
target_sources(driver_record_scene PRIVATE ../daemon/main.c)
wrap(driver_record_scene scene_update)
wrap(driver_replay_scene tracker_update)
wrap(test_ingest_catching_up clock_monotonic_s decoder_front_receive source_drop_backlog
     source_note_decoding source_take)
wrap(test_ingest_crowd clock_monotonic_s decoder_is_on_nvdec decoder_needs_draining decoder_open
     decoder_receive machine_cores machine_cpu_load nvdec_budget_begin_opening)
wrap(test_ingest_decoder_pool clock_monotonic_s)
wrap(test_ingest_nvdec_budget machine_cpu_load)
wrap(test_ingest_patience clock_monotonic_s clock_wait_until network_input_close network_input_open
     network_ping network_input_read pthread_create)

# vigil as a build without ONNX Runtime has it.
add_executable(driver_plain_vigil ../daemon/main.c ../daemon/classify/no_runtime.c)
target_link_libraries(driver_plain_vigil PRIVATE vigil_daemon)

add_subdirectory(fuzz)
