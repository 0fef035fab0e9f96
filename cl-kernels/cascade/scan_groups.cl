/* The scan for GPUs: a work-group shares a tile, and regroups its survivors after every stage.
 *
 * While survivors are many, each has one work-item, and the local queue has a column for each bank
 * of local memory. A window joins the column of the bank that its table starts in, and work-item i
 * serves column i % 32. So however scattered the survivors are, no read has a bank conflict.
 * Once they are few they form one list, and each gets a team of work-items that split its stage. */

#define BANKS (GROUP < 32 ? GROUP : 32)

/* The queue for one stage. Its counts rotate among three sets, so that one barrier a stage is
 * enough: one set is read, one is filled and one is cleared. */
typedef struct {
    ARENA ushort *windows;
    __local uint *counts;
    uint columns; /* BANKS or 1 */
} Queue;

typedef struct {
    Tile tile;
    Model model;
    uint end_stage;
    __local uint *counts;
} Scan;

/* These, and the queues, take the place of the squares, which are spent after the first stage. */
INLINE ARENA uint *alive_words(Tile tile) {
    return tile.table + ALIVE_AT(tile.step);
}

INLINE ARENA uint2 *team_shares(Tile tile) {
    return (ARENA uint2 *)(tile.table + SHARES_AT(tile.step));
}

INLINE bool is_banked(Scan scan, uint stage) {
    return stage < min((uint)SOLO_STAGES, scan.end_stage);
}

INLINE Queue queue_for(Scan scan, uint stage) {
    const Queue queue = {(ARENA ushort *)scan.tile.squares +
                             stage % 2 * (ROWS * SPAN / scan.tile.step),
                         scan.counts + stage % 3 * BANKS, is_banked(scan, stage) ? BANKS : 1};
    return queue;
}

INLINE void push(Queue queue, Tile tile, uint window) {
    const uint column = table_offset(tile, window) & (queue.columns - 1);
    queue.windows[atomic_inc(queue.counts + column) * queue.columns + column] = window;
}

/* Leaves a bit in alive_words for each window that goes on. */
INLINE void run_first_stage(Scan scan, __global const rf_level *levels, rf_batch batch,
                            __global uint *failures) {
    const Tile tile = scan.tile;
    ARENA uint *verdicts = normalisers(tile);
    for (uint window = get_local_id(0); window < window_count(tile); window += GROUP)
        verdicts[window] = as_uint(judge_first_stage(scan.model, tile, window));
    synchronise();
    for (uint word = get_local_id(0); word < window_count(tile) / 32; word += GROUP) {
        uint passed = 0;
        uint failed = 0;
#pragma unroll 8
        for (uint i = 0; i < 32; i++) {
            const uint bit = (i + word) % 32; /* each work-item in a bank of its own */
            const float verdict = as_float(verdicts[32 * word + bit]);
            passed |= (uint)(verdict > 0) << bit;
            failed |= (uint)(verdict < 0) << bit;
        }
        alive_words(tile)[word] =
            drop_skipped(tile, levels, batch, failures, 32 * word, passed, failed);
    }
    synchronise();
}

INLINE bool is_alive(Tile tile, uint window) {
    return alive_words(tile)[window / 32] >> window % 32 & 1;
}

INLINE void run_stage_solo(Scan scan, uint stage) {
    const Queue from = queue_for(scan, stage);
    const uint end = from.counts[get_local_id(0) % BANKS] * BANKS;
    for (uint slot = get_local_id(0); slot < end; slot += GROUP) {
        const uint window = from.windows[slot];
        if (passes(score_stage(scan.model, stage, window_at(scan.tile, window), scan.tile.step)))
            push(queue_for(scan, stage + 1), scan.tile, window);
    }
}

INLINE Score add_shares(ARENA const uint2 *shares, uint first, uint end, uint stride) {
    uint2 total = 0;
#pragma unroll 8
    for (uint slot = first; slot < end; slot += stride)
        total += shares[slot];
    return make_score(total.x, total.y);
}

/* Neighbouring work-items take different windows, and so read the same nodes. */
INLINE void run_stage_in_teams(Scan scan, uint stage, uint count) {
    const Queue from = queue_for(scan, stage);
    const uint item = get_local_id(0);
    for (uint first = 0; first < count; first += GROUP) {
        const uint teams = min(count - first, (uint)GROUP);
        const Worker member = {item / teams, min(GROUP / teams, (uint)TEAM)};
        const uint index = from.windows[first + item % teams];
        if (member.index < member.count) {
            const Window window = window_at(scan.tile, index);
            Score share;
            score_share(scan.model, stage, member, &window, 1, &share);
            team_shares(scan.tile)[item] = first_lane(share);
        }
        synchronise();
        if (item < teams &&
            passes(add_shares(team_shares(scan.tile), item, teams * member.count, teams)))
            push(queue_for(scan, stage + 1), scan.tile, index);
        synchronise();
    }
}

INLINE void clear_counts(Scan scan, uint stage) {
    if (get_local_id(0) < BANKS)
        queue_for(scan, stage).counts[get_local_id(0)] = 0;
}

INLINE void run_with_local_queue(Scan scan, rf_batch batch, __global rf_survivor *queue,
                                 __global uint *results) {
    for (uint window = get_local_id(0); window < window_count(scan.tile); window += GROUP)
        if (is_alive(scan.tile, window))
            push(queue_for(scan, 1), scan.tile, window);
    synchronise();

    uint stage = 1;
    for (; is_banked(scan, stage); stage++) {
        clear_counts(scan, stage + 2);
        run_stage_solo(scan, stage);
        synchronise();
    }
    uint count = queue_for(scan, stage).counts[0];
    for (; stage < scan.end_stage && count > 0; stage++) {
        clear_counts(scan, stage + 2);
        run_stage_in_teams(scan, stage, count);
        count = queue_for(scan, stage + 1).counts[0];
    }
    for (uint slot = get_local_id(0); slot < count; slot += GROUP)
        hand_over(scan.tile, queue_for(scan, stage).windows[slot], batch, queue, results);
}

/* Each work-item stays with its windows, and waits while its neighbours' windows live on. */
INLINE void run_without_local_queue(Scan scan, rf_batch batch, __global rf_survivor *queue,
                                    __global uint *results) {
    const Tile tile = scan.tile;
    for (uint window = get_local_id(0); window < window_count(tile); window += GROUP) {
        bool alive = is_alive(tile, window);
        for (uint stage = 1; alive && stage < scan.end_stage; stage++)
            alive = passes(score_stage(scan.model, stage, window_at(tile, window), tile.step));
        if (alive)
            hand_over(tile, window, batch, queue, results);
    }
}

KERNEL_FOR(GROUP) void scan(SCAN_PARAMETERS) {
    __local uint counts[3 * BANKS];
    __local uint next_turn;
    const Pyramid pyramid = {pixels, batch.image_width, levels, taps};
    const Worker worker = {get_local_id(0), GROUP};

    for (uint turn = get_group_id(0); turn < batch.end_tile - batch.first_tile; turn = next_turn) {
        const Tile tile = locate_tile(levels, batch, turn, own_arena(arenas));
        const Scan scan = {tile, open_model(model_tables, tile.step), batch.scan_stages, counts};
        clear_counts(scan, 1);
        clear_counts(scan, 2);
        build_tile(tile, pyramid, worker, !IS_LBP);
        if (worker.index == GROUP - 1)
            next_turn = claim_turn(results, batch);
        run_first_stage(scan, levels, batch, failures);
        if (LOCAL_QUEUE)
            run_with_local_queue(scan, batch, queue, results);
        else
            run_without_local_queue(scan, batch, queue, results);
        synchronise();
    }
}
