#include "server/store/dataset_runs.h"

#include "core/base/simd.h"

#include <xxhash.h>
#ifdef __x86_64__
#include <xxh_x86dispatch.h>
#endif

bc_digest store_digest(const double *values, size_t count) {
    XXH128_hash_t hash = XXH3_128bits(values, count * sizeof *values);
    return (bc_digest){hash.low64, hash.high64};
}

/* Sums about the first value, so that a large mean costs no precision. */
BC_KERNEL static store_run moments_of(const double *values, size_t count) {
    size_t first = 0;
    while (first < count && isnan(values[first])) {
        first++;
    }
    if (first == count) {
        return (store_run){0};
    }
    double origin = values[first], present = 0, sum = 0, squares = 0;
#pragma omp simd reduction(+ : present, sum, squares)
    for (size_t i = 0; i < count; i++) {
        double gap = values[i] - origin, distance = isnan(gap) ? 0 : gap;
        present += isnan(gap) ? 0.0 : 1.0;
        sum += distance;
        squares += distance * distance;
    }
    squares -= sum * (sum / present); /* NaN stays, if they overflow */
    return (store_run){
        .count = present, .mean = origin + sum / present, .squares = squares < 0 ? 0 : squares};
}

store_run store_measure_run(const double *values, size_t count) {
    store_run run = moments_of(values, count);
    run.digest = store_digest(values, count);
    return run;
}

/* A missing value is NaN, for which every comparison is false. */
BC_KERNEL static void widen(store_column_entry *entry, const double *values, size_t count) {
    double least = entry->least, most = entry->most, fractions = 0;
#pragma omp simd reduction(min : least) reduction(max : most) reduction(+ : fractions)
    for (size_t i = 0; i < count; i++) {
        double value = values[i];
        least = value < least ? value : least;
        most = value > most ? value : most;
        fractions += value > floor(value) ? 1.0 : 0.0;
    }
    entry->least = least;
    entry->most = most;
    entry->whole &= fractions == 0;
}

void store_widen_range(store_column_entry *entry, const double *values, size_t count) {
    if (!isnan(entry->least)) {
        widen(entry, values, count);
    }
}

/* The pairwise update of Chan, Golub and LeVeque. */
store_run store_join_runs(store_run first, store_run second) {
    double count = first.count + second.count, gap = second.mean - first.mean;
    double share = count > 0 ? second.count / count : 0;
    return (store_run){.count = count,
                       .mean = first.mean + gap * share,
                       .squares =
                           first.squares + second.squares + gap * (gap * first.count * share)};
}
