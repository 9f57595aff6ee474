/* Ctrl-C, for work that has results to keep. */
#pragma once

#include <stdbool.h>

/* Between these two, a first Ctrl-C is only noted, and a second ends the process. They do not nest.
 * One that our parent had us ignore stays ignored. */
void interrupt_catch(void);
void interrupt_release(void);

bool interrupt_came(void);

/* After a Ctrl-C, dies of it, so that a shell's loop ends too. */
void interrupt_pass_on(void);
