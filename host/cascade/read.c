/* OpenCV's two XML formats: traincascade's ("new") and haartraining's ("old"). */
#include "host/cascade/cascade.h"
#include "host/io/xml.h"

#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define SPACE " \t\r\n"

typedef struct reader {
    const char *path;
    locale_t c_locale;
    rafter_cascade *cascade;
    RF_ARRAY(double) numbers; /* of the element that was read last */
    RF_ARRAY(rf_feature) features;
} reader;

static rafter_status located(const reader *r, const rf_xml *element, rafter_status status) {
    return RF_FAIL(status, "%s:%d: %s", r->path, element->line, rf_error());
}

#define MALFORMED(r, element, ...) located(r, element, RF_FAIL(RAFTER_ERROR_FORMAT, __VA_ARGS__))
#define UNSUPPORTED(r, element, ...) \
    located(r, element, RF_FAIL(RAFTER_ERROR_UNSUPPORTED, __VA_ARGS__))

/* Elements and numbers */

static rafter_status require(const reader *r, const rf_xml *parent, const char *name,
                             const rf_xml **child) {
    *child = rf_xml_child(parent, name);
    if (!*child)
        return MALFORMED(r, parent, "<%s> has no <%s>", parent->name, name);
    if (!(*child)->children && !(*child)->text)
        return MALFORMED(r, *child, "<%s> is empty", name);
    return RAFTER_OK;
}

/* Reads into r->numbers. A `count` of 0 takes any. */
static rafter_status read_numbers(reader *r, const rf_xml *element, size_t count) {
    r->numbers.count = 0;
    for (const char *text = element->text; text && *text; text += strspn(text, SPACE)) {
        const size_t length = strcspn(text, SPACE);
        char *end;
        const double number = strtod_l(text, &end, r->c_locale);
        if (end != text + length || !isfinite((float)number))
            return MALFORMED(r, element, "\"%.*s\" in <%s> is not a finite number",
                             (int)RF_MIN(length, 40), text, element->name);
        RF_TRY(RF_APPEND(r->numbers, number));
        text = end;
    }
    if (count && r->numbers.count != count)
        return MALFORMED(r, element, "<%s> has %zu numbers, and needs %zu", element->name,
                         r->numbers.count, count);
    return RAFTER_OK;
}

static rafter_status read_number(reader *r, const rf_xml *parent, const char *name,
                                 double *number) {
    const rf_xml *element;
    RF_TRY(require(r, parent, name, &element));
    RF_TRY(read_numbers(r, element, 1));
    *number = r->numbers.items[0];
    return RAFTER_OK;
}

/* Every count, index and coordinate is far inside this range, so one that is clamped is refused. */
static int as_int(double number) {
    return (int)lrint(fmax(-1e8, fmin(number, 1e8)));
}

static bool says(const rf_xml *element, const char *word) {
    const char *text = element->text ? element->text + (*element->text == '"') : "";
    return strcspn(text, SPACE "\"") == strlen(word) && strncmp(text, word, strlen(word)) == 0;
}

/* What both formats share */

static rafter_status set_window(reader *r, const rf_xml *element, double width, double height) {
    r->cascade->window = (rafter_size){as_int(width), as_int(height)};
    if (fmin(width, height) < RF_MIN_WINDOW_SIDE || fmax(width, height) > RF_MAX_WINDOW_SIDE ||
        width * height > RF_MAX_WINDOW_PIXELS)
        return UNSUPPORTED(
            r, element,
            "the window is %dx%d; it must have %d to %d pixels a side, and at most %d in all",
            as_int(width), as_int(height), RF_MIN_WINDOW_SIDE, RF_MAX_WINDOW_SIDE,
            RF_MAX_WINDOW_PIXELS);
    return RAFTER_OK;
}

static rafter_status read_rectangle(reader *r, const rf_xml *element, size_t feature_index,
                                    bool tilted, rf_rectangle *rectangle) {
    const bool is_lbp = r->cascade->is_lbp;
    RF_TRY(read_numbers(r, element, is_lbp ? 4 : 5));
    const double *n = r->numbers.items;
    *rectangle = (rf_rectangle){as_int(n[0]), as_int(n[1]), as_int(n[2]), as_int(n[3]),
                                is_lbp ? 0 : (float)n[4]};
    rf_rectangle extent = *rectangle;
    extent.width *= is_lbp ? 3 : 1;
    extent.height *= is_lbp ? 3 : 1;
    rf_point corners[4];
    rf_corners(&extent, tilted, corners);
    const rafter_size window = r->cascade->window;
    for (int i = 0; i < 4; i++)
        if (RF_MIN(extent.width, extent.height) < 0 || RF_MIN(corners[i].x, corners[i].y) < 0 ||
            corners[i].x > window.width || corners[i].y > window.height)
            return MALFORMED(r, element,
                             "feature %zu leaves the %dx%d window: its %s is %d %d %d %d",
                             feature_index, window.width, window.height,
                             is_lbp   ? "first of 3x3 cells"
                             : tilted ? "tilted rectangle"
                                      : "rectangle",
                             rectangle->x, rectangle->y, rectangle->width, rectangle->height);
    return RAFTER_OK;
}

static rafter_status read_feature(reader *r, const rf_xml *element, size_t index,
                                  rf_feature *feature) {
    *feature = (rf_feature){};
    const rf_xml *list;
    RF_TRY(require(r, element, r->cascade->is_lbp ? "rect" : "rects", &list));
    if (r->cascade->is_lbp)
        return read_rectangle(r, list, index, false, feature->rectangles);

    double tilted = 0;
    if (rf_xml_child(element, "tilted"))
        RF_TRY(read_number(r, element, "tilted", &tilted));
    feature->tilted = tilted != 0;
    size_t count = 0;
    const rf_xml *item = list->children;
    for (; item && count < RF_COUNT(feature->rectangles); item = item->next)
        RF_TRY(read_rectangle(r, item, index, feature->tilted, &feature->rectangles[count++]));
    if (count == 0 || item)
        return MALFORMED(r, list, "feature %zu must have one to three rectangles", index);
    return RAFTER_OK;
}

static rafter_status add_node(reader *r, const rf_xml *element, const rf_node *node) {
    if (r->cascade->nodes.count == RF_MAX_NODES)
        return UNSUPPORTED(r, element, "more than %d weak-classifier nodes", RF_MAX_NODES);
    r->cascade->has_tilted |= node->feature.tilted;
    return RF_APPEND(r->cascade->nodes, *node);
}

/* Links only lead forward, so that no walk can loop. */
static rafter_status add_tree(reader *r, const rf_xml *element, size_t first_node) {
    const rf_tree tree = {first_node, r->cascade->nodes.count - first_node};
    if (tree.node_count == 0)
        return MALFORMED(r, element, "a weak classifier has no nodes");
    for (int i = 0; i < (int)tree.node_count; i++) {
        const int *child = r->cascade->nodes.items[first_node + (size_t)i].child;
        for (int side = RF_LEFT; side <= RF_RIGHT; side++)
            if (child[side] != 0 && (child[side] <= i || child[side] >= (int)tree.node_count))
                return MALFORMED(r, element,
                                 "node %d links to %d, which is no later node of its tree", i,
                                 child[side]);
    }
    r->cascade->has_trees |= tree.node_count > 1;
    return RF_APPEND(r->cascade->trees, tree);
}

typedef struct format {
    const char *stage_threshold, *trees;
    rafter_status (*read_nodes)(reader *r, const rf_xml *tree);
} format;

static rafter_status read_stage(reader *r, const rf_xml *element, const format *names) {
    rafter_cascade *cascade = r->cascade;
    double threshold;
    const rf_xml *trees;
    RF_TRY(read_number(r, element, names->stage_threshold, &threshold));
    RF_TRY(require(r, element, names->trees, &trees));
    rf_stage stage = {.first_tree = cascade->trees.count,
                      .first_node = cascade->nodes.count,
                      .threshold = (float)threshold - 1e-5F};
    for (const rf_xml *tree = trees->children; tree; tree = tree->next) {
        const size_t first_node = cascade->nodes.count;
        RF_TRY(names->read_nodes(r, tree));
        RF_TRY(add_tree(r, tree, first_node));
    }
    stage.tree_count = cascade->trees.count - stage.first_tree;
    stage.node_count = cascade->nodes.count - stage.first_node;
    if (stage.node_count == 0 || stage.node_count > RF_MAX_STAGE_NODES)
        return UNSUPPORTED(r, element, "stage %zu has %zu nodes; it must have from 1 to %d",
                           cascade->stages.count, stage.node_count, RF_MAX_STAGE_NODES);
    return RF_APPEND(cascade->stages, stage);
}

static rafter_status read_stages(reader *r, const rf_xml *top, const format *names) {
    const rf_xml *stages;
    RF_TRY(require(r, top, "stages", &stages));
    for (const rf_xml *stage = stages->children; stage; stage = stage->next)
        RF_TRY(read_stage(r, stage, names));
    return r->cascade->stages.count ? RAFTER_OK : MALFORMED(r, stages, "there are no stages");
}

/* The old format */

static rafter_status read_old_branch(reader *r, const rf_xml *element, int side, rf_node *node) {
    const char *link_name = side == RF_LEFT ? "left_node" : "right_node";
    const char *leaf_name = side == RF_LEFT ? "left_val" : "right_val";
    const bool is_link = rf_xml_child(element, link_name) && !rf_xml_child(element, leaf_name);
    double value;
    RF_TRY(read_number(r, element, is_link ? link_name : leaf_name, &value));
    if (is_link && as_int(value) <= 0)
        return MALFORMED(r, element, "<%s> must be 1 or more", link_name);
    node->child[side] = is_link ? as_int(value) : 0;
    node->leaf[side] = is_link ? 0 : (float)value;
    return RAFTER_OK;
}

static rafter_status read_old_nodes(reader *r, const rf_xml *tree) {
    for (const rf_xml *element = tree->children; element; element = element->next) {
        rf_node node = {};
        const rf_xml *feature;
        double threshold;
        RF_TRY(require(r, element, "feature", &feature));
        RF_TRY(read_feature(r, feature, r->cascade->nodes.count, &node.feature));
        RF_TRY(read_number(r, element, "threshold", &threshold));
        node.threshold = (float)threshold;
        RF_TRY(read_old_branch(r, element, RF_LEFT, &node));
        RF_TRY(read_old_branch(r, element, RF_RIGHT, &node));
        RF_TRY(add_node(r, element, &node));
    }
    return RAFTER_OK;
}

static rafter_status read_old(reader *r, const rf_xml *top, const rf_xml *size) {
    RF_TRY(read_numbers(r, size, 2));
    RF_TRY(set_window(r, size, r->numbers.items[0], r->numbers.items[1]));
    return read_stages(r, top, &(format){"stage_threshold", "trees", read_old_nodes});
}

/* The new format */

/* `fields` are left, right, a feature's index, and then a threshold or eight words. */
static rafter_status add_new_node(reader *r, const rf_xml *element, const double *fields) {
    const int index = as_int(fields[2]);
    if (index < 0 || (size_t)index >= r->features.count)
        return MALFORMED(r, element, "a node uses feature %d, but there are %zu features", index,
                         r->features.count);
    rf_node node = {.feature = r->features.items[index],
                    .threshold = (float)fields[3],
                    .child = {as_int(fields[0]), as_int(fields[1])}};
    for (size_t i = 0; r->cascade->is_lbp && i < RF_COUNT(node.set); i++) {
        if (fields[3 + i] < INT32_MIN || fields[3 + i] > UINT32_MAX)
            return MALFORMED(r, element, "a subset's word does not fit in 32 bits");
        node.set[i] = (uint32_t)(int64_t)fields[3 + i];
    }
    return add_node(r, element, &node);
}

/* A child of 0 or less is the leaf with that number, negated. */
static rafter_status attach_leaves(reader *r, const rf_xml *element, rf_node *nodes, size_t count) {
    RF_TRY(read_numbers(r, element, count + 1));
    for (size_t i = 0; i < 2 * count; i++) {
        int *child = &nodes[i / 2].child[i % 2];
        if (*child < -(int)count)
            return MALFORMED(r, element, "a node uses leaf %d, but there are %zu leaves", -*child,
                             count + 1);
        if (*child <= 0) {
            nodes[i / 2].leaf[i % 2] = (float)r->numbers.items[-*child];
            *child = 0;
        }
    }
    return RAFTER_OK;
}

static size_t fields_per_node(const reader *r) {
    return r->cascade->is_lbp ? 11 : 4;
}

static rafter_status read_new_nodes(reader *r, const rf_xml *tree) {
    const rf_xml *nodes;
    const rf_xml *leaves;
    RF_TRY(require(r, tree, "internalNodes", &nodes));
    RF_TRY(require(r, tree, "leafValues", &leaves));
    RF_TRY(read_numbers(r, nodes, 0));
    const size_t fields = fields_per_node(r);
    const size_t count = r->numbers.count / fields;
    if (count == 0 || r->numbers.count % fields != 0)
        return MALFORMED(r, nodes, "<internalNodes> has %zu numbers, and needs %zu for each node",
                         r->numbers.count, fields);
    /* OpenCV ignores the children in a cascade of stumps. */
    if (!r->cascade->has_trees) {
        r->numbers.items[RF_LEFT] = 0;
        r->numbers.items[RF_RIGHT] = -1;
    }
    for (size_t i = 0; i < count; i++)
        RF_TRY(add_new_node(r, nodes, r->numbers.items + i * fields));
    return attach_leaves(r, leaves, r->cascade->nodes.items + r->cascade->nodes.count - count,
                         count);
}

static size_t count_words(const char *text) {
    size_t count = 0;
    for (; text && *text; text += strspn(text, SPACE), count++)
        text += strcspn(text, SPACE);
    return count;
}

static bool holds_tree(const reader *r, const rf_xml *element) {
    if (strcmp(element->name, "internalNodes") == 0)
        return count_words(element->text) > fields_per_node(r);
    for (const rf_xml *child = element->children; child; child = child->next)
        if (holds_tree(r, child))
            return true;
    return false;
}

static rafter_status read_new(reader *r, const rf_xml *top) {
    const rf_xml *element;
    RF_TRY(require(r, top, "stageType", &element));
    if (!says(element, "BOOST"))
        return UNSUPPORTED(r, element, "<stageType> must be BOOST");
    RF_TRY(require(r, top, "featureType", &element));
    r->cascade->is_lbp = says(element, "LBP");
    if (!r->cascade->is_lbp && !says(element, "HAAR"))
        return UNSUPPORTED(r, element,
                           "<featureType> must be HAAR or LBP; OpenCV 4 too refuses HOG");
    double width;
    double height;
    RF_TRY(read_number(r, top, "width", &width));
    RF_TRY(read_number(r, top, "height", &height));
    RF_TRY(set_window(r, top, width, height));

    RF_TRY(require(r, top, "features", &element));
    for (const rf_xml *item = element->children; item; item = item->next) {
        rf_feature feature;
        RF_TRY(read_feature(r, item, r->features.count, &feature));
        RF_TRY(RF_APPEND(r->features, feature));
    }
    r->cascade->has_trees = holds_tree(r, top);
    return read_stages(r, top, &(format){"stageThreshold", "weakClassifiers", read_new_nodes});
}

static rafter_status read_storage(reader *r, const rf_xml *root) {
    const rf_xml *top = root->children;
    if (strcmp(root->name, "opencv_storage") != 0 || !top)
        return MALFORMED(r, root, "not a cascade: expected one inside <opencv_storage>");
    const rf_xml *size = rf_xml_child(top, "size");
    return size && !rf_xml_child(top, "stageType") ? read_old(r, top, size) : read_new(r, top);
}

rafter_status rf_cascade_read(const char *path, rafter_cascade *cascade) {
    rf_xml *root;
    RF_TRY(rf_xml_parse(path, &cascade->xml, &root));
    reader r = {.path = path, .c_locale = newlocale(LC_ALL_MASK, "C", nullptr), .cascade = cascade};
    const rafter_status status = r.c_locale ? read_storage(&r, root) : RF_OUT_OF_MEMORY();
    if (r.c_locale)
        freelocale(r.c_locale);
    free(r.numbers.items);
    free(r.features.items);
    rf_xml_destroy(root);
    return status;
}
