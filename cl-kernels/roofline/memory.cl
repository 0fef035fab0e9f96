/* Probes of the memory system: each the plain copy with one optimisation left out.
 *
 * `Wide` is the widest useful access, and `size` means what each kernel says. */

#define PROBE(name)                                                                         \
    __kernel void name(__global Wide *to, __global const Wide *from, uint size, float seed, \
                       __local Wide *scratch)

#define WORDS(pointer) ((__global float *)(pointer))

PROBE(do_nothing) {
}

PROBE(copy_wide) {
    to[get_global_id(0)] = from[get_global_id(0)];
}

/* The first of `count` elements for each work-item, which then steps by the group's size. */
INLINE size_t first_of(uint count) {
    return get_group_id(0) * get_local_size(0) * count + get_local_id(0);
}

/* C++ does not load a volatile structure that nothing uses. */
INLINE void read_and_drop(__global const volatile Wide *at) {
#ifdef __CUDACC__
    asm volatile(
        "{ .reg .f32 a, b, c, d; ld.volatile.global.v4.f32 {a, b, c, d}, [%0]; }" ::"l"(at));
#else
    (void)*at;
#endif
}

/* Reads the first `size` elements, a power of two, over and over. */
PROBE(read_wide) {
#pragma unroll
    for (uint i = 0; i < 4; i++)
        read_and_drop(from + ((first_of(4) + i * get_local_size(0)) & (size - 1)));
}

/* Neighbouring work-items are 32 words apart. */
PROBE(copy_uncoalesced) {
    const size_t item = get_global_id(0);
    const size_t word = item / 1024 * 1024 + item % 32 * 32 + item / 32 % 32;
    WORDS(to)[word] = WORDS(from)[word];
}

PROBE(copy_four_words) {
    float words[4];
#pragma unroll
    for (uint i = 0; i < 4; i++)
        words[i] = WORDS(from)[first_of(4) + i * get_local_size(0)];
#pragma unroll
    for (uint i = 0; i < 4; i++)
        WORDS(to)[first_of(4) + i * get_local_size(0)] = words[i];
}

PROBE(copy_one_word) {
    WORDS(to)[get_global_id(0)] = WORDS(from)[get_global_id(0)];
}

/* `size` elements for each work-item, each loaded only once the last is stored. */
PROBE(copy_in_turn) {
#pragma unroll 1
    for (uint i = 0; i < size; i++)
        to[first_of(size) + i * get_local_size(0)] = from[first_of(size) + i * get_local_size(0)];
}

/* Through local memory, where the words of neighbouring work-items lie in one bank. */
PROBE(copy_with_bank_conflicts) {
    __local volatile float *own = (__local float *)sized_at_launch(scratch) +
                                  get_local_id(0) % 32 * 32 + get_local_id(0) / 32 * 4;
#pragma unroll
    for (uint i = 0; i < 4; i++)
        own[i] = WORDS(from)[first_of(4) + i * get_local_size(0)];
#pragma unroll
    for (uint i = 0; i < 4; i++)
        WORDS(to)[first_of(4) + i * get_local_size(0)] = own[i];
}
