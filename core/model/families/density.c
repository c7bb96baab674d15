#include "core/model/families/density.h"

#include "core/model/families/distribution.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

struct bc_density_writer {
    const bc_model *model;
    bc_buffer parts;
    bc_arena *arena;
    bc_error *error;
    bc_status status;
};

/* The parameter is its predictor, through the inverse of its link. */
static void mean_own_parameter(bc_density_writer *writer, bc_syntax *name, size_t k, bc_link link) {
    bc_syntax *predictor = BC_COPY(writer->arena, bc_syntax, name, 1);
    bc_syntax *call = bc_syntax_new(writer->arena, BC_SYNTAX_CALL,
                                    link == BC_LOG ? "exp" : "inv_logit", "", &predictor, 1);
    if (call && predictor) {
        predictor->meaning = BC_MEANS_VARIABLE;
        predictor->index = k;
        *name = *call;
    }
}

static void give_meaning(bc_density_writer *writer, bc_syntax *name) {
    const bc_model *model = writer->model;
    const bc_distribution *distribution = model->family->distribution;
    const struct {
        const char *name;
        ptrdiff_t column;
    } roles[] = {{"y", model->response_at},
                 {"trials", model->trials_at},
                 {"upper", model->upper_at},
                 {"start", model->start_at}};
    for (size_t r = 0; r < BC_COUNT(roles); r++) {
        if (strcmp(name->text, roles[r].name) == 0) {
            name->meaning = BC_MEANS_DATA;
            name->index = (size_t)roles[r].column;
            return;
        }
    }
    size_t first_own = model->predictor_count - distribution->own_count;
    for (size_t k = 0; k < distribution->own_count; k++) {
        if (strcmp(name->text, distribution->own[k].name) == 0) {
            mean_own_parameter(writer, name, first_own + k, distribution->own[k].link);
            return;
        }
    }
    name->meaning = BC_MEANS_VARIABLE;
    name->index = strtoul(name->text + strlen("eta"), NULL, 10);
}

static void give_meanings(bc_density_writer *writer, bc_syntax *tree) {
    if (tree->kind == BC_SYNTAX_NAME) {
        give_meaning(writer, tree);
        return;
    }
    tree->source = NULL; /* no user wrote it */
    for (size_t a = 0; a < tree->count; a++) {
        give_meanings(writer, tree->args[a]);
    }
}

void bc_density_add(bc_density_writer *writer, bc_row_condition rows, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *text = bc_arena_vprintf(writer->arena, format, arguments);
    va_end(arguments);
    if (writer->status != BC_OK) {
        return;
    }
    bc_syntax *tree = NULL;
    writer->status = text ? bc_parse(text, "", writer->arena, &tree, writer->error)
                          : BC_FAIL_MEMORY(writer->error);
    if (writer->status == BC_OK) {
        give_meanings(writer, tree);
        bc_buffer_append(&writer->parts, &(bc_density_part){rows, tree}, sizeof(bc_density_part));
    }
}

const char *bc_density_text(bc_density_writer *writer, const bc_buffer *piece) {
    if (writer->status == BC_OK) {
        writer->status = bc_buffer_status(piece, writer->error);
    }
    return writer->status == BC_OK ? piece->bytes : "";
}

static void free_writer(bc_density_writer *writer) {
    bc_buffer_free(&writer->parts);
}

bc_status bc_density_of(const bc_model *model, bc_arena *arena, bc_density *density,
                        bc_error *error) {
    const bc_distribution *distribution = model->family->distribution;
    bc_density_writer writer
        __attribute__((cleanup(free_writer))) = {.model = model, .arena = arena, .error = error};
    if (distribution->write_density) {
        distribution->write_density(model, &writer);
    } else {
        bc_density_add(&writer, BC_EVERY_ROW, "%s", distribution->density);
    }
    BC_TRY(writer.status);
    BC_TRY(bc_buffer_status(&writer.parts, error));
    density->count = writer.parts.size / sizeof(bc_density_part);
    density->parts = BC_COPY(arena, bc_density_part, writer.parts.bytes, density->count);
    return bc_arena_status(arena, error);
}

bool bc_row_meets(bc_row_condition condition, const bc_rows *rows, size_t index) {
    if (condition.column < 0) {
        return true;
    }
    double value = bc_rows_column(rows, (size_t)condition.column)[index];
    return condition.above ? value > condition.value : value == condition.value;
}
