// cv::CascadeClassifier's detectMultiScale, on Rafter: opencv_mat WIDTH HEIGHT < BGR pixels
#include <opencv2/core.hpp>
#include <rafter/rafter.h>

#include <iostream>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

void check(rafter_status status) {
    if (status)
        throw std::runtime_error(rafter_last_error());
}

// Also for a region of a larger cv::Mat.
std::vector<cv::Rect> detect(rafter_detection *detection, const cv::Mat &frame) {
    CV_Assert(frame.type() == CV_8UC1 || frame.type() == CV_8UC3);
    rafter_image image{};
    image.width = frame.cols;
    image.height = frame.rows;
    image.format = frame.channels() == 1 ? RAFTER_GREY : RAFTER_BGR;
    image.stride = frame.step;
    image.pixels = frame.data;
    rafter_boxes boxes;
    check(rafter_detect(detection, &image, nullptr, &boxes));
    std::vector<cv::Rect> found;
    for (const rafter_box *box = boxes.items; box < boxes.items + boxes.count; box++)
        found.emplace_back(box->x, box->y, box->width, box->height);
    return found;
}

// The detection keeps all that it needs alive.
rafter_detection *open_detection(const char *cascade_name) {
    rafter_device *device = nullptr;
    rafter_cascade *cascade = nullptr;
    rafter_detector *detector = nullptr;
    rafter_detection *detection = nullptr;
    const bool failed = rafter_device_open(nullptr, &device) ||
                        rafter_cascade_load(cascade_name, &cascade) ||
                        rafter_detector_plan(device, cascade, nullptr, &detector) ||
                        rafter_detection_create(detector, &detection);
    const std::string message = rafter_last_error();
    rafter_detector_destroy(detector);
    rafter_cascade_destroy(cascade);
    rafter_device_close(device);
    if (failed)
        throw std::runtime_error(message);
    return detection;
}

} // namespace

int main(int argc, char **argv) try {
    if (argc != 3)
        throw std::runtime_error("usage: opencv_mat WIDTH HEIGHT < PIXELS");
    cv::Mat frame(std::stoi(argv[2]), std::stoi(argv[1]), CV_8UC3);
    if (!std::cin.read(frame.ptr<char>(), static_cast<std::streamsize>(frame.total() * 3)))
        throw std::runtime_error("the pixels are cut short");
    rafter_detection *faces = open_detection("frontalface_default");
    for (const cv::Rect &face : detect(faces, frame))
        std::cout << face.x << ' ' << face.y << ' ' << face.width << ' ' << face.height << '\n';
    rafter_detection_destroy(faces);
} catch (const std::exception &error) {
    std::cerr << error.what() << '\n';
    return 1;
}
