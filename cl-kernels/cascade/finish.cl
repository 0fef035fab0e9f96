/* Drains the global queue. Late survivors crowd into the few tiles that hold an object; here they
 * spread over the whole device, each as a tile of one window with a team to itself. */

INLINE bool was_skipped(rf_level level, rf_batch batch, __global const uint *failures,
                        rf_survivor survivor) {
    uint run = 0;
    for (uint end = survivor.column; end > 0;) {
        const uint bits = (end - 1) % 32 + 1; /* of this word, up to `end` */
        const uint word = failures[failure_word(level, batch, end - 1, survivor.row)];
        const uint failed = clz(~(word << (32 - bits)));
        run += failed;
        end = failed < bits ? 0 : end - bits;
    }
    return run % 2;
}

INLINE void report_hit(rf_survivor survivor, Score score, rf_batch batch, __global uint *results) {
    const uint slot = atomic_inc(results);
    const rf_hit hit = {survivor.level, survivor.row << 16 | survivor.column, first_lane(score).x,
                        first_lane(score).y, slot};
    if (slot < batch.hit_capacity)
        ((__global rf_hit *)(results + batch.first_hit))[slot] = hit;
}

/* Whether the window passes the stages that are left, and its last score. The team keeps running
 * totals in turns, so that one barrier a stage is enough and nothing needs clearing. */
INLINE bool run_late_stages(Model model, Window window, Worker member, rf_batch batch,
                            __local uint *totals, Score *score) {
    uint2 earlier[2] = {0, 0};
    bool alive = true;
    /* The last stage runs here even if the scan ran it, because its score is the weight. */
    for (uint stage = min(batch.scan_stages, batch.total_stages - 1);
         alive && stage < batch.total_stages; stage++) {
        __local uint *total = totals + stage % 2 * 2;
        Score share;
        score_share(model, stage, member, &window, 1, &share);
        atomic_add(total, first_lane(share).x);
        atomic_add(total + 1, first_lane(share).y);
        synchronise();
        const uint2 now = (uint2)(total[0], total[1]);
        *score = make_score(now.x - earlier[0].x, now.y - earlier[0].y);
        earlier[0] = earlier[1];
        earlier[1] = now;
        alive = lane_bits(passes(*score)) & 1;
    }
    return alive;
}

KERNEL_FOR(FINISH_GROUP) void finish(SCAN_PARAMETERS) {
    __local uint totals[4];
    const Pyramid pyramid = {pixels, batch.image_width, levels, taps};
    const Worker member = {get_local_id(0), FINISH_GROUP};
    const uint count = min(results[batch.queue_counter], batch.queue_capacity);

    for (uint slot = get_group_id(0); slot < count; slot += get_num_groups(0)) {
        const rf_survivor survivor = queue[slot];
        const rf_level level = levels[survivor.level];
        const Tile tile = make_tile(survivor.level, survivor.column * level.step,
                                    survivor.row * level.step, 1, 1, 1, own_arena(arenas));
        const Window window = {tile.table, (floatv)survivor.normaliser};
        for (uint i = member.index; i < 4; i += FINISH_GROUP)
            totals[i] = 0;
        build_tile(tile, pyramid, member, false);
        Score score;
        if (run_late_stages(open_model(model_tables, 1), window, member, batch, totals, &score) &&
            member.index == 0 && !was_skipped(level, batch, failures, survivor))
            report_hit(survivor, score, batch, results);
        synchronise();
    }
}
