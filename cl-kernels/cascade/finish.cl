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
    const rf_hit hit = {survivor.level, survivor.row << 16 | survivor.column,
                        first_lane(score).x, first_lane(score).y};
    if (slot < batch.hit_capacity)
        ((__global rf_hit *)(results + batch.first_hit))[slot] = hit;
}

KERNEL_FOR(TEAM) void finish(SCAN_PARAMETERS) {
    const Pyramid pyramid = {pixels, batch.image_width, levels, taps};
    const Worker member = {get_local_id(0), TEAM};
    const Model model = open_model(model_tables, 1);
    ARENA uint *arena = own_arena(arenas);
    ARENA uint2 *shares = (ARENA uint2 *)(arena + FINISH_SHARES_AT);
    const uint count = min(results[batch.queue_counter], batch.queue_capacity);

    for (uint slot = get_group_id(0); slot < count; slot += get_num_groups(0)) {
        const rf_survivor survivor = queue[slot];
        const rf_level level = levels[survivor.level];
        const Tile tile = make_tile(survivor.level, survivor.column * level.step,
                                    survivor.row * level.step, 1, 1, 1, arena);
        const Window window = {arena, (floatv)survivor.normaliser};
        build_tile(tile, pyramid, member, false);

        /* The last stage runs here even if the scan ran it, because its score is the weight. */
        bool alive = !was_skipped(level, batch, failures, survivor);
        Score score = make_score(0, 0);
        for (uint stage = min(batch.scan_stages, batch.total_stages - 1);
             alive && stage < batch.total_stages; stage++) {
            score_share(model, stage, member, &window, 1, &score);
            shares[member.index] = first_lane(score);
            synchronise();
            score = add_shares(shares, 0, TEAM, 1);
            alive = lane_bits(passes(score)) & 1;
            synchronise();
        }
        if (alive && member.index == 0)
            report_hit(survivor, score, batch, results);
    }
}
