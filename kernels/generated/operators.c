/* Written by schema/generate.py. Do not edit. */

#include "pteron/operators.h"


static const pt_operator *const entries[] = {
};

const pt_operator_table pt_all_operators = {entries, sizeof entries / sizeof *entries, NULL};
