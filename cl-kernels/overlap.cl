/* With OVERLAP, a kernel starts while the one before it on the queue still runs: see rf_launch.
 *
 * Every work-item calls this before it touches memory that such a launch writes. No pointer to
 * that memory may be `restrict`, which would let the compiler read earlier. */
INLINE void await_earlier_launches(void) {
#if OVERLAP
    __asm__ volatile("griddepcontrol.wait;" : : : "memory");
#endif
#if OVERLAP == 1 /* with 2, the next launch does not start early in turn */
    __asm__ volatile("griddepcontrol.launch_dependents;");
#endif
}
