/* One line of progress on standard error, if that is a terminal. For one thread at a time. */
#ifndef RF_PROGRESS_H
#define RF_PROGRESS_H

/* A negative `fraction` leaves out the bar. */
[[gnu::format(printf, 2, 3)]] void show_progress(double fraction, const char *format, ...);

/* Call it before printing anything else. */
void clear_progress(void);

#endif
