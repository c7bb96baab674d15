#include "api/jobs/dpmm_request.h"

#include "api/jobs/common_fields.h"
#include "core/model/design/names.h"

#include <math.h>
#include <string.h>

const char *const api_covariance_names[] = {"full", "diagonal", "fixed", NULL};

typedef struct {
    const char *type, *dataset, *weights, *where;
    bc_strings columns;
    bool normalize_weights, responsibilities;
    api_missing missing;
    size_t seed;
    bc_dpmm_settings settings;
    const json_t *variance, *prior;
    const json_t *prior_mean, *prior_variance, *alpha, *resolution;
    double degrees;
} fields;

#define AT(member) offsetof(fields, member)
static const api_field JOB_FIELDS[] = {
    API_TYPE_FIELD(fields),
    {"dataset", API_TEXT, AT(dataset), .required = true},
    {"columns", API_NAMES, .offset = AT(columns)},
    {"where", API_TEXT, .offset = AT(where)},
    {"weights", API_TEXT, .offset = AT(weights)},
    {"normalize_weights", API_FLAG, .offset = AT(normalize_weights)},
    API_MISSING_FIELD(fields),
    {"covariance", API_CHOICE, AT(settings.covariance), .choices = api_covariance_names},
    {"variance", API_ANY, .offset = AT(variance)},
    {"prior", API_OBJECT, .offset = AT(prior)},
    {"truncation", API_SIZE, AT(settings.truncation), .min = 1, .max = 1000},
    {"batch_size", API_SIZE, AT(settings.batch_size), .min = 1, .max = 1e12},
    {"kappa", API_NUMBER, AT(settings.kappa), .above_min = true, .min = 0.5, .max = 1},
    {"moves", API_FLAG, .offset = AT(settings.moves)},
    {"coreset_size", API_SIZE, AT(settings.coreset_size), .min = 10, .max = 1e7},
    {"max_iterations", API_SIZE, AT(settings.max_iterations), .min = 1, .max = 1e5},
    {"tolerance", API_NUMBER, AT(settings.tolerance), .min = 0, .max = 1e3},
    {"responsibilities", API_FLAG, .offset = AT(responsibilities)},
    API_SEED_FIELD(fields),
};
static const api_field PRIOR_FIELDS[] = {
    {"mean", API_ANY, .offset = AT(prior_mean)},
    {"variance", API_ANY, .offset = AT(prior_variance)},
    {"alpha", API_ARRAY, .offset = AT(alpha)},
    {"degrees", API_NUMBER, AT(degrees), .min = 3, .max = 1e9},
    {"resolution", API_ANY, .offset = AT(resolution)},
};

static bc_status bind_columns(api_job *job, const fields *read, bc_data *data, bc_error *error) {
    bc_model_spec *spec = BC_NEW(&job->arena, bc_model_spec, 1);
    BC_TRY(bc_arena_status(&job->arena, error));
    *spec = (bc_model_spec){.family = bc_points_family.name,
                            .columns = read->columns,
                            .where = read->where,
                            .weights = read->weights,
                            .normalize_weights = read->normalize_weights,
                            .drop_missing = read->missing == API_MISSING_DROP,
                            .prior_scale = 1};
    const bc_table *table = &job->dataset->table;
    BC_TRY(bc_model_fit(&bc_points_family, spec, table, job->runtime, &job->arena, &data->model,
                        &job->warnings, error));
    return bc_model_bind(data->model, table, BC_BIND_FIT, job->runtime, &job->arena, &data->binding,
                         error);
}

/* The columns that an array may be as long as, when constant ones have been dropped. */
static bc_strings offered_columns(api_job *job, const fields *read) {
    bc_strings names = read->columns;
    const bc_table *table = &job->dataset->table;
    for (size_t c = 0; !read->columns.items && c < table->column_count; c++) {
        const bc_column *column = &table->columns[c];
        bool is_weights = read->weights && strcmp(column->name, read->weights) == 0;
        if (column->type == BC_COLUMN_NUMBER && bc_used_by_default(column) && !is_weights) {
            bc_strings_add(&names, &job->arena, "%s", column->name);
        }
    }
    return names;
}

/* One number for all columns, or one for each. */
typedef struct {
    const json_t *value;
    const char *pointer, *name, *range;
    double least, most;
    const double **into;
} column_numbers;

static bc_status read_numbers(api_job *job, const column_numbers *field, const bc_model *model,
                              const bc_strings *offered, bc_error *error) {
    size_t length = json_array_size(field->value);
    bool each = json_is_array(field->value);
    if (each && length != model->width && length != offered->count) {
        return BC_FAIL_FIELD(
            error, BC_ERR_FIELD, field->pointer,
            "\"%s\" has length %zu, and there are %zu columns. Give one number for "
            "each column, or a single number for all.",
            field->name, length, model->width);
    }
    double *numbers = BC_NEW(&job->arena, double, model->width);
    BC_TRY(bc_arena_status(&job->arena, error));
    for (size_t j = 0; j < model->width; j++) {
        size_t at =
            length == model->width ? j : (size_t)bc_strings_find(offered, model->terms[j].name);
        const json_t *item = each ? json_array_get(field->value, at) : field->value;
        numbers[j] = json_number_value(item);
        if (!json_is_number(item) || numbers[j] < field->least || numbers[j] > field->most) {
            return BC_FAIL_FIELD(
                error, BC_ERR_FIELD, field->pointer,
                "\"%s\" must be a number %s, or an array with one for each column.", field->name,
                field->range);
        }
    }
    *field->into = numbers;
    return BC_OK;
}

static bc_status read_column_numbers(api_job *job, fields *read, const bc_model *model,
                                     bc_error *error) {
    bc_dpmm_settings *settings = &read->settings;
    const char *positive = "above 0 (from 1e-200 to 1e200)";
    const column_numbers all[] = {
        {read->variance, "/variance", "variance", positive, 1e-200, 1e200, &settings->variance},
        {read->prior_mean, "/prior/mean", "prior.mean", "within ±1e100", -1e100, 1e100,
         &settings->prior_mean},
        {read->prior_variance, "/prior/variance", "prior.variance", positive, 1e-200, 1e200,
         &settings->prior_variance},
        {read->resolution, "/prior/resolution", "prior.resolution", "from 0 to 1e100", 0, 1e100,
         &settings->resolution},
    };
    bc_strings offered = offered_columns(job, read);
    BC_TRY(bc_arena_status(&job->arena, error));
    for (size_t i = 0; i < BC_COUNT(all); i++) {
        if (all[i].value) {
            BC_TRY(read_numbers(job, &all[i], model, &offered, error));
        }
    }
    return BC_OK;
}

static bc_status read_alpha(fields *read, bc_error *error) {
    double shape = json_number_value(json_array_get(read->alpha, 0));
    double rate = json_number_value(json_array_get(read->alpha, 1));
    if (json_array_size(read->alpha) != 2 || fmin(shape, rate) < 1e-6 || fmax(shape, rate) > 1e6) {
        return BC_FAIL_FIELD(error, BC_ERR_FIELD, "/prior/alpha",
                             "\"prior.alpha\" must be two numbers from 1e-6 to 1e6: the shape and "
                             "rate of the concentration's Gamma prior, such as [1, 1].");
    }
    read->settings.alpha_shape = shape;
    read->settings.alpha_rate = rate;
    return BC_OK;
}

static bc_status check_covariance(const fields *read, size_t columns, bc_error *error) {
    bc_shape shape = {read->settings.covariance, columns};
    if (shape.covariance == BC_COVARIANCE_FULL && columns > BC_MOST_FULL_COLUMNS) {
        return BC_FAIL_FIELD(error, BC_ERR_LIMIT, "/covariance",
                             "A full covariance takes at most %d columns, and there are %zu. Use "
                             "\"covariance\": \"diagonal\", or name fewer \"columns\".",
                             BC_MOST_FULL_COLUMNS, columns);
    }
    size_t most_clusters = BC_MOST_COVARIANCE_ENTRIES / bc_matrix_size(shape);
    if (read->settings.truncation > most_clusters) {
        return BC_FAIL_FIELD(error, BC_ERR_LIMIT, "/truncation",
                             "With %zu columns and a %s covariance, \"truncation\" can be at most "
                             "%zu.",
                             columns, api_covariance_names[shape.covariance], most_clusters);
    }
    if (shape.covariance == BC_COVARIANCE_FIXED && (read->degrees > 0 || read->resolution)) {
        return BC_FAIL_FIELD(
            error, BC_ERR_UNSUPPORTED, read->resolution ? "/prior/resolution" : "/prior/degrees",
            "\"prior.degrees\" and \"prior.resolution\" shape a covariance that is "
            "estimated. Leave them out when it is \"fixed\".");
    }
    if (read->degrees < bc_wishart_order(shape) + 2.0) {
        return BC_FAIL_FIELD(error, BC_ERR_FIELD, "/prior/degrees",
                             "\"prior.degrees\" must be at least %zu, two more than the number of "
                             "columns.",
                             columns + 2);
    }
    return BC_OK;
}

bc_status api_dpmm_request_read(api_job *job, const json_t *object, api_dpmm_request *request,
                                bc_error *error) {
    fields read = {.settings = bc_dpmm_defaults(), .degrees = NAN};
    json_auto_t *alpha = json_pack("[f, f]", read.settings.alpha_shape, read.settings.alpha_rate);
    BC_TRY(api_built(alpha, error));
    read.alpha = alpha;
    BC_TRY(
        api_fields_read(object, "", JOB_FIELDS, BC_COUNT(JOB_FIELDS), &read, &job->arena, error));
    BC_TRY(api_fields_read(read.prior, "/prior", PRIOR_FIELDS, BC_COUNT(PRIOR_FIELDS), &read,
                           &job->arena, error));
    BC_TRY(read_alpha(&read, error));
    BC_TRY(api_job_open_dataset(job, "/dataset", read.dataset, error));
    BC_TRY(bind_columns(job, &read, &request->data, error));
    BC_TRY(check_covariance(&read, request->data.model->width, error));
    BC_TRY(read_column_numbers(job, &read, request->data.model, error));
    read.settings.seed = read.seed;
    read.settings.degrees = isnan(read.degrees) ? 0 : read.degrees;
    request->settings = read.settings;
    request->responsibilities = read.responsibilities;

    job->spec = api_fields_write(JOB_FIELDS, BC_COUNT(JOB_FIELDS), &read);
    api_set(&job->spec, "prior", api_fields_write(PRIOR_FIELDS, BC_COUNT(PRIOR_FIELDS), &read));
    return api_built(job->spec, error);
}
