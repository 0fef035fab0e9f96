/* An XML file as a tree of elements, for formats that keep their data in text. */
#ifndef RF_XML_H
#define RF_XML_H

#include "base/file.h"

typedef struct rf_xml {
    const char *name;
    char *text; /* what precedes its first child; null if that is only white space */
    int line;
    struct rf_xml *parent, *children, *next;
} rf_xml;

constexpr int RF_MAX_XML_BYTES = 64 << 20;

/* Gives the root element. It blanks the comments of `file`, which a NUL follows. */
rafter_status rf_xml_parse(const char *path, rf_bytes *file, rf_xml **root);
void rf_xml_destroy(rf_xml *root);

/* The first child of that name, or null. */
const rf_xml *rf_xml_child(const rf_xml *parent, const char *name);

#endif
