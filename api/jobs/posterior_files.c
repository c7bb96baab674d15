#include "api/jobs/posterior_report.h"

#include "api/files.h"
#include "api/number_text.h"
#include "api/version.h"

#include <stdio.h>
#include <string.h>

enum { VALUES_PER_CHECKPOINT = 50000 };

/* Turning numbers into text is nearly all of the work, so a chain's file is written while draws.csv
 * is, from the same text. */
typedef struct {
    api_job *job;
    const api_posterior_report *report;
    bc_strings headers, stan_names;
    char *text; /* room for one draw's values */
    api_csv *all;
    size_t chain;
    bool chains_written;
    double progress_from;
} draws_files;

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
    json_auto_t *taken = json_object();
    for (size_t j = 0; j < names->count; j++) {
        char *name = bc_arena_printf(arena, "%s", names->items[j]);
        if (name) {
            keep_words(name);
        }
        while (name && (!*name || json_object_get(taken, name))) {
            name = bc_arena_printf(arena, "%s_%zu", *name ? name : "parameter", j + 1);
        }
        arena->failed |= !name || json_object_set_new_nocheck(taken, name, json_true()) != 0;
        BC_TRY(bc_arena_status(arena, error));
        bc_strings_add(renamed, arena, "%s", name);
    }
    return bc_arena_status(arena, error);
}

/* The comments that Stan's readers parse, and the header. NUTS moves in whitened coordinates, where
 * its metric is the unit one. CmdStanPy refuses a warm-up of 0, so `laplace` states the setting
 * that it ignores. cmdstanr needs a tree depth and divergences of every method. */
static bc_status write_stan_head(api_csv *csv, const draws_files *files, bc_error *error) {
    static const char *const algorithms[] = {[BC_METHOD_NUTS] =
                                                 "hmc\n# engine = nuts\n# metric = unit_e",
                                             [BC_METHOD_RWMH] = "rwmh",
                                             [BC_METHOD_LAPLACE] = "laplace"};
    const bc_sample_settings *settings = files->report->settings;
    bool nuts = settings->method == BC_METHOD_NUTS;
    BC_SCRATCH_BUFFER(head);
    bc_buffer_printf(&head,
                     "# bcore_version = " BCORE_VERSION "\n"
                     "# model = bcore_%s\n# method = sample\n"
                     "# num_samples = %zu\n# num_warmup = %zu\n# save_warmup = 0\n# thin = 1\n"
                     "# algorithm = %s\n# max_depth = %zu\n# id = %zu\n# seed = %llu\n"
                     "lp__,accept_stat__,%s",
                     files->report->model->family->name, settings->draws, settings->warmup,
                     algorithms[settings->method], settings->max_depth, files->chain + 1,
                     (unsigned long long)settings->seed,
                     nuts ? "stepsize__,treedepth__,n_leapfrog__,divergent__,energy__"
                          : "treedepth__,divergent__");
    for (size_t j = 0; j < files->stan_names.count; j++) {
        bc_buffer_printf(&head, ",%s", files->stan_names.items[j]);
    }
    if (nuts) {
        const bc_chains *draws = &files->report->draws;
        char step[API_NUMBER_TEXT_SIZE];
        api_number_text(draws->stats[files->chain * draws->length].step, step);
        bc_buffer_printf(&head,
                         "\n# Adaptation terminated\n# Step size = %s\n"
                         "# No free parameters for unit metric",
                         step);
    }
    BC_TRY(bc_buffer_status(&head, error));
    api_csv_line(csv, head.bytes);
    return BC_OK;
}

static void write_stats(api_csv *csv, const api_posterior_report *report, size_t s) {
    const bc_draw_stats *stats = &report->draws.stats[s];
    const double of_nuts[] = {stats->step, stats->depth, stats->leapfrogs, stats->divergent,
                              stats->energy};
    api_csv_number(csv, stats->log_density);
    api_csv_number(csv, stats->acceptance);
    if (report->settings->method != BC_METHOD_NUTS) {
        api_csv_fields(csv, "0,0", strlen("0,0"));
        return;
    }
    for (size_t k = 0; k < BC_COUNT(of_nuts); k++) {
        api_csv_number(csv, of_nuts[k]);
    }
}

/* Leaves the values of draw `s` in files->text, and gives their length. */
static size_t values_text(const draws_files *files, size_t s) {
    size_t count = files->report->model->names.count, size = 0;
    for (size_t j = 0; j < count; j++) {
        size += api_csv_number_text(files->report->values[s * count + j], files->text + size);
        files->text[size++] = ',';
    }
    return size - (count > 0);
}

/* One chain's rows, to draws.csv and to `own`, unless that is NULL. */
static bc_status write_rows(const draws_files *files, api_csv *own, bc_error *error) {
    size_t length = files->report->draws.length;
    size_t period = VALUES_PER_CHECKPOINT / (files->headers.count + 1) + 1;
    for (size_t t = 0, s = files->chain * length; t < length; t++, s++) {
        size_t size = values_text(files, s);
        api_csv_integer(files->all, (int64_t)files->chain + 1);
        api_csv_integer(files->all, (int64_t)t + 1);
        api_csv_integer(files->all, (int64_t)s + 1);
        api_csv_fields(files->all, files->text, size);
        api_csv_end_row(files->all);
        if (own) {
            write_stats(own, files->report, s);
            api_csv_fields(own, files->text, size);
            api_csv_end_row(own);
        }
        BC_TRY(s % period ? BC_OK : bc_checkpoint(files->job->runtime, error));
    }
    return BC_OK;
}

/* CmdStanPy takes the draws to end where two comments follow. */
static bc_status write_chain(api_csv *csv, void *context, bc_error *error) {
    const draws_files *files = context;
    double done = (double)files->chain / (double)files->report->draws.chains;
    bc_progress(files->job->runtime, "files",
                files->progress_from + done * (1 - files->progress_from));
    BC_TRY(write_stan_head(csv, files, error));
    BC_TRY(write_rows(files, csv, error));
    api_csv_line(csv, "#\n# The timings are in the job's result.");
    return BC_OK;
}

static bc_status write_all_draws(api_csv *csv, void *context, bc_error *error) {
    draws_files *files = context;
    files->all = csv;
    api_csv_text(csv, ".chain");
    api_csv_text(csv, ".iteration");
    api_csv_text(csv, ".draw");
    for (size_t j = 0; j < files->headers.count; j++) {
        api_csv_text(csv, files->headers.items[j]);
    }
    api_csv_end_row(csv);
    for (files->chain = 0; files->chain < files->report->draws.chains; files->chain++) {
        char name[40];
        snprintf(name, sizeof name, "chain-%zu.csv", files->chain + 1);
        BC_TRY(files->chains_written ? write_rows(files, NULL, error)
                                     : api_write_csv(files->job, name, write_chain, files, error));
    }
    files->chains_written = true;
    return BC_OK;
}

bc_status api_posterior_write_files(api_job *job, const api_posterior_report *report,
                                    double progress_from, bc_error *error) {
    BC_SCRATCH(scratch);
    const bc_strings *names = &report->model->names;
    draws_files files = {.job = job,
                         .report = report,
                         .text = BC_NEW(&scratch, char, names->count *API_NUMBER_TEXT_SIZE),
                         .progress_from = progress_from};
    BC_TRY(name_for_draws(job, names, &scratch, &files.headers, error));
    BC_TRY(name_for_stan(names, &scratch, &files.stan_names, error));
    size_t first = job->files.count;
    BC_TRY(api_write_csv(job, "draws.csv", write_all_draws, &files, error));
    /* It was finished last, and is listed first. */
    const char **listed = job->files.items + first;
    memmove(listed + 1, listed, report->draws.chains * sizeof *listed);
    *listed = "draws.csv";
    return BC_OK;
}
