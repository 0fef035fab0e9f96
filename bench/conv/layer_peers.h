/* The peers of layers. Each runs bare convolutions, and gives the time of its fastest way. */
#ifndef BENCH_CONV_LAYER_PEERS_H
#define BENCH_CONV_LAYER_PEERS_H

#include "bench/conv/layer.h"
#include "bench/conv/suite.h"

timing time_clblast(suite *s, const layer *l);
timing time_onednn(suite *s, const layer *l);

#endif
