/* Comparing all pairs would take
 * longer than the detection. So each box joins a star in its cell of a hashed grid, and only stars
 * that lie near each other, and are not yet connected, have their boxes compared.
 *
 * The grid has an octave for each doubling of size, whose cells are about as large as its boxes. */
#include "host/cascade/link.h"

#include <stdlib.h>
#include <string.h>

static const uint32_t NONE = UINT32_MAX;

static rf_edges choose(rf_edges where, rf_edges one, rf_edges other) {
    return (where & one) | (~where & other);
}

/* Whether each edge of one range comes within reach of the same edge of the other. */
static bool are_near(rf_edges low, rf_edges high, rf_edges other_low, rf_edges other_high,
                     int reach) {
    const rf_edges is_far = (low - other_high > reach) | (other_low - high > reach);
    uint64_t halves[2];
    memcpy(halves, &is_far, sizeof halves);
    return !(halves[0] | halves[1]);
}

/* The grid */

/* Its cells are 2^octave pixels a side: from 2 to 4 times the reach. */
static int octave_of(int reach) {
    return 33 - __builtin_clz((unsigned)reach | 1);
}

static uint64_t cell_at(int octave, int column, int row) {
    return (uint64_t)octave << 48 | (uint64_t)row << 24 | (uint64_t)column;
}

static uint32_t *bucket_of(const rf_linker *linker, uint64_t cell) {
    return &linker->buckets.items[(cell * 0x9e3779b97f4a7c15 >> 32) * linker->buckets.count >> 32];
}

static rafter_status join_star(rf_linker *linker, const rafter_box *box, uint32_t index) {
    const rf_edges edges = {box->x, box->y, box->x + box->width, box->y + box->height};
    const int reach = rf_reach(box->width, box->height);
    const int octave = octave_of(reach);
    const uint64_t cell = cell_at(octave, box->x >> octave, box->y >> octave);
    uint32_t *bucket = bucket_of(linker, cell);
    uint32_t found = *bucket;
    for (const rf_star *star; found != NONE; found = star->next) {
        star = &linker->stars.items[found];
        if ((star->cell == cell) &
            are_near(star->leader, star->leader, edges, edges, RF_MIN(star->leader_reach, reach)))
            break;
    }
    if (found == NONE) {
        found = (uint32_t)linker->stars.count;
        RF_TRY(RF_APPEND(linker->stars, (rf_star){cell, *bucket, index, NONE, found, reach, reach,
                                                  edges, edges, edges}));
        *bucket = found;
    }
    rf_star *star = &linker->stars.items[found];
    linker->members.items[index] = (rf_member){edges, reach, found, star->last_member};
    star->last_member = index;
    star->reach = RF_MAX(star->reach, reach);
    star->low = choose(edges < star->low, edges, star->low);
    star->high = choose(edges > star->high, edges, star->high);
    return RAFTER_OK;
}

/* Connecting stars */

static uint32_t root_of(rf_star *stars, uint32_t star) {
    while (stars[star].parent != star)
        star = stars[star].parent = stars[stars[star].parent].parent;
    return star;
}

static bool members_link(const rf_member *members, const rf_star *one, const rf_star *other) {
    for (uint32_t i = one->last_member; i != NONE; i = members[i].previous) {
        const rf_member *a = &members[i];
        if (!are_near(a->edges, a->edges, other->low, other->high, RF_MIN(a->reach, other->reach)))
            continue;
        for (uint32_t j = other->last_member; j != NONE; j = members[j].previous) {
            const rf_member *b = &members[j];
            if (are_near(a->edges, a->edges, b->edges, b->edges, RF_MIN(a->reach, b->reach)))
                return true;
        }
    }
    return false;
}

/* With the stars of that cell from `first` on. A bucket lists the latest first. */
static void connect_in_cell(rf_linker *linker, uint32_t own, uint64_t cell, uint32_t first) {
    rf_star *stars = linker->stars.items;
    const rf_star *star = &stars[own];
    uint32_t root = root_of(stars, own);
    for (uint32_t i = *bucket_of(linker, cell); i != NONE && i >= first; i = stars[i].next) {
        if (!((stars[i].cell == cell) & (stars[i].parent != root) &
              are_near(star->low, star->high, stars[i].low, stars[i].high,
                       RF_MIN(star->reach, stars[i].reach))))
            continue;
        const uint32_t other = root_of(stars, i);
        if (other != root && members_link(linker->members.items, star, &stars[i])) {
            stars[RF_MAX(root, other)].parent = RF_MIN(root, other);
            root = RF_MIN(root, other);
        }
    }
}

/* A linked box is larger by at most the reach at each of four edges. */
static void connect_star(rf_linker *linker, uint32_t own) {
    const rf_star *star = &linker->stars.items[own];
    const int own_octave = octave_of(star->reach);
    const int last_octave = octave_of(star->reach + (4 * star->reach + 9) / 10);
    const rf_edges from = choose(star->low > star->reach, star->low - star->reach, (rf_edges){});
    const rf_edges to = star->high + star->reach;
    for (int octave = own_octave; octave <= last_octave; octave++)
        for (int row = from[1] >> octave; row <= to[1] >> octave; row++)
            for (int column = from[0] >> octave; column <= to[0] >> octave; column++)
                connect_in_cell(linker, own, cell_at(octave, column, row),
                                octave == own_octave ? own + 1 : 0);
}

rafter_status rf_link_hits(rf_linker *linker, const rafter_box *boxes, rf_hit *hits, size_t count) {
    RF_TRY(RF_RESERVE(linker->members, count));
    RF_TRY(RF_RESERVE(linker->buckets, count + 1));
    linker->buckets.count = count + 1;
    memset(linker->buckets.items, 0xff, linker->buckets.count * sizeof NONE);
    linker->stars.count = 0;
    for (uint32_t i = 0; i < count; i++)
        RF_TRY(join_star(linker, &boxes[i], i));
    for (uint32_t i = 0; i < linker->stars.count; i++)
        connect_star(linker, i);
    rf_star *stars = linker->stars.items;
    for (size_t i = 0; i < count; i++)
        hits[i].parent = stars[root_of(stars, linker->members.items[i].star)].first_member;
    return RAFTER_OK;
}

void rf_linker_release(rf_linker *linker) {
    free(linker->buckets.items);
    free(linker->stars.items);
    free(linker->members.items);
    *linker = (rf_linker){};
}
