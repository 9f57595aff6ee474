#include "base/interrupt.h"

#include <signal.h>
#include <stdatomic.h>
#include <stddef.h>

static struct sigaction outer;
static atomic_bool came;

static void note(int number)
{
    (void)number;
    came = true;
}

void interrupt_catch(void)
{
    sigaction(SIGINT, NULL, &outer);
    const struct sigaction once = {.sa_handler = note,
                                   .sa_flags = (int)(SA_RESTART | SA_RESETHAND)};
    if (outer.sa_handler != SIG_IGN)
        sigaction(SIGINT, &once, NULL);
}

void interrupt_release(void)
{
    sigaction(SIGINT, &outer, NULL);
}

bool interrupt_came(void)
{
    return came;
}

void interrupt_pass_on(void)
{
    if (came)
        raise(SIGINT);
}
