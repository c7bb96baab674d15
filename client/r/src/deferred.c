/* An empty vector that is serialised as the value of an R function, and read back as that value.
 * ALTREP is the only hook that saveRDS() and save() call. */

#include "routines.h"

#include <R_ext/Altrep.h>

static R_altrep_class_t deferred_class;

static R_xlen_t no_length(SEXP self) {
    (void)self;
    return 0;
}

static void *no_data(SEXP self, Rboolean writable) {
    (void)self, (void)writable;
    static Rbyte nothing;
    return &nothing;
}

static SEXP itself(SEXP self, Rboolean deep) {
    (void)deep;
    return self;
}

static SEXP call_function(SEXP self) {
    SEXP call = PROTECT(Rf_lang1(R_altrep_data1(self)));
    SEXP value = Rf_eval(call, R_BaseEnv);
    UNPROTECT(1);
    return value;
}

static SEXP saved_value(SEXP kind, SEXP value, SEXP attributes, int is_object, int flags) {
    (void)kind, (void)attributes, (void)is_object, (void)flags;
    return value;
}

SEXP deferred(SEXP function) {
    return R_new_altrep(deferred_class, function, R_NilValue);
}

void register_deferred(DllInfo *library) {
    deferred_class = R_make_altraw_class("deferred", "bcore", library);
    R_set_altrep_Length_method(deferred_class, no_length);
    R_set_altvec_Dataptr_method(deferred_class, no_data);
    R_set_altrep_Duplicate_method(deferred_class, itself);
    R_set_altrep_Serialized_state_method(deferred_class, call_function);
    R_set_altrep_UnserializeEX_method(deferred_class, saved_value);
}
