#include "tests/support/temp_folder.h"

#include "tests/support/check.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

temp_path temp_folder_new(void) {
    const char *parent = getenv("TMPDIR");
    temp_path folder;
    snprintf(folder.text, sizeof folder.text, "%s/bcore-test-XXXXXX", parent ? parent : "/tmp");
    assert_non_null(mkdtemp(folder.text));
    return folder;
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *place) {
    (void)facts, (void)kind, (void)place;
    return remove(path);
}

void temp_folder_remove(const temp_path *folder) {
    assert_int_equal(nftw(folder->text, remove_entry, 16, FTW_DEPTH | FTW_PHYS), 0);
}

temp_path temp_path_in(const temp_path *folder, const char *name) {
    temp_path path;
    int size = snprintf(path.text, sizeof path.text, "%s/%s", folder->text, name);
    assert_in_range(size, 0, sizeof path.text - 1);
    return path;
}

bool temp_file_exists(const temp_path *folder, const char *name) {
    return access(temp_path_in(folder, name).text, F_OK) == 0;
}

temp_path temp_file_write(const temp_path *folder, const char *name, const char *text) {
    temp_path path = temp_path_in(folder, name);
    for (char *end = path.text + strlen(folder->text); (end = strchr(end + 1, '/'));) {
        *end = '\0';
        mkdir(path.text, 0700);
        *end = '/';
    }
    FILE *file = fopen(path.text, "w");
    assert_non_null(file);
    assert_true(fputs(text, file) >= 0);
    assert_int_equal(fclose(file), 0);
    return path;
}
