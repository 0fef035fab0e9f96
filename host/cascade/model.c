#include "host/cascade/model.h"

#include <string.h>

typedef struct packer {
    const rafter_cascade *cascade;
    const rf_scores *scores;
    const rf_layout *layout;
    unsigned char *tables;
    rf_model_map at; /* where each table goes on */
    uint32_t node_count;
} packer;

static size_t take(size_t *end, size_t bytes) {
    const size_t start = *end;
    *end += rf_round_up(bytes, 128);
    return start;
}

rf_model_map rf_map_model(const rafter_cascade *cascade, const rf_layout *layout) {
    const size_t word = sizeof(uint32_t);
    const size_t quad = 4 * (layout->wide_offsets ? word : sizeof(uint16_t));
    const size_t nodes = cascade->nodes.count;
    rf_model_map map = {};
    map.stages = take(&map.bytes, cascade->stages.count * 4 * word);
    map.roots = take(&map.bytes, (cascade->trees.count + 1) * word);
    map.links = take(&map.bytes, nodes * 2 * word);
    map.gains = take(&map.bytes, nodes * 2 * word);
    map.tests = take(&map.bytes, nodes * (cascade->is_lbp ? 8 : 4) * word);
    for (size_t i = 0; i < RF_COUNT(map.quads); i++) {
        map.quads[i] = take(&map.bytes, nodes * 2 * quad);
        map.thirds[i] = take(&map.bytes, cascade->is_lbp ? 0 : nodes * quad);
    }
    return map;
}

static void put(packer *p, size_t *at, const void *data, size_t bytes) {
    memcpy(p->tables + *at, data, bytes);
    *at += bytes;
}

static void put_quad(packer *p, size_t at[2], const rf_point corners[4], bool tilted) {
    for (int step = 1; step <= 2; step++) {
        for (int i = 0; i < 4; i++) {
            const uint32_t wide = rf_table_offset(p->layout, step, corners[i], tilted);
            const uint16_t narrow = (uint16_t)wide;
            if (p->layout->wide_offsets)
                put(p, &at[step - 1], &wide, sizeof wide);
            else
                put(p, &at[step - 1], &narrow, sizeof narrow);
        }
    }
}

static void put_lbp_test(packer *p, const rf_node *node) {
    const rf_rectangle *cell = node->feature.rectangles;
    rf_point columns[4];
    rf_point rows[4];
    for (int i = 0; i < 4; i++) {
        columns[i] = (rf_point){cell->x + i * cell->width, 0};
        rows[i] = (rf_point){0, cell->y + i * cell->height};
    }
    put_quad(p, p->at.quads, columns, false);
    put_quad(p, p->at.quads, rows, false);
    put(p, &p->at.tests, node->set, sizeof node->set);
}

static void put_haar_test(packer *p, const rf_node *node) {
    for (size_t i = 0; i < RF_COUNT(node->feature.rectangles); i++) {
        const rf_rectangle *rectangle = &node->feature.rectangles[i];
        rf_point corners[4];
        rf_corners(rectangle, node->feature.tilted, corners);
        put_quad(p, i < 2 ? p->at.quads : p->at.thirds, corners, node->feature.tilted);
        put(p, &p->at.tests, &rectangle->weight, sizeof rectangle->weight);
    }
    put(p, &p->at.tests, &node->threshold, sizeof node->threshold);
}

static void put_tree(packer *p, const rf_tree *tree) {
    put(p, &p->at.roots, &p->node_count, sizeof p->node_count);
    for (size_t i = tree->first_node; i < tree->first_node + tree->node_count; i++) {
        const rf_node *node = &p->cascade->nodes.items[i];
        put(p, &p->at.links, node->child, sizeof node->child);
        put(p, &p->at.gains, &p->scores->gains[i], sizeof(rf_score));
        (p->cascade->is_lbp ? put_lbp_test : put_haar_test)(p, node);
        p->node_count++;
    }
}

static void put_stage(packer *p, size_t index) {
    const rf_stage *stage = &p->cascade->stages.items[index];
    const rf_score start = p->scores->stages[index].start;
    const uint32_t end = (uint32_t)(stage->first_tree + stage->tree_count);
    const uint32_t record[4] = {(uint32_t)stage->first_tree, end, start.high, start.low};
    put(p, &p->at.stages, record, sizeof record);
    /* Order is free. Trees with a third rectangle go last, so that the branch on it is uniform. */
    for (int with_third = 0; with_third <= 1; with_third++) {
        for (size_t t = stage->first_tree; t < end; t++) {
            const rf_tree *tree = &p->cascade->trees.items[t];
            const rf_feature *root = &p->cascade->nodes.items[tree->first_node].feature;
            if ((root->rectangles[2].weight != 0) == with_third)
                put_tree(p, tree);
        }
    }
}

void rf_pack_model(const rafter_cascade *cascade, const rf_scores *scores, const rf_layout *layout,
                   unsigned char *tables) {
    packer p = {cascade, scores, layout, tables, rf_map_model(cascade, layout), 0};
    memset(tables, 0, p.at.bytes);
    for (size_t i = 0; i < cascade->stages.count; i++)
        put_stage(&p, i);
    put(&p, &p.at.roots, &p.node_count, sizeof p.node_count);
}
