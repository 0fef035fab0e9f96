#include "bench/conv/opencv_peer.h"

#include <opencv2/imgproc.hpp>

namespace {

cv::Mat rows_of(const rafter_filtering &f, const void *image, const cv::Range &rows) {
    const int type = CV_MAKETYPE(f.input_type == RAFTER_SAMPLE_U8 ? CV_8U : CV_32F, f.channels);
    cv::Mat whole(f.height, f.width, type, const_cast<void *>(image));
    return {rows.size(), f.width, type, whole.ptr(rows.start)};
}

void filter(const opencv_filtering &job, const cv::Mat &input, const cv::Mat &output) {
    const rafter_filtering &f = *job.filtering;
    if (job.factor) {
        const cv::Mat factor(f.kernel_width, 1, CV_32F, const_cast<float *>(job.factor));
        cv::sepFilter2D(input, output, -1, factor, factor);
    } else {
        const cv::Mat kernel(f.kernel_height, f.kernel_width, CV_32F,
                             const_cast<float *>(f.kernel));
        cv::filter2D(input, output, -1, kernel);
    }
}

void filter_band(const opencv_filtering &job, const cv::Range &band) {
    const rafter_filtering &f = *job.filtering;
    const cv::Range all(0, f.height);
    const cv::Mat output = rows_of(f, job.output, band);
    if (job.split != OPENCV_SEPARATE_BANDS) {
        filter(job, rows_of(f, job.input, all).rowRange(band), output);
        return;
    }
    const int reach = f.kernel_height / 2;
    const cv::Range wider = cv::Range(band.start - reach, band.end + reach) & all;
    thread_local cv::Mat scratch;
    scratch.create(wider.size(), f.width, output.type());
    filter(job, rows_of(f, job.input, wider), scratch);
    scratch.rowRange(band - wider.start).copyTo(output);
}

} // namespace

void opencv_filter(void *context) {
    const opencv_filtering &job = *static_cast<const opencv_filtering *>(context);
    const cv::Range all(0, job.filtering->height);
    if (cv::getNumThreads() != job.cores)
        cv::setNumThreads(job.cores);
    if (job.split == OPENCV_WHOLE) {
        filter_band(job, all);
        return;
    }
    const int bands = job.cores;
    cv::parallel_for_(cv::Range(0, bands), [&](const cv::Range &taken) {
        for (int i = taken.start; i < taken.end; i++)
            filter_band(job, {all.end * i / bands, all.end * (i + 1) / bands});
    });
}
