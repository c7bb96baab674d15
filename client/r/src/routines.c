#include "routines.h"

void R_init_bcore(DllInfo *library) {
    static const R_CallMethodDef routines[] = {{"bcore_deferred", (DL_FUNC)deferred, 1},
                                               {"bcore_double_bytes", (DL_FUNC)double_bytes, 3},
                                               {0}};
    R_registerRoutines(library, NULL, routines, NULL, NULL);
    R_useDynamicSymbols(library, FALSE);
    register_deferred(library);
}
