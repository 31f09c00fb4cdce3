#include "source/files/cursor/ledger.h"

#include <stdlib.h>

#include "base/memory.h"

void ledger_add(struct ledger *ledger, struct entry entry)
{
    ledger->entries =
        memory_extend(ledger->entries, ledger->count, &ledger->capacity, sizeof entry);
    ledger->entries[ledger->count++] = entry;
}

void ledger_index(struct ledger *ledger)
{
    size_t kept = 0;
    bool is_sorted = true;
    for (size_t i = 0; i < ledger->count; i++) {
        const struct entry *entry = &ledger->entries[i];
        if (entry->kind == ENTRY_DROPPED)
            continue;
        if (kept && fingerprint_compare(&ledger->entries[kept - 1], entry) > 0)
            is_sorted = false;
        ledger->entries[kept++] = *entry;
    }
    ledger->count = ledger->indexed = kept;
    if (!is_sorted)
        qsort(ledger->entries, kept, sizeof *ledger->entries, fingerprint_compare);
}

struct entry *ledger_find(const struct ledger *ledger, struct fingerprint fingerprint)
{
    if (ledger->indexed == 0)
        return NULL;
    return bsearch(&fingerprint, ledger->entries, ledger->indexed, sizeof *ledger->entries,
                   fingerprint_compare);
}

void ledger_free(struct ledger *ledger)
{
    free(ledger->entries);
    *ledger = (struct ledger){0};
}
