/* Vector paths, chosen at run time. Every path gives the same bits as the portable one. */
#ifndef CRP_CPU_H
#define CRP_CPU_H

/* python: begin */
typedef enum { CRP_PORTABLE, CRP_AVX2, CRP_AVX512 } crp_path;

/* The widest path that this processor runs. */
static inline crp_path crp_cpu_path(void);
/* python: end */

#define CRP_INLINE static inline __attribute__((always_inline))
#define CRP_UNWRAP(...) __VA_ARGS__

#ifdef __x86_64__

#define CRP_FOR_AVX2 __attribute__((target("avx2,popcnt,bmi")))
#define CRP_FOR_AVX512 __attribute__((target("avx512f,avx512vl,avx512bw,avx512dq,popcnt,bmi")))

static inline crp_path crp_cpu_path(void) {
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("bmi"))
        return CRP_PORTABLE;
    int wide = __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw") &&
               __builtin_cpu_supports("avx512dq");
    return wide ? CRP_AVX512 : CRP_AVX2;
}

/* Compiles the CRP_INLINE void function `body` once for each path, and defines
 * `name(path, parameters...)`, which picks one:
 *     CRP_VECTORISE(scale, scale_body, (double *values, int n), (values, n)) */
#define CRP_VECTORISE(name, body, parameters, arguments)                                           \
    CRP_FOR_AVX512 static void name##_avx512 parameters {                                          \
        body arguments;                                                                            \
    }                                                                                              \
    CRP_FOR_AVX2 static void name##_avx2 parameters {                                              \
        body arguments;                                                                            \
    }                                                                                              \
    static void name(crp_path path, CRP_UNWRAP parameters) {                                       \
        if (path == CRP_AVX512)                                                                    \
            name##_avx512 arguments;                                                               \
        else if (path == CRP_AVX2)                                                                 \
            name##_avx2 arguments;                                                                 \
        else                                                                                       \
            body arguments;                                                                        \
    }

#else

static inline crp_path crp_cpu_path(void) {
    return CRP_PORTABLE;
}

#define CRP_VECTORISE(name, body, parameters, arguments)                                           \
    static void name(crp_path path, CRP_UNWRAP parameters) {                                       \
        (void)path;                                                                                \
        body arguments;                                                                            \
    }

#endif
#endif
