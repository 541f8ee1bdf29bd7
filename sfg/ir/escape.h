/* Users' text, which may be any bytes, inside formats that have a syntax of their own. */
#ifndef SFG_IR_ESCAPE_H
#define SFG_IR_ESCAPE_H

#include "sfg/base/text.h"

/* The first two add the quotes. What is not UTF-8 becomes U+FFFD. */
void text_add_json(text *out, const char *string);
void text_add_dot(text *out, const char *string);
void text_add_xml(text *out, const char *string);

#endif
