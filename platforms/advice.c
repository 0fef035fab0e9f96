#include "platforms/advice.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

constexpr int PCI_CLASS_DISPLAY = 0x03;

static const struct {
    unsigned long pci_vendor;
    const char *name;
    const char *advice;
} vendors[] = {
    {0x10de, "NVIDIA",
     "An NVIDIA GPU is present, but neither CUDA nor OpenCL lists it. Both need its driver. For "
     "CUDA, install NVRTC 12 or later too, or name its toolkit's folder in CUDA_HOME. For "
     "OpenCL, install nvidia-opencl-icd or, in a container, register the driver: mkdir -p "
     "/etc/OpenCL/vendors && echo libnvidia-opencl.so.1 > /etc/OpenCL/vendors/nvidia.icd."},
    {0x1002, "AMD",
     "An AMD GPU is present, but OpenCL does not list it. Install ROCm's OpenCL runtime or "
     "mesa-opencl-icd, and join the group \"render\"; a container needs /dev/kfd and /dev/dri."},
    {0x8086, "Intel",
     "An Intel GPU is present, but OpenCL does not list it. Install intel-opencl-icd, and join "
     "the group \"render\"; a container needs /dev/dri."},
};

static unsigned long read_attribute(const char *folder, const char *device, const char *attribute) {
    char path[PATH_MAX];
    char text[32] = "";
    snprintf(path, sizeof path, "%s/%s/%s", folder, device, attribute);
    FILE *file = fopen(path, "re");
    if (!file)
        return 0;
    const bool read = fgets(text, sizeof text, file) != nullptr;
    fclose(file);
    return read ? strtoul(text, nullptr, 16) : 0;
}

static bool is_present(const char *pci_folder, unsigned long vendor) {
    DIR *folder = opendir(pci_folder);
    if (!folder)
        return false;
    bool found = false;
    for (const struct dirent *entry; !found && (entry = readdir(folder));)
        found = read_attribute(pci_folder, entry->d_name, "vendor") == vendor &&
                read_attribute(pci_folder, entry->d_name, "class") >> 16 == PCI_CLASS_DISPLAY;
    closedir(folder);
    return found;
}

static bool is_listed(const char *vendor, const rf_device_entry *entries, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const rafter_device_info *info = &entries[i].info;
        if (info->type == RAFTER_DEVICE_GPU &&
            (strstr(info->name, vendor) || strstr(info->driver, vendor)))
            return true;
    }
    return false;
}

const char *rf_advise_on_gpus(const char *pci_folder, const rf_device_entry *entries,
                              size_t count) {
    for (size_t i = 0; i < RF_COUNT(vendors); i++)
        if (!is_listed(vendors[i].name, entries, count) &&
            is_present(pci_folder, vendors[i].pci_vendor))
            return vendors[i].advice;
    return nullptr;
}
