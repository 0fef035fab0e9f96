/* A made-up operation, whose best configuration and costs are known. */
#ifndef TEST_TOY_H
#define TEST_TOY_H

#include "tuner/problem.h"
#include "tuner/roofline/roofline.h"

/* size is 1, 2, 4 or 8, of which 8 is not valid; the others, a to h, run from 0 to 9. */
enum { TOY_SIZE, TOY_A, TOY_PARAMETERS = 9 };

rf_problem toy_problem(long length);

/* Round figures: 1 TB/s, 10 TFLOP/s, 100 units. */
extern const rf_roofline toy_roofline;

#endif
