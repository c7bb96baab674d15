#include "client/command_line/options.h"
#include "client/commands/after_fit.h"
#include "client/commands/analyses.h"
#include "client/commands/resources.h"

#include <string.h>

#define TABLE_OPERAND                                                                              \
    "FILE is a CSV, JSON or npy table, - for standard input, or the id of an uploaded dataset."
#define RESULT_GROUPS &client_file_options, &client_result_options
#define FITTING_GROUPS                                                                             \
    &client_source_options, &client_model_options, &client_coreset_options,                        \
        &client_sampler_options, &client_seed_options, &client_upload_options
#define FIT_OPERAND                                                                                \
    " It first fits the model to FILE, as posterior does. With --fit, it reads that job's own "    \
    "rows, or those of FILE."

const client_command client_commands[] = {
    {"coreset",
     "FILE",
     1,
     1,
     client_run_coreset,
     "Find a few weighted rows with the table's posterior",
     "Finds a few weighted rows whose posterior matches the whole table's under one model, and "
     "checks them. -o writes the rows, and --save also the exports for Stan, brms, PyMC and "
     "NumPyro. " TABLE_OPERAND,
     "--local coreset visits.csv --family poisson --response mdvis --size 100 -o coreset.csv\n"
     "coreset gems.csv --family linear --formula 'log(price) ~ log(carat) * cut' --save exports\n"
     "coreset gems.csv.gz --model robust.json --target-kl 0.05 --report report.html\n"
     "coreset big.csv --family logistic --response y --size 400 --algorithm giga --partition ml",
     {&client_model_options, &client_coreset_options, &client_seed_options, &client_upload_options,
      RESULT_GROUPS}},
    {"posterior",
     "[FILE]",
     0,
     1,
     client_run_posterior,
     "Sample a model's posterior and summarise it",
     "Builds a coreset, samples its posterior, and prints each parameter's summary and "
     "diagnostics. -o writes the draws. " TABLE_OPERAND,
     "--local posterior visits.csv --family negative_binomial --response mdvis -o draws.csv\n"
     "posterior small.csv --all-rows --family logistic --formula 'died ~ age + sex'\n"
     "posterior --coreset JOB --chains 8 --draws 2000",
     {FITTING_GROUPS, &client_interval_options, &client_derived_options, RESULT_GROUPS}},
    {"predictive-check",
     "[FILE]",
     0,
     1,
     client_run_predictive_check,
     "See what a model misses in the data",
     "Simulates the response from a fit, sets the observed one beside it, and says what the model "
     "misses." FIT_OPERAND,
     "--local predictive-check visits.csv --family poisson --response mdvis --report check.html\n"
     "predictive-check --fit JOB --by region",
     {&client_fit_options, &client_by_options, &client_interval_options, FITTING_GROUPS,
      &client_result_options}},
    {"loo",
     "[FILE]",
     0,
     1,
     client_run_loo,
     "Cross-validate a model, leaving out one row at a time",
     "Estimates how well a fit predicts each row when it is left out, and names the rows that sway "
     "it. -o writes each row's score." FIT_OPERAND,
     "--local loo visits.csv --family negative_binomial --response mdvis -o pointwise.csv\n"
     "loo --fit JOB",
     {&client_fit_options, FITTING_GROUPS, RESULT_GROUPS}},
    {"compare",
     "FILE | JOB...",
     1,
     CLIENT_MAX_OPERANDS,
     client_run_compare,
     "Rank models by cross-validation",
     "Fits several models to FILE and ranks them by loo. Give --formula, --family or --model once "
     "for all models, or once for each. In place of FILE, it takes two or more posterior or loo "
     "jobs.",
     "--local compare visits.csv --family poisson --formula 'mdvis ~ idp' --formula 'mdvis ~ .'\n"
     "compare visits.csv --response mdvis --family poisson --family negative_binomial\n"
     "compare JOB JOB --report comparison.html",
     {FITTING_GROUPS, &client_result_options}},
    {"effects",
     "[FILE]",
     0,
     1,
     client_run_effects,
     "Give a column's effect in the response's units",
     "Averages the predicted response over all rows with one column changed, through every term "
     "that uses it, and gives differences, ratios or a slope." FIT_OPERAND,
     "--local effects visits.csv --family poisson --formula 'mdvis ~ idp * disea' --variable "
     "disea\n"
     "effects --fit JOB --variable idp --values 0,1 --by region",
     {&client_effects_options, &client_fit_options, &client_by_options, &client_interval_options,
      FITTING_GROUPS, &client_result_options}},
    {"dpmm",
     "FILE",
     1,
     1,
     client_run_dpmm,
     "Find clusters, without saying how many",
     "Fits a Dirichlet-process mixture of Gaussians and prints its clusters. -o writes each row's "
     "cluster. " TABLE_OPERAND,
     "--local dpmm points.csv -o labels.csv\n"
     "dpmm points.csv --columns x1,x2 --covariance diagonal --truncation 50",
     {&client_dpmm_options, &client_seed_options, &client_upload_options, RESULT_GROUPS}},
    {"predict",
     "FILE",
     1,
     1,
     client_run_predict,
     "Predict new rows from a posterior or a mixture",
     "Predicts each row from the job that --fit names, and scores the predictions if the table has "
     "the response. -o writes them. " TABLE_OPERAND,
     "predict new.csv --fit JOB -o predictions.csv\n"
     "--local --data-dir store predict new.csv --fit JOB -o -",
     {&client_predict_options, &client_interval_options, &client_seed_options,
      &client_upload_options, RESULT_GROUPS}},
    {"check",
     "JOB",
     1,
     1,
     client_run_check,
     "See whether a coreset holds under another model",
     "Gives the verdict on a coreset's rows and weights under a changed model. The options change "
     "the coreset's own model, and --model replaces it.",
     "check JOB --formula 'log(price) ~ log(carat) * cut'\n"
     "check JOB --prior 'age=normal(0, 0.01)'",
     {&client_model_options, &client_seed_options, &client_result_options}},
    {"upload",
     "FILE...",
     1,
     SIZE_MAX,
     client_run_upload,
     "Store a table, and show how it was read",
     "Stores a CSV, JSON or npy table (- is standard input), and prints its id and columns. Other "
     "commands take the id in place of a file. Several files are the pieces of one table, each "
     "with its header. If one fails, those before it stay stored, and --extends goes on from them.",
     "upload visits.csv.gz\n"
     "upload export.txt --delimiter ';' --decimal comma --charset windows-1252 --skip 2\n"
     "upload week-*.csv --extends ID",
     {&client_upload_options}},
    {"datasets",
     "[ID]",
     0,
     1,
     client_run_datasets,
     "List the datasets, or show one",
     "Lists the stored datasets, or shows the columns of one.",
     "datasets",
     {&client_page_options}},
    {"submit",
     "SPEC",
     1,
     1,
     client_run_submit,
     "Start a job from its JSON spec",
     "Submits the job in the JSON file SPEC (- is standard input) and prints its id. With --wait, "
     "which --local and the options that write files imply, it prints the result.",
     "submit job.json --wait -o coreset.csv",
     {&client_wait_options, &client_submit_options, RESULT_GROUPS}},
    {"jobs",
     "",
     0,
     0,
     client_run_jobs,
     "List the jobs",
     "Lists the jobs and their states.",
     "jobs --state running",
     {&client_state_options, &client_page_options}},
    {"status",
     "JOB",
     1,
     1,
     client_run_status,
     "Show a job's state",
     "Shows a job's state and progress. With --wait, the exit status is 1 unless it succeeds.",
     "status JOB --wait",
     {&client_wait_options}},
    {"result",
     "JOB",
     1,
     1,
     client_run_result,
     "Show a job's result, and fetch its files",
     "Prints the summary of a job that succeeded. -o writes its rows, draws, labels or "
     "predictions.",
     "result JOB --save exports",
     {&client_wait_options, RESULT_GROUPS}},
    {"get",
     "JOB NAME",
     2,
     2,
     client_run_get,
     "Fetch one of a job's files",
     "Writes one of a job's files to standard output, or where -o says.",
     "get JOB model.stan -o model.stan",
     {&client_file_options}},
    {"cancel",
     "JOB",
     1,
     1,
     client_run_cancel,
     "Stop a job",
     "Stops a queued or running job, which stays listed.",
     "cancel JOB",
     {NULL}},
    {"delete",
     "ID",
     1,
     1,
     client_run_delete,
     "Delete a dataset or a job",
     "Deletes a dataset, or a job and its files.",
     "delete ID",
     {NULL}},
    {"health",
     "",
     0,
     0,
     client_run_health,
     "Show the daemon's version and state",
     "Shows the daemon's version and state. The exit status is 3 if it does not answer.",
     "health --url https://bcore.example.org:8470 --token-file token",
     {NULL}},
};
const size_t client_command_count = BC_COUNT(client_commands);

const client_command *client_command_named(const char *name) {
    for (size_t i = 0; i < client_command_count; i++) {
        if (strcmp(client_commands[i].name, name) == 0) {
            return &client_commands[i];
        }
    }
    return NULL;
}
