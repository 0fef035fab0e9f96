/* VECTOR floats that move as one. */
#if VECTOR == 1
typedef float Floats;
#elif VECTOR == 2
typedef float2 Floats;
#else
typedef float4 Floats;
#endif

typedef union {
    Floats all;
    float of[VECTOR];
} Vector;

#define LOAD(space, address) (*(space const Floats *)(address))
#define STORE(space, address, value) (*(space Floats *)(address) = (value))
