/* Vectors of LANES values, so that one body serves a GPU (LANES is 1) and a CPU's SIMD units. */

#if LANES == 1
#define VECTOR(name) name
#else
#define VECTOR(name) JOIN(name, LANES)
#endif

typedef VECTOR(int) intv;
typedef VECTOR(uint) uintv;
typedef VECTOR(long) longv;
typedef VECTOR(float) floatv;

#define as_intv VECTOR(as_int)
#define as_uintv VECTOR(as_uint)
#define as_floatv VECTOR(as_float)
#define convert_intv VECTOR(convert_int)
#define convert_longv VECTOR(convert_long)
#define convert_floatv VECTOR(convert_float)

/* For vectors at any word. PoCL turns vloadn into loads of two lanes, which is three times slower.
 */
typedef uintv __attribute__((aligned(4))) unaligned_uintv;
typedef floatv __attribute__((aligned(4))) unaligned_floatv;

/* A vector whose lanes can be indexed. */
#define INDEXED(type)     \
    union {               \
        type##v all;      \
        type lane[LANES]; \
    }
