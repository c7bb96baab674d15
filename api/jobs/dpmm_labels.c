#include "api/jobs/dpmm_labels.h"

#include "api/files.h"

typedef struct {
    api_job *job;
    api_dpmm_labels *labels;
    api_csv *csv;
    size_t columns;   /* after .row */
    int64_t next_row; /* the first with no line yet */
} label_file;

static void skip_to(label_file *file, int64_t row) {
    for (; file->next_row < row; file->next_row++) {
        api_csv_integer(file->csv, file->next_row);
        for (size_t c = 0; c < file->columns; c++) {
            api_csv_text(file->csv, NULL);
        }
        api_csv_end_row(file->csv);
    }
}

static bc_status write_label(void *context, const bc_label *label, bc_error *error) {
    (void)error;
    label_file *file = context;
    skip_to(file, label->row);
    api_csv_integer(file->csv, file->next_row++);
    if (file->labels->responsibilities) {
        for (size_t c = 0; c < file->columns; c++) {
            api_csv_number(file->csv, label->shares[c]);
        }
    } else {
        api_csv_integer(file->csv, label->cluster);
        api_csv_number(file->csv, label->probability);
        api_csv_number(file->csv, label->log_density);
    }
    api_csv_end_row(file->csv);
    file->labels->labelled++;
    file->labels->log_density += label->log_density;
    return BC_OK;
}

static bc_status write_file(api_csv *csv, void *context, bc_error *error) {
    static const char *const names[] = {"cluster", "probability", "log_density"};
    label_file *file = context;
    api_dpmm_labels *labels = file->labels;
    const api_dpmm_state *fit = labels->fit;
    file->csv = csv;
    file->columns = labels->responsibilities ? fit->listing.count : BC_COUNT(names);
    file->next_row = labels->labelled = 0;
    labels->log_density = 0;
    api_csv_text(csv, ".row");
    for (size_t c = 0; c < file->columns; c++) {
        char numbered[32];
        snprintf(numbered, sizeof numbered, "cluster_%zu", c);
        api_csv_text(csv, labels->responsibilities ? numbered : names[c]);
    }
    api_csv_end_row(csv);

    bc_data data = {.model = fit->model, .runtime = file->job->runtime, .binding = labels->binding};
    bc_label_sink sink = {labels->responsibilities, write_label, file};
    BC_TRY(bc_label_rows(&data, &fit->mixture, &fit->listing, &sink, error));
    skip_to(file, file->job->dataset->table.rows);
    return BC_OK;
}

bc_status api_dpmm_labels_write(api_job *job, const char *name, api_dpmm_labels *labels,
                                bc_error *error) {
    return api_write_csv(job, name, write_file, &(label_file){.job = job, .labels = labels}, error);
}
