/* Sets `*differs` unless the arrays hold the same numbers. A NaN equals any other. */
__kernel void compare(const __global float *a, const __global float *b, __global uint *differs,
                      uint count) {
    for (size_t i = get_global_id(0); i < count; i += get_global_size(0))
        if (a[i] != b[i] && !(isnan(a[i]) && isnan(b[i])))
            *differs = 1;
}
