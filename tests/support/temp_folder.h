/* A folder for one test. */
#pragma once

#include <stdbool.h>

typedef struct {
    char text[1024];
} temp_path;

temp_path temp_folder_new(void);
/* With all that it holds. */
void temp_folder_remove(const temp_path *folder);

temp_path temp_path_in(const temp_path *folder, const char *name);
bool temp_file_exists(const temp_path *folder, const char *name);
/* Also makes the folders that `name` goes through. */
temp_path temp_file_write(const temp_path *folder, const char *name, const char *text);
