#include "platforms/unit.h"

constexpr int KIB = 1024;

/* From the CUDA programming guide's table of compute capabilities. */
rf_unit rf_nvidia_unit(int capability) {
    static const struct {
        int since, items, groups, local_kib;
    } generations[] = {{120, 1536, 24, 100}, {90, 2048, 32, 228}, {89, 1536, 24, 100},
                       {86, 1536, 16, 100},  {80, 2048, 32, 164}, {75, 1024, 16, 64},
                       {0, 2048, 32, 96}};
    size_t i = 0;
    while (capability < generations[i].since)
        i++;
    return (rf_unit){.lanes = 32,
                     .items = generations[i].items,
                     .groups = generations[i].groups,
                     .registers = 64 * KIB,
                     .local_bytes = generations[i].local_kib * KIB,
                     .has_ptx = true,
                     .has_ampere_ptx = capability >= 80};
}

/* A core runs one group at a time, whatever it needs. */
rf_unit rf_typical_unit(const rafter_device_info *device) {
    if (device->type == RAFTER_DEVICE_CPU)
        return (rf_unit){1, INT_MAX, 1, INT_MAX, INT_MAX, .has_ptx = false};
    return (rf_unit){
        32, 2048, 32, 64 * KIB, (int)RF_MIN(device->local_bytes, INT_MAX), .has_ptx = false};
}
