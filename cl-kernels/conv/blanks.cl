/* With SKIP_BLANKS, a group passes over the steps whose inputs are all zero. */

/* Of `lines` lines of `length` staged inputs, `pitch` apart. The whole group calls it, after the
 * stage's barrier. `*latest` keeps the last step that had anything, and starts at 0. */
INLINE bool is_blank_stage(const __local float *inputs, uint lines, uint length, uint pitch,
                           __local uint *latest, uint step) {
#if SKIP_BLANKS
    uint bits = 0;
    for (uint i = get_local_id(0); i < lines * length; i += GROUP)
        bits |= as_uint(inputs[i / length * pitch + i % length]);
    if (bits << 1) /* without the sign */
        atomic_max(latest, step + 1);
    group_barrier(CLK_LOCAL_MEM_FENCE);
    return *latest != step + 1;
#else
    return false;
#endif
}

/* Before the first stage's barrier. */
INLINE void start_seeking_blanks(__local uint *latest) {
    if (SKIP_BLANKS && get_local_id(0) == 0)
        *latest = 0;
}
