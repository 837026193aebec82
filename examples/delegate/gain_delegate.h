#ifndef GAIN_DELEGATE_H
#define GAIN_DELEGATE_H

#include "pteron/delegate.h"

extern const pt_delegate gain_delegate;

#endif
