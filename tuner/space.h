/* Configurations and problem classes: their rules and their text. */
#ifndef RF_SPACE_H
#define RF_SPACE_H

#include "tuner/problem.h"

/* Names and labels are shorter than this, and hold no space, comma or equals sign. */
constexpr int RF_WORD_SIZE = 64;

/* For an operation that keeps a configuration's values as the int members of a struct. */
typedef struct rf_slot {
    const char *name;
    size_t offset;
} rf_slot;

/* The member that has the parameter's name, which must be among `slots`. */
int *rf_slot_for(void *structure, const rf_slot *slots, const rf_parameter *parameter);

rf_configuration rf_estimate(const rf_problem *problem, const rf_algorithm *algorithm);

/* Fails with the constraint that the configuration breaks. */
rafter_status rf_check_configuration(const rf_problem *problem,
                                     const rf_configuration *configuration);

/* Applies "name=value" settings, then checks the result. Naming another algorithm starts over from
 * its estimate. */
rafter_status rf_apply_settings(const rf_problem *problem, const char *settings,
                                rf_configuration *configuration);

/* Whether the settings name the parameter. */
bool rf_is_set(const char *settings, const char *name);

bool rf_same_configuration(const rf_configuration *a, const rf_configuration *b);

/* Adds " name=value" to the text. */
void rf_format_setting(const rf_parameter *parameter, int value,
                       char text[RAFTER_CONFIGURATION_SIZE]);
void rf_format_configuration(const rf_configuration *configuration,
                             char text[RAFTER_CONFIGURATION_SIZE]);
void rf_format_traits(const rf_problem *problem, char text[RAFTER_CONFIGURATION_SIZE]);

/* How unlike the problem is to formatted traits; 0 for its own. */
double rf_distance(const rf_problem *problem, const char *traits);

#endif
