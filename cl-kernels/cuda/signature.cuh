/* Spells a kernel's arguments in the name of a symbol, where the host's binary.c reads them.
 *
 * An argument's code is ten times its size, or 0 for a pointer, plus the kind of its values. */

__device__ constexpr int rf_kind(const volatile void *) {
    return 0;
}

#define RF_KIND(Type, kind)                                   \
    __device__ constexpr int rf_kind(const volatile Type *) { \
        return kind;                                          \
    }
RF_KIND(float, 1)
RF_KIND(double, 2)
RF_KIND(int, 3)
RF_KIND(unsigned, 3)
RF_KIND(long, 4)
RF_KIND(unsigned long, 4)
RF_KIND(long long, 4)
RF_KIND(unsigned long long, 4)

template <class Type> struct rf_code {
    static constexpr int value = 10 * sizeof(Type) + rf_kind((Type *)0);
};

template <class Type> struct rf_code<Type *> {
    static constexpr int value = rf_kind((Type *)0);
};

template <int...> struct rf_codes {};

template <class... Types>
__device__ rf_codes<rf_code<Types>::value...> rf_codes_of(void (*)(Types...));

template <class Codes> __device__ char rf_signature;
