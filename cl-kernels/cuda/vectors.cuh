/* OpenCL C's types in CUDA C++. Vectors have arithmetic and single components; comparisons and
 * swizzles are left out, and so do not compile. */

typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;

#define RF_EACH_LANE(count) _Pragma("unroll") for (int i = 0; i < (count); i++)

/* clang-format off */
template <class T, int N> struct rf_lanes;
template <class T> struct rf_lanes<T, 2> {
    union { T lane[2]; struct { T x, y; }; struct { T s0, s1; }; };
};
template <class T> struct rf_lanes<T, 4> {
    union { T lane[4]; struct { T x, y, z, w; }; struct { T s0, s1, s2, s3; }; };
};
template <class T> struct rf_lanes<T, 8> {
    union { T lane[8]; struct { T s0, s1, s2, s3, s4, s5, s6, s7; }; };
};
template <class T> struct rf_lanes<T, 16> {
    union {
        T lane[16];
        struct { T s0, s1, s2, s3, s4, s5, s6, s7, s8, s9, sa, sb, sc, sd, se, sf; };
        struct { T first_ten[10], sA, sB, sC, sD, sE, sF; };
    };
};
/* clang-format on */

#define RF_OPERATOR(op)                                      \
    rf_vector &operator op## = (rf_vector other) {           \
        RF_EACH_LANE(N) this->lane[i] op## = other.lane[i];  \
        return *this;                                        \
    }                                                        \
    friend rf_vector operator op(rf_vector a, rf_vector b) { \
        return a op## = b;                                   \
    }

template <class T, int N> struct alignas(N * sizeof(T)) rf_vector : rf_lanes<T, N> {
    rf_vector() = default;

    rf_vector(T value) {
        RF_EACH_LANE(N) this->lane[i] = value;
    }

    /* A literal, from scalars and shorter vectors. */
    template <class A, class B, class... Rest> rf_vector(A a, B b, Rest... rest) {
        place<0>(a, b, rest...);
    }

    template <int At> void place() {
        static_assert(At == N, "a vector literal must fill its vector");
    }

    template <int At, class... Rest> void place(T value, Rest... rest) {
        this->lane[At] = value;
        place<At + 1>(rest...);
    }

    template <int At, int Count, class... Rest> void place(rf_vector<T, Count> part, Rest... rest) {
        RF_EACH_LANE(Count) this->lane[At + i] = part.lane[i];
        place<At + Count>(rest...);
    }

    friend rf_vector operator+(rf_vector a) {
        return a;
    }

    friend rf_vector operator-(rf_vector a) {
        return a * (T)-1;
    }

    friend rf_vector operator~(rf_vector a) {
        return a ^ (T)-1;
    }

    RF_OPERATOR(+)
    RF_OPERATOR(-)
    RF_OPERATOR(*)
    RF_OPERATOR(/)
    RF_OPERATOR(%)
    RF_OPERATOR(&)
    RF_OPERATOR(|)
    RF_OPERATOR(^)
    RF_OPERATOR(<<)
    RF_OPERATOR(>>)
};

/* `(T)(…)` arrives as `rf_type<T>(…)`: a cast of one value, or a vector of several. */
template <class T> using rf_type = T;

template <class To, class From> inline To rf_reinterpret(From from) {
    static_assert(sizeof(To) == sizeof(From), "as_type keeps the size");
    To to;
    memcpy(&to, &from, sizeof to);
    return to;
}

#define RF_VECTOR_TYPE(T, N)                                                    \
    typedef rf_vector<T, N> T##N;                                               \
    template <class From> inline T##N as_##T##N(From from) {                    \
        return rf_reinterpret<T##N>(from);                                      \
    }                                                                           \
    template <class From> inline T##N convert_##T##N(rf_vector<From, N> from) { \
        T##N to;                                                                \
        RF_EACH_LANE(N) to.lane[i] = (T)from.lane[i];                           \
        return to;                                                              \
    }

#define RF_TYPE(T)                                              \
    struct T##3; /* hides CUDA's, whose size is not OpenCL's */ \
    template <class From> inline T as_##T(From from) {          \
        return rf_reinterpret<T>(from);                         \
    }                                                           \
    template <class From> inline T convert_##T(From from) {     \
        return (T)from;                                         \
    }                                                           \
    RF_VECTOR_TYPE(T, 2) RF_VECTOR_TYPE(T, 4) RF_VECTOR_TYPE(T, 8) RF_VECTOR_TYPE(T, 16)

RF_TYPE(char)
RF_TYPE(uchar)
RF_TYPE(short)
RF_TYPE(ushort)
RF_TYPE(int)
RF_TYPE(uint)
RF_TYPE(long)
RF_TYPE(ulong)
RF_TYPE(float)
RF_TYPE(double)

#define RF_TRANSFERS(N)                                                                \
    template <class T> inline rf_vector<T, N> vload##N(size_t at, const T *from) {     \
        rf_vector<T, N> to;                                                            \
        RF_EACH_LANE(N) to.lane[i] = from[at * N + i];                                 \
        return to;                                                                     \
    }                                                                                  \
    template <class T> inline void vstore##N(rf_vector<T, N> from, size_t at, T *to) { \
        RF_EACH_LANE(N) to[at * N + i] = from.lane[i];                                 \
    }

RF_TRANSFERS(2)
RF_TRANSFERS(4)
RF_TRANSFERS(8)
RF_TRANSFERS(16)
