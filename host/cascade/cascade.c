#include "host/cascade/cascade.h"

#include "host/io/xml.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Takes over `xml`. */
static rafter_status make_cascade(const char *name, rf_bytes xml, rafter_cascade **cascade) {
    rafter_cascade *made = calloc(1, sizeof *made);
    if (!made) {
        free(xml.items);
        return RF_OUT_OF_MEMORY();
    }
    made->xml = xml;
    const rafter_status status = rf_cascade_read(name, made);
    if (status)
        rafter_cascade_destroy(made);
    else
        *cascade = made;
    return status;
}

rafter_status rafter_cascade_load(const char *file_or_name, rafter_cascade **cascade) {
    RF_REQUIRE(cascade);
    *cascade = nullptr;
    RF_REQUIRE(file_or_name);
    char path[PATH_MAX];
    RF_TRY(rf_cascade_find(file_or_name, path));
    rf_bytes xml = {};
    const rafter_status status = rf_read_file(path, RF_MAX_XML_BYTES, &xml);
    if (status)
        free(xml.items);
    return status ? status : make_cascade(path, xml, cascade);
}

rafter_status rafter_cascade_parse(const char *xml, size_t bytes, rafter_cascade **cascade) {
    RF_REQUIRE(cascade);
    *cascade = nullptr;
    RF_REQUIRE(xml);
    if (bytes > RF_MAX_XML_BYTES)
        return RF_FAIL(RAFTER_ERROR_UNSUPPORTED, "the cascade is past the limit of %d MB",
                       RF_MAX_XML_BYTES >> 20);
    const rf_bytes copy = {calloc(bytes + 1, 1), bytes, bytes + 1};
    if (!copy.items)
        return RF_OUT_OF_MEMORY();
    memcpy(copy.items, xml, bytes);
    return make_cascade("the cascade", copy, cascade);
}

const char *rafter_cascade_xml(const rafter_cascade *cascade, size_t *bytes) {
    *bytes = cascade->xml.count;
    return cascade->xml.items;
}

void rafter_cascade_destroy(rafter_cascade *cascade) {
    if (!cascade)
        return;
    free(cascade->stages.items);
    free(cascade->trees.items);
    free(cascade->nodes.items);
    free(cascade->xml.items);
    free(cascade);
}

rafter_size rafter_cascade_window(const rafter_cascade *cascade) {
    return cascade->window;
}

size_t rafter_cascade_stage_count(const rafter_cascade *cascade) {
    return cascade->stages.count;
}

void rf_corners(const rf_rectangle *rectangle, bool tilted, rf_point corners[4]) {
    const rf_point along = {rectangle->width, tilted ? rectangle->width : 0};
    const rf_point down = {tilted ? -rectangle->height : 0, rectangle->height};
    for (int i = 0; i < 4; i++)
        corners[i] = (rf_point){rectangle->x + i % 2 * along.x + i / 2 * down.x,
                                rectangle->y + i % 2 * along.y + i / 2 * down.y};
}

size_t rf_stages_within(const rafter_cascade *cascade, size_t nodes) {
    const rf_stage *stages = cascade->stages.items;
    size_t count = 0;
    while (count < cascade->stages.count &&
           stages[count].first_node + stages[count].node_count <= nodes)
        count++;
    return count;
}

float rf_normaliser(int64_t spread) {
    return (float)(1 / sqrt((double)spread));
}

bool rf_is_textured(const rafter_cascade *cascade, int64_t spread) {
    const double area = (cascade->window.width - 2) * (cascade->window.height - 2);
    return spread > 0 && area * rf_normaliser(spread) < 0.1;
}
