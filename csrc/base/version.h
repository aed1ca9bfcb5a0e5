/* The one place that holds the version: the package and the binary both read it. */
#ifndef CRP_VERSION_H
#define CRP_VERSION_H

#define CRP_VERSION "0.2.0"

/* python: begin */
static inline const char *crp_version(void);
/* python: end */

static inline const char *crp_version(void) {
    return CRP_VERSION;
}

#endif
