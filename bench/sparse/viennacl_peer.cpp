extern "C" {
#include "bench/check.h"
#include "bench/sparse/cpu_peers.h"
#include "bench/sparse/layouts.h"
}

#define CL_TARGET_OPENCL_VERSION 120
#define VIENNACL_WITH_OPENCL
#define VIENNACL_WITH_OPENMP
#include <viennacl/compressed_matrix.hpp>
#include <viennacl/ell_matrix.hpp>
#include <viennacl/hyb_matrix.hpp>
#include <viennacl/linalg/prod.hpp>
#include <viennacl/sliced_ell_matrix.hpp>

#include <algorithm>
#include <cmath>
#include <vector>

namespace {

constexpr size_t least_sample_entries = 2000000, sampled_share = 16;
constexpr double sample_margin = 1.25;

// The first rows of a matrix, with the iterators that viennacl::copy wants. An empty row follows
// a whole number of slices, because the sliced product would read one slice too many.
template <typename Real> class row_view {
  public:
    using size_type = size_t;

    class const_iterator2 {
      public:
        const_iterator2(const row_view *view, size_t row, size_t entry)
            : view_(view), row_(row), entry_(entry) {
        }
        size_t index1() const {
            return row_;
        }
        size_t index2() const {
            return view_->matrix_->indices[entry_];
        }
        Real operator*() const {
            return view_->values_[entry_];
        }
        void operator++() {
            entry_++;
        }
        bool operator!=(const const_iterator2 &other) const {
            return entry_ != other.entry_;
        }

      private:
        const row_view *view_;
        size_t row_, entry_;
    };

    class const_iterator1 {
      public:
        const_iterator1(const row_view *view, size_t row) : view_(view), row_(row) {
        }
        size_t index1() const {
            return row_;
        }
        const_iterator2 begin() const {
            return {view_, row_, view_->offset(row_)};
        }
        const_iterator2 end() const {
            return {view_, row_, view_->offset(row_ + 1)};
        }
        void operator++() {
            row_++;
        }
        bool operator!=(const const_iterator1 &other) const {
            return row_ != other.row_;
        }

      private:
        const row_view *view_;
        size_t row_;
    };

    row_view(const reference &r, size_t rows)
        : matrix_(r.matrix),
          values_(static_cast<const Real *>(describe_matrix(r.matrix, r.type).values.host)),
          rows_(rows) {
    }
    size_t size1() const {
        return rows_ + (rows_ % SLICE_ROWS == 0);
    }
    size_t size2() const {
        return matrix_->columns;
    }
    const_iterator1 begin1() const {
        return {this, 0};
    }
    const_iterator1 end1() const {
        return {this, size1()};
    }
    size_t offset(size_t row) const {
        return matrix_->offsets[std::min(row, rows_)];
    }

    template <typename Matrix> void copy_to(Matrix &to) const {
        viennacl::copy(*this, to);
    }
    void copy_to(viennacl::compressed_matrix<Real> &to) const {
        to.set(matrix_->offsets, matrix_->indices, values_, rows_, size2(), offset(rows_));
    }

  private:
    const host_matrix *matrix_;
    const Real *values_;
    size_t rows_;
};

template <typename Function> void call(void *function) {
    (*static_cast<Function *>(function))();
}

// With all rows, the median of a verified product; with fewer, a probe.
template <typename Real, template <typename...> class Format>
double time_format(product *p, viennacl::memory_types memory, size_t rows) {
    const reference &r = p->reference;
    const viennacl::context context(memory);
    Format<Real> matrix(context);
    row_view<Real>(r, rows).copy_to(matrix);
    viennacl::vector<Real> x(matrix.size2(), context), y(matrix.size1(), context);
    viennacl::backend::memory_write(x.handle(), 0, r.x_bytes, r.x);
    auto run = [&] {
        viennacl::linalg::prod_impl(matrix, x, Real(1), y, Real(0));
        if (memory == viennacl::OPENCL_MEMORY)
            viennacl::backend::finish();
    };
    if (rows < static_cast<size_t>(r.matrix->rows)) {
        double best = INFINITY;
        for (int i = 0; i < 4; i++)
            best = std::min(best, probe_seconds(nullptr, call<decltype(run)>, &run));
        return best;
    }
    const double seconds = median_seconds(nullptr, call<decltype(run)>, &run);
    viennacl::backend::memory_read(y.handle(), 0, r.y_bytes, p->result);
    return verify(p, p->result, "ViennaCL") ? seconds : 0;
}

template <typename Real> using csr = viennacl::compressed_matrix<Real>;
template <typename Real> using ell = viennacl::ell_matrix<Real>;
template <typename Real> using sliced_ell = viennacl::sliced_ell_matrix<Real>;
template <typename Real> using hyb = viennacl::hyb_matrix<Real>;

struct variant {
    const char *name;
    double (*time)(product *p, viennacl::memory_types memory, size_t rows);
    viennacl::memory_types memory;
    size_t padded_rows; // so many are as long as their longest
    double probe = 0;
};

// The ELL and HYB products on the host use one thread, and so are not among them.
template <typename Real> std::vector<variant> list_variants(size_t rows) {
    const auto opencl = viennacl::OPENCL_MEMORY, openmp = viennacl::MAIN_MEMORY;
    return {{"CSR, OpenCL", time_format<Real, csr>, opencl, 1},
            {"ELL, OpenCL", time_format<Real, ell>, opencl, rows},
            {"sliced ELL, OpenCL", time_format<Real, sliced_ell>, opencl, SLICE_ROWS},
            {"HYB, OpenCL", time_format<Real, hyb>, opencl, 1},
            {"CSR, OpenMP", time_format<Real, csr>, openmp, 1},
            {"sliced ELL, OpenMP", time_format<Real, sliced_ell>, openmp, SLICE_ROWS}};
}

// ViennaCL converts on one thread, so a sample of a large matrix shows which formats are worth it.
peer_time time_variants(product *p) {
    const host_matrix *m = p->reference.matrix;
    const size_t rows = m->rows;
    const size_t wanted = std::max(least_sample_entries, m->entries / sampled_share);
    const size_t sample = std::lower_bound(m->offsets, m->offsets + rows, wanted) - m->offsets;
    double best_probe = INFINITY;
    std::vector<variant> variants;
    for (variant v :
         p->reference.type == RAFTER_F64 ? list_variants<double>(rows) : list_variants<float>(rows))
        if (is_worth_padding(m, v.padded_rows)) {
            v.probe = sample < rows ? v.time(p, v.memory, sample) : 0;
            best_probe = std::min(best_probe, v.probe);
            variants.push_back(v);
        }
    peer_time best = {};
    for (const variant &v : variants) {
        const double seconds =
            v.probe <= sample_margin * best_probe ? v.time(p, v.memory, rows) : 0;
        if (seconds > 0)
            keep_faster(&best, seconds, v.name);
    }
    return best;
}

bool choose_device(const rafter_device_info *wanted) {
    for (viennacl::ocl::platform &platform : viennacl::ocl::get_platforms())
        for (const viennacl::ocl::device &device : platform.devices(CL_DEVICE_TYPE_ALL))
            if (device.name().find(wanted->name) != std::string::npos) {
                viennacl::ocl::setup_context(0, device);
                return true;
            }
    return false;
}

} // namespace

peer_time time_viennacl(product *p) {
    try {
        static const bool found = choose_device(rafter_device_describe(p->bed->device));
        if (found)
            return time_variants(p);
        COMPLAIN("ViennaCL is left out: it does not find the device");
    } catch (const std::exception &error) {
        COMPLAIN("ViennaCL is left out: %s", error.what());
    }
    return {};
}
