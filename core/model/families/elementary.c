#include "core/model/families/elementary.h"

const double bc_exp_floor = -709.1, bc_exp_ceiling = 709.5;
