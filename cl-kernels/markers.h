/* What stands for each constant in a template. The host and the kernels share it. */
#ifndef RF_MARKERS_H
#define RF_MARKERS_H

/* The bits of a float near 1e-11, which no instruction has a shorter form for. */
#define RF_MARKER(index) (0x2d000001u + (index))

/* The end of a line of PTX that adds a term: "fma.rn.f32 sum,input,marker,sum;". */
#define RF_TERM_TAG "//term"

#endif
