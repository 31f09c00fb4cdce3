#include "format/parquet/spill.h"

#include <stdatomic.h>
#include <sys/mman.h>

#include "base/log.h"
#include "io/spool.h"

static atomic_size_t used;

size_t page_budget_used(void)
{
    return used;
}

void page_budget_take(size_t size)
{
    used += size;
}

void page_budget_give(size_t size)
{
    used -= size;
}

const char *spill_new(struct view bytes)
{
    static atomic_bool has_warned;
    struct spool spool = {0};
    struct error error;
    void *mapped = MAP_FAILED;
    if (spool_append(&spool, bytes, &error))
        mapped = mmap(NULL, bytes.size, PROT_READ, MAP_SHARED, spool.descriptor, 0);
    else if (!atomic_exchange(&has_warned, true))
        log_warning("Parquet pages take more than %zu MiB and stay in memory: %s",
                    PAGE_BUDGET / MIB, error.message);
    spool_free(&spool);
    return mapped == MAP_FAILED ? NULL : mapped;
}

void spill_evict(struct view spilled)
{
    madvise((void *)spilled.data, spilled.size, MADV_DONTNEED);
}

void spill_free(struct view spilled)
{
    munmap((void *)spilled.data, spilled.size);
}
