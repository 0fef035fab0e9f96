/* GPUs that are in the machine but that no driver offers. */
#ifndef RF_ADVICE_H
#define RF_ADVICE_H

#include "platforms/backend.h"

/* Compares the PCI devices in `pci_folder` with the listed ones. null if nothing is amiss. */
const char *rf_advise_on_gpus(const char *pci_folder, const rf_device_entry *entries, size_t count);

#endif
