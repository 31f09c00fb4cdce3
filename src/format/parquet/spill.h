/* A row needs a page of every column at once, which for a wide file is more than memory should
 * hold. So all readers share a budget, and pages beyond it are mapped from temporary files. */
#pragma once

#include "base/buffer.h"
#include "base/limits.h"

#define PAGE_BUDGET (64 * MIB)

/* Any thread may call these three. */
size_t page_budget_used(void);
void page_budget_take(size_t size);
void page_budget_give(size_t size);

/* A mapped copy of `bytes`; or NULL, with a warning, if no temporary file can be written. */
const char *spill_new(struct view bytes);

/* Takes what has been read of it out of the process's memory. It can still be read. */
void spill_evict(struct view spilled);

void spill_free(struct view spilled);
