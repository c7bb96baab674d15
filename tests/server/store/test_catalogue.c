/* The races that the catalogue settles, played out in each order. */
#include "server/store/store.h"
#include "tests/support/check.h"
#include "tests/support/temp_folder.h"

#include <fcntl.h>
#include <unistd.h>

static temp_path folder;
static store *data;
static bc_error error;

static int open_store(void **state) {
    (void)state;
    folder = temp_folder_new();
    return (int)store_open(folder.text, &data, &error);
}

static int remove_store(void **state) {
    (void)state;
    store_close(data);
    temp_folder_remove(&folder);
    return 0;
}

static store_id new_folder(store_kind kind) {
    store_id id;
    assert_ok(store_new_id(kind, &id, &error), error);
    assert_ok(store_folder_create(data, kind, id.text, &error), error);
    return id;
}

static bool has_folder(store_kind kind, const store_id *id) {
    return access(store_folder(data, kind, id->text).text, F_OK) == 0;
}

static store_id add_dataset(void) {
    store_id id = new_folder(STORE_DATASET);
    json_auto_t *document = json_object();
    assert_ok(store_dataset_add(data, id.text, document, &error), error);
    return id;
}

static bc_status add_job(store_id *id, const char *needed, const char *key) {
    *id = new_folder(STORE_JOB);
    json_auto_t *document = json_pack("{ss}", "id", id->text), *request = json_pack("[i]", 1);
    bc_strings needs = {.items = &needed, .count = needed != NULL};
    return store_job_add(data, &(store_job){.id = id->text, .document = document},
                         &(store_submission){key, request, &needs}, &error);
}

static bc_status move_job(const store_id *id, store_state state) {
    json_auto_t *document = json_object();
    store_job job = {.id = id->text, .state = state, .document = document};
    return store_job_update(data, &job, state == STORE_SUCCEEDED ? document : NULL, &error);
}

static void the_first_end_stands(void **state) {
    (void)state;
    for (store_state end = STORE_SUCCEEDED; end < STORE_STATE_COUNT; end++) {
        store_id job;
        assert_ok(add_job(&job, NULL, NULL), error);
        assert_ok(move_job(&job, end), error);
        for (store_state next = 0; next < STORE_STATE_COUNT; next++) {
            assert_refused(move_job(&job, next), BC_ERR_CONFLICT, error, "ended");
        }
        json_auto_t *result = NULL;
        assert_int_equal(store_job_result(data, job.text, &result, &error),
                         end == STORE_SUCCEEDED ? BC_OK : BC_ERR_CONFLICT);
    }
}

static void what_a_job_needs_stays_until_it_ends(void **state) {
    (void)state;
    store_id dataset = add_dataset(), parent, child;
    assert_ok(add_job(&parent, dataset.text, NULL), error);
    assert_refused(store_delete(data, STORE_DATASET, dataset.text, &error), BC_ERR_CONFLICT, error,
                   parent.text);
    assert_ok(move_job(&parent, STORE_SUCCEEDED), error);
    assert_ok(store_delete(data, STORE_DATASET, dataset.text, &error), error);
    assert_false(has_folder(STORE_DATASET, &dataset));

    assert_ok(add_job(&child, parent.text, NULL), error);
    assert_refused(store_delete(data, STORE_JOB, parent.text, &error), BC_ERR_CONFLICT, error,
                   child.text);
    assert_ok(move_job(&child, STORE_CANCELLED), error);
    assert_ok(store_delete(data, STORE_JOB, parent.text, &error), error);
}

static void a_job_whose_dataset_went_first_is_not_added(void **state) {
    (void)state;
    store_id dataset = add_dataset(), job;
    assert_ok(store_delete(data, STORE_DATASET, dataset.text, &error), error);
    assert_refused(add_job(&job, dataset.text, "key"), BC_ERR_NOT_FOUND, error, dataset.text);
    assert_refused(store_get(data, STORE_JOB, job.text, NULL, &error), BC_ERR_NOT_FOUND, error, "");
    assert_ok(add_job(&job, NULL, "key"), error);
    assert_refused(add_job(&job, NULL, "key"), BC_ERR_CONFLICT, error, "Idempotency-Key");
}

static void a_start_removes_only_the_folders_that_were_never_committed(void **state) {
    (void)state;
    store_id dataset = add_dataset(), partial = new_folder(STORE_DATASET), done, running;
    assert_ok(add_job(&done, NULL, NULL), error);
    assert_ok(move_job(&done, STORE_SUCCEEDED), error);
    assert_ok(add_job(&running, NULL, NULL), error);
    assert_ok(move_job(&running, STORE_RUNNING), error);
    assert_int_equal(close(store_job_file(data, running.text, "half", O_WRONLY | O_CREAT)), 0);
    temp_file_write(&folder, "datasets/notes/mine.txt", "not the store's");
    store_close(data);
    assert_ok(store_open(folder.text, &data, &error), error);
    assert_true(has_folder(STORE_DATASET, &dataset));
    assert_true(has_folder(STORE_JOB, &done));
    assert_true(temp_file_exists(&folder, "datasets/notes/mine.txt"));
    assert_false(has_folder(STORE_DATASET, &partial));
    assert_false(has_folder(STORE_JOB, &running));
}

static void a_lost_catalogue_is_rebuilt(void **state) {
    (void)state;
    store_id dataset = add_dataset(), job;
    assert_ok(add_job(&job, dataset.text, "key"), error);
    const char *contents[] = {"", "Not a database, but long enough to be read as one.", NULL};
    for (size_t i = 0; i < BC_COUNT(contents); i++) {
        store_close(data);
        temp_path catalogue =
            temp_file_write(&folder, "catalogue.db", contents[i] ? contents[i] : "");
        assert_true(contents[i] || unlink(catalogue.text) == 0);
        assert_ok(store_open(folder.text, &data, &error), error);
        assert_true(has_folder(STORE_DATASET, &dataset));
        assert_refused(store_delete(data, STORE_DATASET, dataset.text, &error), BC_ERR_CONFLICT,
                       error, job.text);
    }
    assert_refused(add_job(&job, NULL, "key"), BC_ERR_CONFLICT, error, "Idempotency-Key");
}

static void a_name_cannot_leave_its_folder(void **state) {
    (void)state;
    store_id job = new_folder(STORE_JOB);
    assert_int_equal(store_job_file(data, job.text, "../../catalogue.db", O_RDONLY), -1);
    assert_int_equal(store_job_file(data, "..", "catalogue.db", O_RDONLY), -1);
}

#define STORE_TEST(test) cmocka_unit_test_setup_teardown(test, open_store, remove_store)

int main(void) {
    const struct CMUnitTest tests[] = {
        STORE_TEST(the_first_end_stands),
        STORE_TEST(what_a_job_needs_stays_until_it_ends),
        STORE_TEST(a_job_whose_dataset_went_first_is_not_added),
        STORE_TEST(a_start_removes_only_the_folders_that_were_never_committed),
        STORE_TEST(a_lost_catalogue_is_rebuilt),
        STORE_TEST(a_name_cannot_leave_its_folder),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
