#include "server/maintenance.h"

#include "server/base/log.h"
#include "server/store/inspection.h"
#include "server/store/lost_pages.h"

#include <signal.h>
#include <sys/stat.h>

static void print_finding(const char *name, const char *detail) {
    printf("%s: %s\n", server_escape(name).text, detail);
    fflush(stdout);
}

bc_status server_maintain(const server_config *config, bc_error *error) {
    umask(077);
    signal(SIGXFSZ, SIG_IGN);
    store_catch_lost_pages();
    const char *folder = config->backup ? config->backup : config->data_dir;
    BC_TRY(config->backup ? store_back_up(config->data_dir, folder, error) : BC_OK);
    store_findings findings = {.report = print_finding};
    BC_TRY(store_verify(folder, &findings, error));
    printf("%s: datasets=%zu jobs=%zu damaged=%zu\n", folder, findings.datasets, findings.jobs,
           findings.damaged);
    if (findings.format == 1) {
        puts("It has format 1, in which only the datasets' files have checksums.");
    }
    return findings.damaged == 0 ? BC_OK
                                 : BC_FAIL(error, BC_ERR_CORRUPT, "The %s in %s has damage.",
                                           config->backup ? "backup" : "store", folder);
}
