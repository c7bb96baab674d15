/* Datasets, jobs and lists of them, as readable text. */
#pragma once

#include "client/connection/reply.h"
#include "client/display/text.h"

void client_put_id(bc_buffer *out, const json_t *thing);
void client_put_dataset(bc_buffer *out, const json_t *dataset);
void client_put_datasets(bc_buffer *out, const json_t *page);
void client_put_job(bc_buffer *out, const json_t *job);
void client_put_jobs(bc_buffer *out, const json_t *page);
/* An object's members, one a line. */
void client_put_members(bc_buffer *out, const json_t *object);
