/* OpenCV 4's CascadeClassifier for C: the benchmarks' peer, and the tests' source of truth. */
#ifndef OPENCV_PEER_H
#define OPENCV_PEER_H

#include <rafter/detect.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct opencv_peer opencv_peer;

typedef enum opencv_path {
    OPENCV_CPU,    /* on all cores, in any order, without weights */
    OPENCV_OPENCL, /* from host pixels, on the default GPU, without counts */
    OPENCV_EXACT   /* on one core, which fixes the order, with weights */
} opencv_path;

/* null if OpenCV cannot load the file. */
opencv_peer *opencv_open(const char *cascade_path);
void opencv_close(opencv_peer *peer);

/* The boxes last until the next call. */
rafter_boxes opencv_detect(opencv_peer *peer, opencv_path path, const rafter_image *image,
                           const rafter_detect_options *options);

/* cv::groupRectangles, in place, with counts. Returns how many are left. */
size_t opencv_group(rafter_box *boxes, size_t count, int min_neighbors);

const char *opencv_gpu_name(void); /* null if it has none */

#ifdef __cplusplus
}
#endif

#endif
