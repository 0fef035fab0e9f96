/* The scan for CPUs: one work-item takes a whole tile, LANES neighbouring windows at a time.
 *
 * Its local queue lists runs: a first window, and above it a bit for each lane that is alive. */

#define ALL_LANES ((1u << LANES) - 1)

INLINE uint run_start(uint run) {
    return run & 0xffff;
}

INLINE uint run_lanes(uint run) {
    return run >> 16;
}

INLINE uint lowest_bit(uint bits) {
    return popcount((bits & -bits) - 1);
}

/* Appends live windows, which follow those already listed. Runs start at a live window and take in
 * what follows it in the row, so that as windows die, the rest need fewer vectors. */
INLINE uint append_run(Tile tile, ARENA uint *runs, uint count, uint start, uint lanes) {
    if (count > 0 && lanes) {
        const uint last = runs[count - 1];
        const uint gap = start - run_start(last);
        if (gap < LANES && row_of(tile, start) == row_of(tile, run_start(last))) {
            const uint joined = lanes << gap;
            runs[count - 1] = last | (joined & ALL_LANES) << 16;
            lanes = joined >> LANES;
            start = run_start(last) + LANES;
        }
    }
    const uint dead = lowest_bit(lanes) & 31;
    runs[count] = (start + dead) | lanes >> dead << 16;
    return count + (lanes != 0);
}

INLINE uint run_first_stage(Model model, Tile tile, ARENA uint *runs,
                            __global const rf_level *levels, rf_batch batch,
                            __global uint *failures) {
    uint count = 0;
    for (uint word = 0; word < window_count(tile); word += 32) {
        uint passed = 0;
        uint failed = 0;
#pragma unroll 1
        for (uint bit = 0; bit < 32; bit += LANES) {
            const floatv verdict = judge_first_stage(model, tile, word + bit);
            if (!IS_LBP)
                store_lanes(as_uintv(verdict), normalisers(tile) + word + bit);
            passed |= lane_bits(verdict > 0) << bit;
            failed |= lane_bits(verdict < 0) << bit;
        }
        const uint alive = drop_skipped(tile, levels, batch, failures, word, passed, failed);
#pragma unroll 1
        for (uint bit = 0; bit < 32; bit += LANES)
            count = append_run(tile, runs, count, word + bit, alive >> bit & ALL_LANES);
    }
    return count;
}

INLINE uint strike_lanes(uint run, Score score) {
    return run & (lane_bits(passes(score)) << 16 | 0xffff);
}

/* Returns how many runs are left. */
INLINE uint run_stage(Model model, Tile tile, uint stage, ARENA uint *runs, uint count) {
    const Worker alone = {0, 1};
    uint done = 0;
    for (; stage >= COMPILED_STAGES && done + BLOCK <= count; done += BLOCK) {
        Window windows[BLOCK];
        Score scores[BLOCK];
#pragma unroll
        for (uint i = 0; i < BLOCK; i++)
            windows[i] = window_at(tile, run_start(runs[done + i]));
        score_share(model, stage, alone, windows, BLOCK, scores);
#pragma unroll
        for (uint i = 0; i < BLOCK; i++)
            runs[done + i] = strike_lanes(runs[done + i], scores[i]);
    }
    for (; done < count; done++) {
        const Window window = window_at(tile, run_start(runs[done]));
        runs[done] = strike_lanes(runs[done], score_stage(model, stage, window, tile.step));
    }

    uint kept = 0;
    for (uint i = 0; i < count; i++)
        kept = append_run(tile, runs, kept, run_start(runs[i]), run_lanes(runs[i]));
    return kept;
}

KERNEL_FOR(1) void scan(SCAN_PARAMETERS) {
    const Pyramid pyramid = {pixels, batch.image_width, levels, taps};
    const Worker alone = {0, 1};
    for (uint turn = get_group_id(0); turn < batch.end_tile - batch.first_tile;
         turn = claim_turn(results, batch)) {
        const Tile tile = locate_tile(levels, batch, turn, own_arena(arenas));
        const Model model = open_model(model_tables, tile.step);
        ARENA uint *runs = tile.table + RUNS_AT(tile.step);
        build_tile(tile, pyramid, alone, !IS_LBP);
        uint count = run_first_stage(model, tile, runs, levels, batch, failures);
        for (uint stage = 1; stage < batch.scan_stages && count > 0; stage++)
            count = run_stage(model, tile, stage, runs, count);
        for (uint i = 0; i < count; i++)
            for (uint lanes = run_lanes(runs[i]); lanes; lanes &= lanes - 1)
                hand_over(tile, run_start(runs[i]) + lowest_bit(lanes), batch, queue, results);
    }
}
