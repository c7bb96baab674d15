#include "api/jobs/summaries.h"

#include <math.h>

void api_set_summary(json_t **object, const bc_draw_summary *summary) {
    api_set(object, "mean", api_number(summary->mean));
    api_set(object, "sd", api_number(summary->sd));
    api_set(object, "lower", api_number(summary->lower));
    api_set(object, "upper", api_number(summary->upper));
    api_set(object, "p_positive", api_number(summary->p_positive));
}

json_t *api_parameter_summaries(const bc_strings *names, const bc_draw_summary *summaries) {
    json_t *list = json_array();
    for (size_t j = 0; j < names->count; j++) {
        const bc_draw_summary *summary = &summaries[j];
        json_t *entry = json_pack("{s:s}", "name", names->items[j]);
        api_set_summary(&entry, summary);
        api_set(&entry, "q05", api_number(summary->q05));
        api_set(&entry, "q50", api_number(summary->q50));
        api_set(&entry, "q95", api_number(summary->q95));
        api_set(&entry, "ess_bulk", api_number(summary->ess_bulk));
        api_set(&entry, "ess_tail", api_number(summary->ess_tail));
        api_set(&entry, "rhat", api_number(summary->rhat));
        api_append(&list, entry);
    }
    return list;
}

json_t *api_count(double value) {
    bool whole = value == floor(value) && fabs(value) < 0x1p53;
    return whole ? json_integer((json_int_t)value) : api_number(value);
}
