#include "api/jobs/coreset_spec.h"

#include "api/jobs/common_fields.h"

#include <math.h>
#include <string.h>

enum { DEFAULT_PARTITIONS = 8, LEAST_LOG_LIK_DRAWS = 8 };
#define MOST_SIZE 1e9
#define MOST_ITERATIONS 1e10
#define MOST_PARTITIONS 10000

typedef struct {
    const char *type, *dataset, *algorithm;
    const json_t *model, *projection, *partition;
    size_t size, max_iterations, seed;
    double target_kl;
    int missing;
    int norm, sampler; /* of the projection */
    size_t draws;
    int strategy, merge; /* of the partition */
    size_t count;
} coreset_request;

#define AT(member) offsetof(coreset_request, member)

static const api_field job_fields[] = {
    API_TYPE_FIELD(coreset_request),
    {"dataset", API_TEXT, AT(dataset), .required = true},
    {"model", API_OBJECT, AT(model), .required = true},
    {"size", API_SIZE, AT(size), .min = 1, .max = MOST_SIZE},
    {"target_kl", API_NUMBER, AT(target_kl), .above_min = true, .max = 1e6},
    {"algorithm", API_TEXT, AT(algorithm), .required = false},
    {"max_iterations", API_SIZE, AT(max_iterations), .min = 1, .max = MOST_ITERATIONS},
    {"projection", API_OBJECT, AT(projection), .required = false},
    {"partition", API_OBJECT, AT(partition), .required = false},
    API_MISSING_FIELD(coreset_request),
    API_SEED_FIELD(coreset_request),
};

static const char *const norms[] = {[BC_NORM_L2] = "l2", [BC_NORM_FISHER] = "fisher", NULL};
static const char *const samplers[] = {
    [BC_DRAWS_BY_LAPLACE] = "laplace", [BC_DRAWS_BY_RWMH] = "rwmh", NULL};
static const api_field projection_fields[] = {
    {"norm", API_CHOICE, AT(norm), .choices = norms},
    {"sampler", API_CHOICE, AT(sampler), .choices = samplers},
    {"draws", API_SIZE, AT(draws), .min = 2, .max = BC_MOST_DRAWS},
};

static const char *const strategies[] = {"blocks", "random", "ml", NULL};
static const char *const merges[] = {[BC_MERGE_REFIT] = "refit", [BC_MERGE_UNION] = "union", NULL};
static const api_field partition_fields[] = {
    {"strategy", API_CHOICE, AT(strategy), .choices = strategies},
    {"count", API_SIZE, AT(count), .min = 1, .max = MOST_PARTITIONS},
    {"merge", API_CHOICE, AT(merge), .choices = merges},
};

static const char *const algorithms[] = {[BC_CORRECTED] = "corrected", [BC_AUTOMATIC] = "auto"};

/* `name` may be NULL, for the model's default. */
static bc_status find_algorithm(const char *name, bc_coreset_settings *settings, bc_error *error) {
    settings->selector =
        name && bc_selector_named(name) ? bc_selector_named(name) : bc_selectors[0];
    for (bc_algorithm a = BC_CORRECTED; name && a <= BC_AUTOMATIC; a++) {
        settings->algorithm = strcmp(name, algorithms[a]) == 0 ? a : settings->algorithm;
    }
    if (!name || bc_selector_named(name) || settings->algorithm != BC_BY_SELECTOR) {
        return BC_OK;
    }
    BC_SCRATCH(scratch);
    bc_strings names = {0};
    for (const bc_selector *const *entry = bc_selectors; *entry; entry++) {
        bc_strings_add(&names, &scratch, "%s", (*entry)->name);
    }
    for (bc_algorithm a = BC_CORRECTED; a <= BC_AUTOMATIC; a++) {
        bc_strings_add(&names, &scratch, "%s", algorithms[a]);
    }
    BC_TRY(bc_arena_status(&scratch, error));
    return api_fail_choice(error, "/algorithm", "algorithm", name, names.items, names.count);
}

static bc_status read_request(api_job *job, const json_t *object, coreset_request *request,
                              bc_error *error) {
    *request = (coreset_request){.target_kl = NAN};
    BC_TRY(
        api_fields_read(object, "", job_fields, BC_COUNT(job_fields), request, &job->arena, error));
    BC_TRY(api_fields_read(request->projection, "/projection", projection_fields,
                           BC_COUNT(projection_fields), request, &job->arena, error));
    return api_fields_read(request->partition, "/partition", partition_fields,
                           BC_COUNT(partition_fields), request, &job->arena, error);
}

static bc_status settle_algorithm(coreset_request *request, const bc_model *model,
                                  bc_coreset_settings *settings, bc_error *error) {
    bool partitioned = bc_partitioner_named(strategies[request->strategy]) != NULL;
    if (!request->algorithm && model->group_count > 0) {
        settings->algorithm = BC_AUTOMATIC;
    }
    bool by_selector = settings->algorithm == BC_BY_SELECTOR;
    request->algorithm = by_selector ? settings->selector->name : algorithms[settings->algorithm];
    if (partitioned && !by_selector) {
        return BC_FAIL_FIELD(error, BC_ERR_UNSUPPORTED, "/partition/strategy",
                             "The algorithm \"%s\" has no partitions: its passes are shared among "
                             "threads and workers as they are. Leave \"partition\" out.",
                             request->algorithm);
    }
    if (model->family->input == BC_INPUT_DRAWS && settings->algorithm == BC_AUTOMATIC) {
        settings->algorithm = BC_BY_SELECTOR;
        by_selector = true;
    }
    if (request->size == 0 && isnan(request->target_kl)) {
        request->target_kl = by_selector ? BC_DEFAULT_TARGET_KL : BC_CORRECTED_TARGET_KL;
    }
    if (request->size > 0 && by_selector) {
        request->draws = request->draws ? request->draws : bc_default_draws(request->size);
        request->max_iterations = request->max_iterations ? request->max_iterations
                                                          : bc_default_iterations(request->size);
    }
    size_t most = by_selector ? BC_DEFAULT_MOST_ROWS : (size_t)model->rows_used;
    settings->size = request->size ? request->size : most;
    settings->target_kl = isnan(request->target_kl) ? 0 : request->target_kl;
    settings->max_iterations = request->max_iterations;
    settings->draws = request->draws;
    return BC_OK;
}

static bc_status settle_partitions(coreset_request *request, const bc_model *model,
                                   bc_coreset_settings *settings, bc_error *error) {
    const bc_partitioner *partitioner = bc_partitioner_named(strategies[request->strategy]);
    if (!partitioner && request->merge != BC_MERGE_REFIT) {
        return BC_FAIL_FIELD(error, BC_ERR_UNSUPPORTED, "/partition/merge",
                             "The strategy \"blocks\" has no partitions to merge. Set \"strategy\" "
                             "to \"random\" or \"ml\".");
    }
    if (!partitioner) {
        return request->count <= 1
                   ? BC_OK
                   : BC_FAIL_FIELD(error, BC_ERR_UNSUPPORTED, "/partition/count",
                                   "The strategy \"blocks\" makes one selection over all rows. For "
                                   "%zu partitions, set \"strategy\" to \"random\" or \"ml\".",
                                   request->count);
    }
    size_t rows = (size_t)model->rows_used;
    if (request->count == 0) {
        request->count = bc_min(bc_min(DEFAULT_PARTITIONS, settings->size), rows);
    }
    if (request->count > settings->size) {
        return BC_FAIL_FIELD(error, BC_ERR_FIELD, "/partition/count",
                             "%zu partitions cannot share a size of %zu, because each selects at "
                             "least one row. Lower the count or raise the size.",
                             request->count, settings->size);
    }
    if (request->count > rows) {
        return BC_FAIL_FIELD(error, BC_ERR_FIELD, "/partition/count",
                             "%zu rows cannot fill %zu partitions. Lower the count.", rows,
                             request->count);
    }
    settings->partitioning = (bc_partitioning){partitioner, request->count, request->merge};
    return BC_OK;
}

/* A matrix of log-likelihoods has values at its own draws, and nowhere else. */
static bc_status check_log_lik(const coreset_request *request, const bc_model *model,
                               const bc_coreset_settings *settings, bc_error *error) {
    const bc_partitioner *partitioner = settings->partitioning.partitioner;
    const struct {
        bool refused;
        const char *pointer, *choice;
    } needs[] = {
        {settings->norm == BC_NORM_FISHER, "/projection/norm", norms[settings->norm]},
        {settings->sampler == BC_DRAWS_BY_RWMH, "/projection/sampler", samplers[settings->sampler]},
        {settings->selector->needs_parameters || settings->algorithm == BC_CORRECTED, "/algorithm",
         request->algorithm},
        {partitioner && bc_partitioner_needs_parameters(partitioner), "/partition/strategy",
         strategies[request->strategy]},
    };
    for (size_t i = 0; i < BC_COUNT(needs); i++) {
        if (needs[i].refused) {
            return BC_FAIL_FIELD(error, BC_ERR_UNSUPPORTED, needs[i].pointer,
                                 "\"%s\" needs the model itself, and the log_lik family has only "
                                 "its values at your draws. Use the default, or a custom model.",
                                 needs[i].choice);
        }
    }
    if (model->width < LEAST_LOG_LIK_DRAWS) {
        return BC_FAIL_FIELD(error, BC_ERR_DATA, "/dataset",
                             "The matrix has %zu columns, and log_lik needs at least %d: a column "
                             "is a draw, and some are held out for the check.",
                             model->width, LEAST_LOG_LIK_DRAWS);
    }
    return BC_OK;
}

bc_status api_coreset_spec_read(api_job *job, const json_t *object, bc_data *data,
                                bc_coreset_settings *settings, bc_error *error) {
    coreset_request request;
    BC_TRY(read_request(job, object, &request, error));
    *settings = (bc_coreset_settings){
        .norm = request.norm, .sampler = request.sampler, .seed = request.seed};
    BC_TRY(find_algorithm(request.algorithm, settings, error));
    BC_TRY(api_job_open_dataset(job, "/dataset", request.dataset, error));
    BC_TRY(api_model_prepare(job, request.model, request.missing == API_MISSING_DROP, data, error));
    BC_TRY(settle_algorithm(&request, data->model, settings, error));
    BC_TRY(settle_partitions(&request, data->model, settings, error));
    if (data->model->family->input == BC_INPUT_DRAWS) {
        BC_TRY(check_log_lik(&request, data->model, settings, error));
    }
    job->spec = api_fields_write(job_fields, BC_COUNT(job_fields), &request);
    api_set(&job->spec, "model", api_model_spec_write(data->model->spec));
    api_set(&job->spec, "projection",
            api_fields_write(projection_fields, BC_COUNT(projection_fields), &request));
    api_set(&job->spec, "partition",
            api_fields_write(partition_fields, BC_COUNT(partition_fields), &request));
    return api_built(job->spec, error);
}
