#include "api/jobs/posterior_report.h"

#include "api/files.h"
#include "api/version.h"

#include <stdio.h>

enum { VALUES_PER_CHECKPOINT = 50000 };

typedef struct {
    const api_posterior_report *report;
    const bc_runtime *runtime;
    bc_strings headers, stan_names;
    size_t chain;
} draws_file;

/* Ends the row of draw `s` with its parameters. */
static bc_status write_values(api_csv *csv, const draws_file *file, size_t s, bc_error *error) {
    size_t count = file->report->model->names.count;
    for (size_t j = 0; j < count; j++) {
        api_csv_number(csv, file->report->values[s * count + j]);
    }
    api_csv_end_row(csv);
    return s % (VALUES_PER_CHECKPOINT / (count + 1) + 1) ? BC_OK
                                                         : bc_checkpoint(file->runtime, error);
}

/* R's posterior package gives these names a meaning. */
static bc_status name_for_draws(api_job *job, const bc_strings *names, bc_arena *arena,
                                bc_strings *headers, bc_error *error) {
    const char *own[] = {".chain", ".iteration", ".draw", ".log_weight"};
    bc_strings reserved = {.items = own, .count = BC_COUNT(own)};
    for (size_t j = 0; j < names->count; j++) {
        const char *name = names->items[j];
        if (bc_strings_find(&reserved, name) >= 0) {
            name = api_csv_rename(job, "draws.csv", name, names);
            BC_TRY(bc_arena_status(&job->arena, error));
        }
        bc_strings_add(headers, arena, "%s", name);
    }
    return bc_arena_status(arena, error);
}

static bc_status write_all_draws(api_csv *csv, void *context, bc_error *error) {
    const draws_file *file = context;
    const bc_strings *names = &file->headers;
    const bc_chains *draws = &file->report->draws;
    api_csv_text(csv, ".chain");
    api_csv_text(csv, ".iteration");
    api_csv_text(csv, ".draw");
    for (size_t j = 0; j < names->count; j++) {
        api_csv_text(csv, names->items[j]);
    }
    api_csv_end_row(csv);
    for (size_t s = 0; s < draws->chains * draws->length; s++) {
        api_csv_integer(csv, (int64_t)(s / draws->length + 1));
        api_csv_integer(csv, (int64_t)(s % draws->length + 1));
        api_csv_integer(csv, (int64_t)(s + 1));
        BC_TRY(write_values(csv, file, s, error));
    }
    return BC_OK;
}

/* Stan's readers split a header at every comma, take "." and ":" for indices, stop at a subscript
 * that is not a number, and keep names that end in "__" for the sampler. So a name becomes its
 * words, joined by underscores. */
static void keep_words(char *name) {
    char *out = name;
    bool gap = false;
    for (const char *in = name; *in; in++) {
        bool letter = (*in | 0x20) >= 'a' && (*in | 0x20) <= 'z';
        if (!letter && !(*in >= '0' && *in <= '9') && (unsigned char)*in < 0x80) {
            gap = out > name;
            continue;
        }
        if (gap) {
            *out++ = '_';
        }
        *out++ = *in;
        gap = false;
    }
    *out = '\0';
}

static bc_status name_for_stan(const bc_strings *names, bc_arena *arena, bc_strings *renamed,
                               bc_error *error) {
    for (size_t j = 0; j < names->count; j++) {
        char *name = bc_arena_printf(arena, "%s", names->items[j]);
        if (name) {
            keep_words(name);
        }
        while (name && (!*name || bc_strings_find(renamed, name) >= 0)) {
            name = bc_arena_printf(arena, "%s_%zu", *name ? name : "parameter", j + 1);
        }
        BC_TRY(bc_arena_status(arena, error));
        bc_strings_add(renamed, arena, "%s", name);
    }
    return bc_arena_status(arena, error);
}

/* The comments that Stan's readers parse, and the header. */
static bc_status write_stan_head(api_csv *csv, const draws_file *file, bc_error *error) {
    static const char *const algorithms[] = {[BC_METHOD_NUTS] =
                                                 "hmc\n# engine = nuts\n# metric = dense_e",
                                             [BC_METHOD_RWMH] = "rwmh",
                                             [BC_METHOD_LAPLACE] = "laplace"};
    const bc_sample_settings *settings = file->report->settings;
    BC_SCRATCH_BUFFER(head);
    bc_buffer_printf(&head,
                     "# bcore_version = " BCORE_VERSION "\n"
                     "# model = bcore_%s\n# method = sample\n"
                     "# num_samples = %zu\n# num_warmup = %zu\n# save_warmup = 0\n# thin = 1\n"
                     "# algorithm = %s\n# max_depth = %zu\n# id = %zu\n# seed = %llu\n"
                     "lp__,accept_stat__",
                     file->report->model->family->name, settings->draws,
                     settings->method == BC_METHOD_LAPLACE ? 0 : settings->warmup,
                     algorithms[settings->method], settings->max_depth, file->chain + 1,
                     (unsigned long long)settings->seed);
    if (settings->method == BC_METHOD_NUTS) {
        bc_buffer_printf(&head, ",stepsize__,treedepth__,n_leapfrog__,divergent__,energy__");
    }
    for (size_t j = 0; j < file->stan_names.count; j++) {
        bc_buffer_printf(&head, ",%s", file->stan_names.items[j]);
    }
    BC_TRY(bc_buffer_status(&head, error));
    api_csv_line(csv, head.bytes);
    return BC_OK;
}

static bc_status write_chain(api_csv *csv, void *context, bc_error *error) {
    const draws_file *file = context;
    const bc_chains *draws = &file->report->draws;
    BC_TRY(write_stan_head(csv, file, error));
    for (size_t s = file->chain * draws->length; s < (file->chain + 1) * draws->length; s++) {
        const bc_draw_stats *stats = &draws->stats[s];
        const double columns[] = {stats->log_density, stats->acceptance, stats->step,  stats->depth,
                                  stats->leapfrogs,   stats->divergent,  stats->energy};
        size_t count = file->report->settings->method == BC_METHOD_NUTS ? BC_COUNT(columns) : 2;
        for (size_t k = 0; k < count; k++) {
            api_csv_number(csv, columns[k]);
        }
        BC_TRY(write_values(csv, file, s, error));
    }
    return BC_OK;
}

bc_status api_posterior_write_files(api_job *job, const api_posterior_report *report,
                                    double progress_from, bc_error *error) {
    BC_SCRATCH(scratch);
    draws_file file = {.report = report, .runtime = job->runtime};
    BC_TRY(name_for_draws(job, &report->model->names, &scratch, &file.headers, error));
    BC_TRY(name_for_stan(&report->model->names, &scratch, &file.stan_names, error));
    bc_progress(job->runtime, "files", progress_from);
    BC_TRY(api_write_csv(job, "draws.csv", write_all_draws, &file, error));
    for (; file.chain < report->draws.chains; file.chain++) {
        double done = 0.5 + 0.5 * file.chain / report->draws.chains;
        bc_progress(job->runtime, "files", progress_from + done * (1 - progress_from));
        char name[40];
        snprintf(name, sizeof name, "chain-%zu.csv", file.chain + 1);
        BC_TRY(api_write_csv(job, name, write_chain, &file, error));
    }
    return BC_OK;
}
