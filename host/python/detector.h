/* The detector's arguments, which its tuning takes too. */
#ifndef RF_PYTHON_DETECTOR_H
#define RF_PYTHON_DETECTOR_H

#include "host/python/array.h"

typedef struct picture {
    array array;
    rafter_layout layout;
    rafter_image image; /* with `pixels`, wherever they are */
} picture;

/* False, with an exception raised, unless its array is to be closed. */
bool picture_open(PyObject *object, picture *opened);

/* For "O&": from (scale factor, least neighbours, least size, greatest size). */
int to_detect_options(PyObject *tuple, void *result);

#endif
