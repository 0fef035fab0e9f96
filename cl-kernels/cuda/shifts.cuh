/* OpenCL takes a shift's count modulo the width, and C++ does not. So `a << b` arrives as
 * `a << rf_wrap << b`, which an #if still reads rightly, and `a <<= b` as `a <<= rf_wrap = b`. */

template <class T> struct rf_shifted {
    T value;
};
template <class T> struct rf_count {
    T value;
};

constexpr struct rf_wrapping {
    template <class T> constexpr rf_count<T> operator=(T count) const {
        return {count};
    }
} rf_wrap{};

template <class T> constexpr int rf_width = 8 * sizeof(T);
template <class T, int N> constexpr int rf_width<rf_vector<T, N>> = 8 * sizeof(T);

#define RF_SHIFT(op, assign)                                                                      \
    template <class T> constexpr auto operator op(T value, rf_wrapping) {                         \
        return rf_shifted<decltype(+value)>{+value};                                              \
    }                                                                                             \
    template <class T, class Count> constexpr T operator op(rf_shifted<T> shifted, Count count) { \
        return shifted.value op(count & (rf_width<T> - 1));                                       \
    }                                                                                             \
    template <class T, class Count> inline T operator assign(T &target, rf_count<Count> count) {  \
        return target = target op rf_wrap op count.value;                                         \
    }
RF_SHIFT(<<, <<=)
RF_SHIFT(>>, >>=)
