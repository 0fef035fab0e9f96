/* The time that a configuration needs of each of a device's resources, from its declared cost. */
#ifndef RF_DEMAND_H
#define RF_DEMAND_H

#include "tuner/problem.h"
#include "tuner/roofline/roofline.h"

typedef enum rf_resource {
    RF_MEMORY,
    RF_CACHE,
    RF_LOCAL,
    RF_ISSUE,
    RF_LATENCY,
    RF_DISPATCH,
    RF_SERIAL, /* overlaps with nothing */
    RF_RESOURCE_COUNT
} rf_resource;

typedef struct rf_demand {
    double seconds[RF_RESOURCE_COUNT];
} rf_demand;

/* The two roofs above a cost. */
typedef struct rf_roofs {
    double bandwidth, rate;
    bool fits_in_cache;
    rafter_bound bound;
    double seconds; /* at the lower roof */
} rf_roofs;

rf_roofs rf_roofs_over(const rf_roofline *roofline, const rf_cost *cost);

/* A time that no run can beat by much; 0 if none is known. */
double rf_floor(const rf_roofline *roofline, const rf_cost *cost);

/* Whether a verified run shows that the declared cost, or the roofline, is wrong. */
bool rf_beats_floor(const rf_roofline *roofline, const rf_cost *cost, double seconds);

/* Whether a time is too short even to start the groups, by far. */
bool rf_is_impossible(const rf_roofline *roofline, const rf_cost *cost, double seconds);

/* The share of a compute unit's work-items that are resident. */
double rf_occupancy(const rf_roofline *roofline, const rf_cost *cost);

rf_demand rf_demand_of(const rf_roofline *roofline, const rf_cost *cost);

#endif
