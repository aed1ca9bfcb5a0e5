/* The exponential and the logarithm, for loops. Unlike the C library's, they make no call and take
 * no branch, so they vectorise, and they give the same bits on every platform. Their relative
 * error is below 7e-16. */
#ifndef CRP_ELEMENTARY_H
#define CRP_ELEMENTARY_H

#include <stdint.h>

#include "base/cpu.h"

typedef union {
    double value;
    uint64_t bits;
} crp_binary64;

/* exp(x) = scale * (1 + excess), where the scale is a power of 2 and the excess is small. */
typedef struct {
    double scale, excess;
} crp_exp_parts;

CRP_INLINE crp_exp_parts crp_exp_split(double x) {
    /* The high part ends in zeros, so its multiples are exact (Cody and Waite, 1980). */
    const double ln2_high = 0x1.62e42feep-1, ln2_low = 0x1.a39ef35793c76p-33;
    double capped = x < -708 ? -708 : x;
    /* Adding 1.5 * 2^52 rounds to a whole number, and leaves it in the low bits. */
    crp_binary64 power = {capped * (1 / (ln2_high + ln2_low)) + 0x1.8p52};
    double doublings = power.value - 0x1.8p52;
    double rest = (capped - doublings * ln2_high) - doublings * ln2_low;
    power.bits = (power.bits + 1023) << 52;
    /* Taylor's series. As |rest| <= log(2) / 2, its 14th term is below the rounding error. It is
     * summed as a tree (Estrin's scheme): one long chain would leave the vector units waiting. */
    double r = rest, r2 = r * r, r4 = r2 * r2;
    double low = (1. / 2 + r * (1. / 6)) + r2 * (1. / 24 + r * (1. / 120));
    double middle = (1. / 720 + r * (1. / 5040)) + r2 * (1. / 40320 + r * (1. / 362880));
    double high =
        (1. / 3628800 + r * (1. / 39916800)) + r2 * (1. / 479001600 + r * (1. / 6227020800));
    double excess = r + r2 * (low + r4 * (middle + r4 * high));
    return (crp_exp_parts){x < -708 ? 0 : power.value, excess};
}

/* For x up to 709. Below -708, minus infinity included, it is 0. */
CRP_INLINE double crp_exp(double x) {
    crp_exp_parts parts = crp_exp_split(x);
    return parts.scale + parts.scale * parts.excess;
}

/* exp(x) - 1 over the same range, precise near 0. */
CRP_INLINE double crp_expm1(double x) {
    crp_exp_parts parts = crp_exp_split(x);
    return (parts.scale - 1) + parts.scale * parts.excess;
}

/* For a positive normal number. With x = m 2^e and m within a factor sqrt(2) of 1,
 * log m = 2 atanh((m - 1) / (m + 1)), whose 11th term is below the rounding error. */
CRP_INLINE double crp_log(double x) {
    const uint64_t root_half = 0x3fe6a09e667f3bcd, one = 0x3ff0000000000000;
    uint64_t bits = (crp_binary64){x}.bits + (one - root_half);
    /* The exponent's bits go into the low end of 2^52: AVX2 cannot convert a 64-bit integer. */
    double e = (crp_binary64){.bits = bits >> 52 | 0x4330000000000000}.value - (0x1p52 + 1023);
    double m = (crp_binary64){.bits = (bits & 0xfffffffffffff) + root_half}.value;
    double s = (m - 1) / (m + 1), z = s * s, zz = z * z;
    double even = 2 + zz * (2. / 5 + zz * (2. / 9 + zz * (2. / 13 + zz * (2. / 17))));
    double odd = 2. / 3 + zz * (2. / 7 + zz * (2. / 11 + zz * (2. / 15 + zz * (2. / 19))));
    return e * 0.6931471805599453 + s * (even + z * odd);
}

#endif
