#include "client/display/summary.h"

void client_put_posterior(bc_buffer *out, const json_t *spec, const json_t *result, bool full) {
    char source[64] = "all rows";
    if (*client_text_at(result, "coreset") &&
        !client_says(json_object_get(result, "resolved"), "algorithm", "all")) {
        const json_t *quality = json_object_get(result, "quality");
        snprintf(source, sizeof source, "the %s coreset",
                 client_text_at(quality ? quality : result, "verdict"));
    }
    double chains = client_number_at(spec, "chains");
    client_put_paragraph(out, 0, "The posterior from %s (%s, %s chain%s of %s draws, %s).", source,
                         client_text_at(spec, "method"), client_count(chains).text,
                         client_plural(chains), client_count(client_number_at(spec, "draws")).text,
                         client_duration(result).text);
    const json_t *parameters = json_object_get(result, "parameters");
    size_t count = json_array_size(parameters);
    double rhat = NAN, ess = NAN;
    for (size_t i = 0; i < count; i++) {
        const json_t *p = json_array_get(parameters, i);
        rhat = fmax(rhat, client_number_at(p, "rhat"));
        ess = fmin(ess, fmin(client_number_at(p, "ess_bulk"), client_number_at(p, "ess_tail")));
    }
    client_put_parameters(out, result, full);
    client_put_modelled_class(out, result);

    client_begin_block(out);
    if (*client_text_at(result, "verdict")) {
        client_put_paragraph(out, 0, "Verdict: %s.%s", client_text_at(result, "verdict"),
                             client_says(result, "verdict", "good") ? ""
                                                                    : " The warnings say why.");
    }
    if (client_says(spec, "method", "laplace")) {
        client_put_paragraph(out, 0,
                             "These are independent draws from a Gaussian approximation, so R-hat "
                             "and ESS do not show how close it is.");
        return;
    }
    client_table checks = {.alignment = "lrl"};
    client_table_add(&checks, "Largest R-hat", client_decimals(rhat, 3).text,
                     "should be at most 1.01", NULL);
    client_table_add(&checks, "Smallest ESS", client_count(ess).text, "should be at least 400",
                     NULL);
    if (client_says(spec, "method", "nuts")) {
        client_table_add(&checks, "Divergences",
                         client_count(client_number_at(result, "divergences")).text, "should be 0",
                         NULL);
    }
    client_table_finish(&checks, out);
}
