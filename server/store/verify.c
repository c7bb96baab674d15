#include "server/store/dataset_files.h"
#include "server/store/inspection.h"
#include "server/store/records.h"
#include "server/store/schema.h"

static bc_status verify_record(store *self, store_kind kind, const char *id, bc_error *error) {
    STORE_SCRATCH_RECORD(row);
    STORE_SCRATCH_RECORD(copy);
    BC_TRY(store_record_of_row(self->reader.db, kind, id, &row, error));
    if (store_is_id(kind, id)) {
        BC_TRY(store_record_of_copy(self, self->reader.db, kind, id, &copy, error));
    }
    if (!row.exists && !copy.exists) {
        return store_fail_unknown(error, kind, id);
    }
    if (!row.whole && !copy.whole) {
        return BC_FAIL(
            error, BC_ERR_CORRUPT,
            "Its record is damaged, and so is the copy. Delete it, or restore a backup.");
    }
    if (!row.whole || (copy.exists && (!copy.whole || (row.unfinished && !copy.unfinished)))) {
        return BC_FAIL(error, BC_ERR_CORRUPT, "%s is damaged. The next start of bcored mends it.",
                       row.whole && !copy.whole ? "The copy of its record" : "Its record");
    }
    return BC_OK;
}

static bc_status verify_item(store *self, int64_t format, store_kind kind, const char *id,
                             store_dictionary *whole, bc_error *error) {
    BC_TRY(format > 1 ? verify_record(self, kind, id, error) : BC_OK);
    if (kind == STORE_JOB) {
        return format > 1 ? store_job_files_verify(self, id, error) : BC_OK;
    }
    return store_dataset_verify(store_folder(self, kind, id).text, whole, error);
}

/* A deletion can look like damage, but only once. */
static bc_status verify_kind(store *self, store_kind kind, store_findings *findings,
                             bc_error *error) {
    BC_SCRATCH_BUFFER(ids);
    STORE_DICTIONARY(whole);
    BC_TRY(store_all_ids(self, self->reader.db, kind, &ids, error));
    STORE_EACH_ID(id, &ids) {
        bc_status status = verify_item(self, findings->format, kind, id->text, &whole, error);
        bool stored = true;
        if (status != BC_OK) {
            BC_TRY(store_knows(self, kind, id->text, &stored, error));
            status =
                stored ? verify_item(self, findings->format, kind, id->text, &whole, error) : BC_OK;
        }
        if (status == BC_ERR_CORRUPT || status == BC_ERR_IO) {
            findings->damaged++;
            findings->report(id->text, error->detail);
        } else if (status != BC_OK && status != BC_ERR_NOT_FOUND) {
            return status;
        }
        *(kind == STORE_DATASET ? &findings->datasets : &findings->jobs) += stored;
    }
    return BC_OK;
}

static bc_status verify_all(store *self, store_findings *findings, bc_error *error) {
    BC_TRY(store_connect_to_read(self, error));
    BC_TRY(store_schema_check(self, self->reader.db, &findings->format, error));
    if (findings->format == 0) {
        return store_fail_catalogue(error, "it is empty");
    }
    BC_TRY(verify_kind(self, STORE_DATASET, findings, error));
    return verify_kind(self, STORE_JOB, findings, error);
}

bc_status store_verify(const char *folder, store_findings *findings, bc_error *error) {
    store *self = NULL;
    BC_TRY(store_new(folder, &self, error));
    bc_status status = verify_all(self, findings, error);
    store_close(self);
    if (status == BC_ERR_CORRUPT) {
        findings->damaged++;
        findings->report(STORE_CATALOGUE, error->detail);
        return BC_OK;
    }
    return status;
}
