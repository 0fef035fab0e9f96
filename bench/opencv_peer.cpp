#include "bench/opencv_peer.h"

#include <algorithm>
#include <memory>
#include <opencv2/core/ocl.hpp>
#include <opencv2/imgproc.hpp>
#include <opencv2/objdetect.hpp>

struct opencv_peer {
    cv::CascadeClassifier classifier;
    cv::UMat on_device;
    std::vector<rafter_box> boxes;
};

namespace {

cv::Mat as_mat(const rafter_image &image) {
    const bool has_alpha = image.format == RAFTER_RGBA || image.format == RAFTER_BGRA;
    const int channels = image.format == RAFTER_GREY ? 1 : has_alpha ? 4 : 3;
    cv::Mat pixels(image.height, image.width, CV_8UC(channels), const_cast<void *>(image.pixels),
                   image.stride);
    if (image.format != RAFTER_RGB && image.format != RAFTER_RGBA)
        return pixels;
    cv::Mat bgr;
    cv::cvtColor(pixels, bgr, has_alpha ? cv::COLOR_RGBA2BGR : cv::COLOR_RGB2BGR);
    return bgr;
}

} // namespace

opencv_peer *opencv_open(const char *cascade_path) {
    auto peer = std::make_unique<opencv_peer>();
    return peer->classifier.load(cascade_path) ? peer.release() : nullptr;
}

void opencv_close(opencv_peer *peer) {
    delete peer;
}

rafter_boxes opencv_detect(opencv_peer *peer, opencv_path path, const rafter_image *image,
                           const rafter_detect_options *options) {
    const cv::Mat pixels = as_mat(*image);
    const cv::Size min(options->min_size.width, options->min_size.height);
    const cv::Size max(options->max_size.width, options->max_size.height);
    const double factor = options->scale_factor;
    const int neighbors = options->min_neighbors;
    std::vector<cv::Rect> rectangles;
    std::vector<int> counts;
    std::vector<double> weights;

    cv::ocl::setUseOpenCL(path == OPENCV_OPENCL);
    if (path == OPENCV_EXACT) {
        std::vector<int> levels;
        cv::setNumThreads(1);
        peer->classifier.detectMultiScale(pixels, rectangles, levels, weights, factor, neighbors, 0,
                                          min, max, true);
    }
    if (path == OPENCV_OPENCL) {
        /* The overload that gives counts always runs on the CPU. */
        pixels.copyTo(peer->on_device);
        peer->classifier.detectMultiScale(peer->on_device, rectangles, factor, neighbors, 0, min,
                                          max);
        counts.assign(rectangles.size(), 0);
    } else {
        peer->classifier.detectMultiScale(pixels, rectangles, counts, factor, neighbors, 0, min,
                                          max);
    }
    if (path == OPENCV_EXACT)
        cv::setNumThreads(-1);

    /* With one stage, the call that gives weights also returns flat windows. */
    if (weights.size() != rectangles.size())
        weights.assign(rectangles.size(), NAN);
    peer->boxes.clear();
    for (size_t i = 0; i < rectangles.size(); i++) {
        const cv::Rect &r = rectangles[i];
        peer->boxes.push_back({r.x, r.y, r.width, r.height, counts[i], weights[i]});
    }
    return {peer->boxes.data(), peer->boxes.size()};
}

size_t opencv_group(rafter_box *boxes, size_t count, int min_neighbors) {
    std::vector<cv::Rect> rectangles;
    std::vector<int> counts;
    rectangles.reserve(count);
    for (size_t i = 0; i < count; i++)
        rectangles.emplace_back(boxes[i].x, boxes[i].y, boxes[i].width, boxes[i].height);
    cv::groupRectangles(rectangles, counts, min_neighbors, 0.2);
    for (size_t i = 0; i < rectangles.size(); i++) {
        const cv::Rect &r = rectangles[i];
        boxes[i] = {r.x, r.y, r.width, r.height, counts[i], NAN};
    }
    return rectangles.size();
}

const char *opencv_gpu_name(void) {
    static std::string name;
    cv::ocl::setUseOpenCL(true);
    name = cv::ocl::useOpenCL() ? cv::ocl::Device::getDefault().name() : "";
    return name.empty() ? nullptr : name.c_str();
}
