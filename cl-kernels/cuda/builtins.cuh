/* OpenCL C's keywords and functions in CUDA C++. The host's translate.c does what macros cannot. */

#define __OPENCL_VERSION__ 120
#define __OPENCL_C_VERSION__ 120
#define CL_VERSION_1_0 100
#define CL_VERSION_1_1 110
#define CL_VERSION_1_2 120
#define __ENDIAN_LITTLE__ 1
#define cl_khr_fp64 1
#define cl_khr_byte_addressable_store 1

#define __kernel extern "C" __global__
#define __global
#define __private
#define __constant const
#define restrict __restrict__
#define __asm__ asm
#define reqd_work_group_size(x, y, z) launch_bounds((x) * (y) * (z))

#define INT_MAX 2147483647
#define INT_MIN (-INT_MAX - 1)
#define UINT_MAX 0xffffffffu
#define FLT_MAX 0x1.fffffep127f
#define FLT_MIN 0x1p-126f
#define FLT_EPSILON 0x1p-23f
#define INFINITY __int_as_float(0x7f800000)
#define NAN __int_as_float(0x7fffffff)
#define M_PI 3.14159265358979323846
#define M_PI_F 3.14159265358979323846f

/* Work-items */

#define RF_BY_AXIS(name, variable)                                           \
    inline size_t name(uint axis) {                                          \
        return axis == 0 ? variable.x : axis == 1 ? variable.y : variable.z; \
    }
RF_BY_AXIS(get_local_id, threadIdx)
RF_BY_AXIS(get_local_size, blockDim)
RF_BY_AXIS(get_group_id, blockIdx)
RF_BY_AXIS(get_num_groups, gridDim)

inline size_t get_global_id(uint axis) {
    return get_group_id(axis) * get_local_size(axis) + get_local_id(axis);
}

inline size_t get_global_size(uint axis) {
    return get_num_groups(axis) * get_local_size(axis);
}

enum { CLK_LOCAL_MEM_FENCE = 1, CLK_GLOBAL_MEM_FENCE = 2 };

inline void barrier(int) {
    __syncthreads();
}

inline void mem_fence(int) {
    __threadfence();
}

/* A kernel's __local argument arrives as an offset in the dynamic shared memory. */
extern __shared__ __align__(128) char rf_dynamic_memory[];

template <class T> inline T *sized_at_launch(T *offset) {
    return (T *)(rf_dynamic_memory + (uint)(size_t)offset);
}

/* Atomics */

#define RF_ATOMIC(name, Name)                                                                      \
    template <class T, class... Values> inline T atomic_##name(volatile T *at, Values... values) { \
        return atomic##Name((T *)at, (T)values...);                                                \
    }
RF_ATOMIC(add, Add)
RF_ATOMIC(sub, Sub)
RF_ATOMIC(min, Min)
RF_ATOMIC(max, Max)
RF_ATOMIC(and, And)
RF_ATOMIC(or, Or)
RF_ATOMIC(xor, Xor)
RF_ATOMIC(xchg, Exch)
RF_ATOMIC(cmpxchg, CAS)

template <class T> inline T atomic_inc(volatile T *at) {
    return atomic_add(at, 1);
}

template <class T> inline T atomic_dec(volatile T *at) {
    return atomic_sub(at, 1);
}

/* Arithmetic */

#define RF_LANEWISE(name)                                                                      \
    template <class T, int N, class... Rest>                                                   \
    inline rf_vector<T, N> name(rf_vector<T, N> first, Rest... rest) {                         \
        RF_EACH_LANE(N) first.lane[i] = name(first.lane[i], rf_vector<T, N>(rest).lane[i]...); \
        return first;                                                                          \
    }

/* For those whose scalar form CUDA has. Its other math functions serve scalars as they are. */
#define RF_FROM_CUDA(name) \
    using ::name;          \
    RF_LANEWISE(name)

RF_FROM_CUDA(min)
RF_FROM_CUDA(max)
RF_FROM_CUDA(fmin)
RF_FROM_CUDA(fmax)
RF_FROM_CUDA(fabs)
RF_FROM_CUDA(fma)
RF_FROM_CUDA(floor)
RF_FROM_CUDA(ceil)
RF_FROM_CUDA(sqrt)
RF_FROM_CUDA(rsqrt)
RF_FROM_CUDA(pow)
RF_FROM_CUDA(exp)
RF_FROM_CUDA(log)
RF_FROM_CUDA(sin)
RF_FROM_CUDA(cos)

#define native_divide __fdividef
#define native_exp __expf
#define native_log __logf
#define native_sin __sinf
#define native_cos __cosf
#define native_sqrt sqrtf
#define native_rsqrt rsqrtf

/* Arguments of mixed types meet in the widest, as they would in an expression. */
template <class A, class B, class C> inline auto mad(A a, B b, C c) {
    typedef decltype(a * b + c) T;
    return fma((T)a, (T)b, (T)c);
}

template <class A, class Low, class High> inline auto clamp(A value, Low low, High high) {
    typedef decltype(value + low + high) T;
    return min(max((T)value, (T)low), (T)high);
}

template <class A, class B, class Share> inline auto mix(A a, B b, Share share) {
    return a + (b - a) * share;
}

template <class T, int N> inline T dot(rf_vector<T, N> a, rf_vector<T, N> b) {
    T sum = 0;
    RF_EACH_LANE(N) sum += a.lane[i] * b.lane[i];
    return sum;
}

template <class T, class Test> inline T select(T a, T b, Test test) {
    return test ? b : a;
}

template <class T, class B> inline auto mul24(T a, B b) {
    return a * b;
}

template <class T, class B, class C> inline auto mad24(T a, B b, C c) {
    return a * b + c;
}

#define RF_ABS(Signed, Unsigned)                     \
    inline Unsigned abs(Signed value) {              \
        return value < 0 ? -(Unsigned)value : value; \
    }                                                \
    inline Unsigned abs(Unsigned value) {            \
        return value;                                \
    }
RF_ABS(int, uint)
RF_ABS(long, ulong)

template <class T> inline T clz(T value) {
    return sizeof(T) == 8
               ? __clzll(value)
               : min(__clz((uint)value << (32 - 8 * sizeof(T)) % 32), 8 * (int)sizeof(T));
}

template <class T> inline T popcount(T value) {
    return sizeof(T) == 8 ? __popcll(value) : __popc((uint)value << (32 - 8 * sizeof(T)) % 32);
}
