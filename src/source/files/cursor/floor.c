#include "source/files/cursor/floor.h"

#include <stdlib.h>

#include "base/memory.h"

/* Up to so many files of one time stay above the floor, so that one more of that time is still
 * found however late it comes. Past it the floor moves in among them, which bounds the state. */
#define MOST_TIES 1000

int mark_compare(struct mark a, struct mark b)
{
    return a.time != b.time ? (a.time > b.time) - (a.time < b.time) : strcmp(a.name, b.name);
}

void mark_assign(struct mark *owned, struct mark to)
{
    to.name = memory_copy_text(view_of(to.name));
    mark_free(owned);
    *owned = to;
}

void mark_free(struct mark *owned)
{
    free((void *)owned->name);
    owned->name = NULL;
}

static struct mark just_below(int64_t time)
{
    return (struct mark){time, ""};
}

static struct mark kept_below(struct mark mark, struct mark limit)
{
    return mark_compare(mark, limit) < 0 ? mark : just_below(limit.time);
}

struct mark floor_raise(struct mark floor, const struct floor_limits *limits)
{
    /* Without the store's clock, nothing says how late a file can still appear. */
    if (limits->listing_began == TIMESTAMP_NONE)
        return floor;
    struct mark raised = limits->newest_read;
    if (limits->newest_ties <= MOST_TIES)
        raised = just_below(raised.time);
    raised = kept_below(raised, limits->oldest_unread);
    raised = kept_below(raised, just_below(limits->listing_began - limits->lookback));
    return mark_compare(raised, floor) > 0 ? raised : floor;
}
