find_path(OPENCV_INCLUDE opencv2/objdetect.hpp PATH_SUFFIXES opencv4 REQUIRED)
set(OPENCV_LIBRARIES opencv_objdetect opencv_imgproc opencv_core CACHE STRING "How to link OpenCV 4")

add_library(opencv_peer STATIC opencv_peer.cpp)
target_compile_features(opencv_peer PRIVATE cxx_std_17)
target_include_directories(opencv_peer SYSTEM PRIVATE ${OPENCV_INCLUDE})
target_link_libraries(opencv_peer PUBLIC ${OPENCV_LIBRARIES})

add_library(bench_pictures STATIC picture.c)
target_link_libraries(bench_pictures PUBLIC rafter_photos)

add_executable(bench_detect bench_detect.c measure.c)
target_link_libraries(bench_detect PRIVATE rafter_static rafter_base bench_pictures opencv_peer)

add_executable(replay replay.c recording.c)
target_link_libraries(replay PRIVATE rafter_objects rafter_base)
