/* A job's spec is refused as bad input, or its filled-in form is accepted unchanged and it runs.
 * It can name the dataset "d", and the finished jobs "c" (coreset), "p" (posterior), "m" (dpmm),
 * and "l" and "k" (loo). */
#include "api/json_parse.h"
#include "api/problem.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/job_host.h"
#include "tests/server/ingest/upload.h"

#include <string.h>

/* A job is cancelled after CHECKPOINTS, and only one that needs little memory is run at all. */
enum { ROWS = 24, CHECKPOINTS = 300, MEMORY_BUDGET = 256 << 20, MOST_RUN_MEMORY = 32 << 20 };

static test_upload upload;
static size_t checkpoints_left;

static bool proceed(bc_monitor *monitor) {
    (void)monitor;
    checkpoints_left -= checkpoints_left > 0;
    return checkpoints_left > 0;
}

static bc_monitor monitor = {.proceed = proceed};
static const bc_runtime runtime = {.monitor = &monitor, .memory_budget = MEMORY_BUDGET};

static void check_refusal(bc_status status, const bc_error *error) {
    json_auto_t *problem = api_problem(error);
    FUZZ_REQUIRE(problem && error->status == status && error->detail[0]);
    if (api_problem_status(status) >= 500) {
        fprintf(stderr, "%s\n", error->detail);
    }
    FUZZ_REQUIRE(api_problem_status(status) < 500);
}

static void check_repeats(fuzz_job *job) {
    json_auto_t *spec = json_deep_copy(job->spec);
    api_job *again;
    bc_error error;
    bc_runtime unwatched = {.memory_budget = MEMORY_BUDGET};
    FUZZ_REQUIRE(api_job_prepare(spec, &job->host, &unwatched, &again, &error) == BC_OK);
    FUZZ_REQUIRE(json_equal(again->spec, job->spec));
    api_job_free(again);
}

static void try_job(fuzz_job *job, const char *text, size_t size, size_t checkpoints) {
    bc_error error;
    json_auto_t *request = NULL;
    FUZZ_REQUIRE(api_json_parse(text, size, JSON_REJECT_DUPLICATES, &request, NULL, &error) ==
                 BC_OK);
    if (!request) {
        return;
    }
    checkpoints_left = checkpoints;
    api_job *prepared;
    bc_status status = api_job_prepare(request, &job->host, &runtime, &prepared, &error);
    if (status == BC_OK) {
        job->spec = json_deep_copy(prepared->spec);
        check_repeats(job);
        if (prepared->least_memory <= MOST_RUN_MEMORY) {
            status = api_job_run(prepared, job->id, &runtime, &job->result, &error);
        }
        api_job_free(prepared);
    }
    if (status != BC_OK) {
        check_refusal(status, &error);
    }
}

static void set_up(void) {
    BC_SCRATCH_BUFFER(csv);
    bc_buffer_printf(&csv, "x,z,y,n,w,g,G2,mixed,same,gaps\n");
    for (int i = 0; i < ROWS; i++) {
        bc_buffer_printf(&csv, "%g,%d,%d,%d,%d,%c,%s,%s,7,%s\n", i * 7 % 11 - 4.5, i * i % 13,
                         i % 5 < 2, i % 4, 1 + i % 3, "abc"[i / 2 % 3], i % 2 ? "male" : "Male",
                         i == 3 ? "few" : "1", i % 3 ? "" : "2");
    }
    FUZZ_REQUIRE(test_upload_run(&upload, (ingest_options){0}, csv.bytes, csv.size, SIZE_MAX) ==
                 BC_OK);
    static struct {
        const char *id, *spec;
        fuzz_job job;
    } parents[] = {
        {.id = "c",
         .spec = "{\"type\": \"coreset\", \"dataset\": \"d\", \"size\": 10, "
                 "\"model\": {\"family\": \"logistic\", \"formula\": \"y ~ x + g\"}}"},
        {.id = "p",
         .spec = "{\"type\": \"posterior\", \"coreset\": \"c\", \"method\": \"laplace\", "
                 "\"chains\": 1, \"draws\": 40}"},
        {.id = "l", .spec = "{\"type\": \"loo\", \"fit\": \"p\"}"},
        {.id = "k", .spec = "{\"type\": \"loo\", \"fit\": \"p\", \"draws\": 30}"},
        {.id = "m",
         .spec = "{\"type\": \"dpmm\", \"dataset\": \"d\", \"columns\": [\"x\", \"z\"]}"},
    };
    for (size_t i = 0; i < BC_COUNT(parents); i++) {
        fuzz_job *job = &parents[i].job;
        *job = fuzz_job_new(parents[i].id, upload.dataset);
        try_job(job, parents[i].spec, strlen(parents[i].spec), SIZE_MAX);
        FUZZ_REQUIRE(job->result);
        fuzz_job_keep(job);
    }
}

__attribute__((destructor)) static void tear_down(void) {
    test_upload_free(&upload);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (!upload.dataset) {
        set_up();
    }
    fuzz_job job = fuzz_job_new("j", upload.dataset);
    try_job(&job, (const char *)data, size, CHECKPOINTS);
    fuzz_job_free(&job);
    return 0;
}

/* Changes to single bytes seldom leave valid JSON, so crossing two specs moves whole members. */

/* A member of `object` or of an object inside it, whose owner is put in `object`; or NULL. */
static void *pick_member(json_t **object, unsigned *seed) {
    void *member = json_object_iter(*object);
    for (size_t skip = member ? rand_r(seed) % json_object_size(*object) : 0; skip > 0; skip--) {
        member = json_object_iter_next(*object, member);
    }
    json_t *value = json_object_iter_value(member);
    if (json_object_size(value) > 0 && rand_r(seed) % 8 > 0) {
        *object = value;
        return pick_member(object, seed);
    }
    return member;
}

size_t LLVMFuzzerCustomCrossOver(const char *first, size_t first_size, const char *second,
                                 size_t second_size, char *out, size_t room, unsigned seed);
size_t LLVMFuzzerCustomCrossOver(const char *first, size_t first_size, const char *second,
                                 size_t second_size, char *out, size_t room, unsigned seed) {
    static const double edges[] = {0, -1, 1, 2, 0.5, ROWS, 1e3, 0x1p53, 1e-100, 1e100, 1e308};
    json_auto_t *spec = json_loadb(first, first_size, 0, NULL);
    json_auto_t *other = json_loadb(second, second_size, 0, NULL);
    json_t *owner = spec, *donor = other;
    void *place = pick_member(&owner, &seed), *gift = pick_member(&donor, &seed);
    if (!place || !gift) {
        return 0;
    }
    const char *key = json_object_iter_key(place);
    switch (rand_r(&seed) % 6) {
    case 0:
        json_object_del(owner, key);
        break;
    case 1:
        json_object_set_new(owner, key, json_real(edges[rand_r(&seed) % BC_COUNT(edges)]));
        break;
    case 2:
        json_object_set(owner, key, json_object_iter_value(gift));
        break;
    default:
        json_object_set(owner, json_object_iter_key(gift), json_object_iter_value(gift));
    }
    size_t size = json_dumpb(spec, out, room, JSON_COMPACT);
    return size <= room ? size : 0;
}
