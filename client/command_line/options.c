#include "client/command_line/options.h"

#define OPTION(name_, value_, kind_, target_, ...)                                                 \
    {                                                                                              \
        .name = (name_), .value = (value_), .kind = CLIENT_##kind_, .target = (target_),           \
        .help = __VA_ARGS__                                                                        \
    }
#define GROUP(name, title)                                                                         \
    const client_group client_##name##_options = {title, name, BC_COUNT(name)}

static const client_option general[] = {
    OPTION("json", NULL, SETTING, NULL, "Print the API's JSON in place of a summary."),
    OPTION("quiet", NULL, SETTING, NULL, "Show no progress.", .letter = 'q'),
    OPTION("timeout", "SECONDS", SETTING, "BCORE_TIMEOUT",
           "Give up on a daemon that answers nothing for this long (default: 60)."),
    OPTION("help", NULL, SETTING, NULL, "Show this help.", .letter = 'h'),
    OPTION("version", NULL, SETTING, NULL, "Show the version."),
};
GROUP(general, "General");

static const client_option daemon[] = {
    OPTION("local", NULL, SETTING, NULL, "Start a private daemon for this one command."),
    OPTION("data-dir", "DIR", SETTING, NULL,
           "With --local: keep datasets and jobs here, for later commands."),
    OPTION("threads", "N", SETTING, NULL, "With --local: threads for numerical work."),
    OPTION("max-memory", "SIZE", SETTING, NULL, "With --local: memory for jobs, such as 4G."),
    OPTION("max-upload", "SIZE", SETTING, NULL, "With --local: the largest upload."),
    OPTION("url", "URL", SETTING, "BCORE_URL", "The daemon (default: http://127.0.0.1:8470)."),
    OPTION("token-file", "FILE", SETTING, "BCORE_TOKEN_FILE", "The daemon's bearer token."),
    OPTION("ca-cert", "FILE", SETTING, "BCORE_CA_CERT",
           "Verify an https daemon against this certificate, not the system's."),
};
GROUP(daemon, "Which daemon");

static const client_option upload[] = {
    OPTION("format", "TYPE", SETTING, NULL,
           "By default from the file's extension, or else csv. Any may be gzipped.",
           "csv, json, npy"),
    OPTION("delimiter", "CHAR", QUERY, "delimiter", "What separates fields, such as ';' or tab."),
    OPTION("decimal", "MARK", QUERY, "decimal", "The decimal mark.", "point, comma"),
    OPTION("skip", "N", QUERY, "skip", "Lines to skip above the header."),
    OPTION("footer", "N", QUERY, "footer", "Lines to skip at the end, such as totals."),
    OPTION("na", "TEXT,...", QUERY, "na", "The texts that mean a missing value."),
    OPTION("keep", "TEXT,...", QUERY, "keep", "Such as NA, where it is a level and not missing."),
    OPTION("header", "RULE", QUERY, "header",
           "Whether the first line names the columns; unique also numbers repeated names.",
           "true, false, unique"),
    OPTION("empty", "RULE", QUERY, "empty", "What becomes of a row whose fields are all empty.",
           "skip, keep"),
    OPTION("charset", "NAME", SETTING, NULL, "Such as windows-1252 or utf-16 (default: utf-8)."),
    OPTION("transpose", NULL, QUERY, "transpose", "Swap the axes of an npy array."),
    OPTION("name", "TEXT", QUERY, "name", "The dataset's name (default: the file's)."),
    OPTION("extends", "ID", QUERY, "extends",
           "Make a dataset of that one's rows and then the file's. Only the file's are sent."),
};
GROUP(upload, "Reading the table");

#define MISSING_OPTION                                                                             \
    OPTION("missing", "RULE", TEXT, "/missing", "Give drop to go on when most rows miss a value.", \
           "drop")

static const client_option model[] = {
    OPTION("family", "NAME", TEXT, "/model/family", "The likelihood.",
           "linear, logistic, binomial, poisson, negative_binomial, softmax, ordinal, gamma, "
           "lognormal, weibull, student_t, beta, zero_inflated_poisson, "
           "zero_inflated_negative_binomial, hurdle_poisson, hurdle_negative_binomial, "
           "hurdle_gamma, hurdle_lognormal, gaussian, gaussian_mixture, custom, log_lik"),
    OPTION("link", "NAME", TEXT, "/model/link", "logistic, binomial, ordinal: the link.",
           "logit, probit, cloglog"),
    OPTION("formula", "TEXT", TEXT, "/model/formula",
           "R's formula, such as 'log(price) ~ log(carat) * cut'."),
    OPTION("formulas", "NAME=TEXT", MEMBER, "/model/formulas",
           "A formula for an own parameter, such as 'zi=~ age'. May be repeated."),
    OPTION("response", "COLUMN", TEXT, "/model/response", "The response, if there is no formula."),
    OPTION("predictors", "A,B,...", NAMES, "/model/predictors",
           "The predictors (default: every column with no other role)."),
    OPTION("categorical", "A,B,...", NAMES, "/model/categorical", "Columns to treat as factors."),
    OPTION("levels", "COLUMN=A,B,...", LEVELS, "/model/levels",
           "The order of a factor's levels, the reference first. May be repeated."),
    OPTION("reference", "COLUMN=LEVEL", MEMBER, "/model/reference",
           "The level that a factor's others are compared with. May be repeated."),
    OPTION("case", "RULE", TEXT, "/model/case",
           "Merge or keep levels that differ only in letter case.", "fold, keep"),
    OPTION("offset", "COLUMN", TEXT, "/model/offset", "Added on the link scale."),
    OPTION("trials", "COLUMN", TEXT, "/model/trials", "binomial: the number of trials."),
    OPTION("where", "CONDITION", TEXT, "/model/where", "Use only these rows, as in 'age >= 18'."),
    OPTION("weights", "COLUMN", TEXT, "/model/weights", "Frequencies: 3 means three such rows."),
    OPTION("normalize-weights", NULL, TRUE, "/model/normalize_weights",
           "Scale the weights to mean 1, as survey weights need."),
    OPTION("prior", "NAME=DENSITY", PRIOR, "/model/prior/parameters",
           "One parameter's prior in the data's units, such as 'age=normal(0.03, 0.01)'. May be "
           "repeated."),
    OPTION("prior-scale", "X", NUMBER, "/model/prior/scale",
           "The other coefficients' prior standard deviation (default: 2.5)."),
    OPTION("no-standardize", NULL, FALSE, "/model/prior/standardize",
           "Put the priors on the terms as they are, not shifted and scaled."),
    OPTION("columns", "A,B,...", NAMES, "/model/columns",
           "gaussian, gaussian_mixture: the columns (default: every numeric one)."),
    OPTION("variance", "X", NUMBER, "/model/variance", "gaussian: the variance, if it is known."),
    OPTION("components", "N", INTEGER, "/model/components", "gaussian_mixture: how many."),
    OPTION("model", "FILE", DOCUMENT, "/model",
           "The whole model as JSON, as a custom one needs. Other options change its fields."),
    MISSING_OPTION,
};
GROUP(model, "The model");

static const client_option coreset[] = {
    OPTION("size", "N", INTEGER, "/size", "The most rows to keep."),
    OPTION("target-kl", "NATS", NUMBER, "/target_kl",
           "Stop growing at this KL divergence (default with no --size: 0.01, or 0.05 for "
           "corrected and auto)."),
    OPTION("algorithm", "NAME", TEXT, "/algorithm",
           "How rows are chosen (default: nnls; auto for group or smooth terms, and for a "
           "posterior in one step).",
           "nnls, corrected, auto, uniform, importance, frank_wolfe, giga, iht, sparse_vi"),
    OPTION("max-iterations", "N", INTEGER, "/max_iterations", "By default, 10 times the size."),
    OPTION("norm", "NAME", TEXT, "/projection/norm",
           "Compare rows by log-likelihood (the default) or by gradient.", "l2, fisher"),
    OPTION("projection-sampler", "NAME", TEXT, "/projection/sampler",
           "Where the draws that compare rows come from (default: laplace).", "laplace, rwmh"),
    OPTION("projection-draws", "N", INTEGER, "/projection/draws",
           "How many (default: 3 times the size, and at least 256)."),
    OPTION("partition", "NAME", TEXT, "/partition/strategy",
           "Choose among all rows at once (blocks, the default), or in partitions.",
           "blocks, random, ml"),
    OPTION("partitions", "N", INTEGER, "/partition/count", "How many partitions (default: 8)."),
    OPTION("merge", "NAME", TEXT, "/partition/merge",
           "How the partitions' rows are joined (default: refit).", "refit, union"),
};
GROUP(coreset, "The coreset");

static const client_option source[] = {
    OPTION("all-rows", NULL, SETTING, NULL, "Build no coreset, and sample with every row."),
    OPTION("coreset", "JOB", TEXT, "/coreset", "Sample with a finished coreset, in place of FILE."),
};
GROUP(source, "Which rows");

static const client_option sampler[] = {
    OPTION("method", "NAME", TEXT, "/method", "The sampler (default: nuts).",
           "nuts, rwmh, laplace"),
    OPTION("chains", "N", INTEGER, "/chains", "Chains (default: 4)."),
    OPTION("warmup", "N", INTEGER, "/warmup", "Warm-up iterations a chain (default: 1000)."),
    OPTION("draws", "N", INTEGER, "/draws", "Draws kept a chain (default: 1000)."),
    OPTION("target-accept", "X", NUMBER, "/target_accept",
           "nuts: raise it toward 1 against divergences."),
    OPTION("max-depth", "N", INTEGER, "/max_depth", "nuts: the most doublings of a trajectory."),
};
GROUP(sampler, "The sampler");

static const client_option dpmm[] = {
    OPTION("columns", "A,B,...", NAMES, "/columns", "The columns (default: every numeric one)."),
    OPTION("where", "CONDITION", TEXT, "/where", "Use only these rows, as in 'age >= 18'."),
    OPTION("weights", "COLUMN", TEXT, "/weights", "Frequencies: 3 means three such rows."),
    OPTION("normalize-weights", NULL, TRUE, "/normalize_weights", "Scale the weights to mean 1."),
    OPTION("covariance", "NAME", TEXT, "/covariance", "A cluster's shape (default: full).",
           "full, diagonal, fixed"),
    OPTION("variance", "X[,Y...]", NUMBERS, "/variance",
           "With fixed covariance: every cluster's, for all columns or for each."),
    OPTION("truncation", "N", INTEGER, "/truncation", "The most clusters."),
    OPTION("prior-mean", "X[,Y...]", NUMBERS, "/prior/mean",
           "The prior mean of a cluster's centre (default: from the data)."),
    OPTION("prior-variance", "X[,Y...]", NUMBERS, "/prior/variance",
           "Its prior variance (default: from the data)."),
    OPTION("prior-degrees", "X", NUMBER, "/prior/degrees",
           "The degrees of freedom of the prior on a cluster's covariance."),
    OPTION("prior-resolution", "X[,Y...]", NUMBERS, "/prior/resolution",
           "The step to which values were rounded (default: from the data)."),
    OPTION("alpha", "SHAPE,RATE", NUMBERS, "/prior/alpha", "The concentration's Gamma prior."),
    OPTION("batch-size", "N", INTEGER, "/batch_size", "Rows in a stochastic step."),
    OPTION("kappa", "X", NUMBER, "/kappa", "How fast steps shrink: above 0.5, and at most 1."),
    OPTION("max-iterations", "N", INTEGER, "/max_iterations", "The most passes over all rows."),
    OPTION("tolerance", "X", NUMBER, "/tolerance", "Stop when the ELBO gains less a row."),
    OPTION("no-moves", NULL, FALSE, "/moves", "Plain SVI: never merge, split or delete clusters."),
    OPTION("coreset-size", "N", INTEGER, "/coreset_size", "Start from a coreset of this size."),
    OPTION("responsibilities", NULL, TRUE, "/responsibilities",
           "Also make responsibilities.csv, which --save fetches."),
    MISSING_OPTION,
};
GROUP(dpmm, "The mixture");

static const client_option predict[] = {
    OPTION("fit", "JOB", TEXT, "/fit", "A finished posterior or dpmm job."),
    OPTION("draws", "N", INTEGER, "/draws", "How many of a posterior's draws to average over."),
    OPTION("times", "A,B,...", NUMBERS, "/times",
           "Survival: where to give the chance of surviving."),
    OPTION("no-groups", NULL, FALSE, "/groups", "Set the effects of every group's levels to 0."),
};
GROUP(predict, "The fit");

static const client_option fit[] = {
    OPTION("fit", "JOB", TEXT, "/fit", "A finished posterior job, in place of a model to fit."),
    OPTION("use-draws", "N", INTEGER, "/draws",
           "How many of the fit's draws to use (default: fewer on a larger table)."),
};
GROUP(fit, "The fit");

static const client_option effects[] = {
    OPTION("variable", "COLUMN", TEXT, "/variable", "The column to change."),
    OPTION("values", "A,B,...", NAMES, "/values",
           "What to set it to, the reference first (default: its levels, or a slope and a grid)."),
};
GROUP(effects, "The effect");

static const client_option by[] = {
    OPTION("by", "COLUMN", TEXT, "/by", "Give a result for each value of this column."),
};
GROUP(by, "Parts of the table");

static const client_option interval[] = {
    OPTION("interval", "X", NUMBER, "/interval",
           "The probability in each interval (default: 0.9)."),
};
GROUP(interval, "Intervals");

static const client_option derived[] = {
    OPTION("derived", "NAME=EXPRESSION", MEMBER, "/derived",
           "Also summarise this function of the parameters, such as 'odds_ratio=exp(age)'. May be "
           "repeated."),
};
GROUP(derived, "Derived quantities");

static const client_option seed[] = {
    OPTION("seed", "N", INTEGER, "/seed", "The same seed gives the same numbers (default: 0)."),
};
GROUP(seed, "Random numbers");

static const client_option result[] = {
    OPTION("save", "DIR", SETTING, NULL, "Write all of the job's files, and result.json, here."),
    OPTION("report", "FILE", SETTING, NULL, "Write the job's report, a web page with plots."),
    OPTION("full", NULL, SETTING, NULL, "Show long tables whole."),
};
GROUP(result, "The result");

static const client_option file[] = {
    OPTION("output", "FILE", SETTING, NULL, "The file to write; - is standard output.",
           .letter = 'o'),
    OPTION("raw", NULL, SETTING, NULL,
           "Do not escape text that a spreadsheet would run as a formula."),
};
GROUP(file, "Files");

static const client_option submit[] = {
    OPTION("idempotency-key", "TEXT", SETTING, NULL,
           "The same key again gives the first job, and starts no other."),
};
GROUP(submit, "Submitting");

static const client_option wait[] = {
    OPTION("wait", NULL, SETTING, NULL, "Show progress until the job ends."),
};
GROUP(wait, "Waiting");

static const client_option state[] = {
    OPTION("state", "NAME", QUERY, "state", "List only the jobs in this state.",
           "queued, running, succeeded, failed, cancelled"),
};
GROUP(state, "Which jobs");

static const client_option page[] = {
    OPTION("limit", "N", QUERY, "limit", "List one page of this many (default: list all)."),
    OPTION("after", "CURSOR", QUERY, "after", "Go on from the end of an earlier page."),
};
GROUP(page, "Paging");

bool client_walk_next(client_walk *walk) {
    if (walk->option && ++walk->option < walk->group->options + walk->group->count) {
        return true;
    }
    static const client_group *const common[] = {&client_daemon_options, &client_general_options};
    size_t own = 0;
    while (walk->command && own < CLIENT_MAX_GROUPS && walk->command->groups[own]) {
        own++;
    }
    size_t next = walk->next_group++;
    if (next >= own + BC_COUNT(common)) {
        return false;
    }
    walk->group = next < own ? walk->command->groups[next] : common[next - own];
    walk->option = walk->group->options;
    return true;
}
