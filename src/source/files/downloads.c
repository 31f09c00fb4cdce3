#include "source/files/downloads.h"

#include <stdlib.h>

#include "base/digest.h"
#include "base/limits.h"
#include "base/memory.h"
#include "base/pool.h"

/* Bytes fetched and not yet read: this is what a stalled target costs in memory. */
#define MOST_AHEAD_BYTES (64 * MIB)

/* A request must be large to be worth its latency, whereas a local read should stay in cache. */
#define LARGEST_RANGE_BYTES (4 * MIB)
#define SMALLEST_RANGE_BYTES (1 * MIB)
#define LOCAL_RANGE_BYTES (256 * KIB)

/* Slots for each thread, so that one slow file does not idle the others. */
#define SLOTS_PER_THREAD 4

struct fetch {
    struct store *store;
    const struct object *object;
    struct range range;
    atomic_bool is_cancelled;
    struct error error;
};

struct downloads {
    struct input input; /* of the current object */
    struct store *store;
    struct pool *pool;
    size_t range_size;

    /* A ring: the one in hand, then those in the pool. */
    struct fetch *fetches;
    size_t fetch_count, submitted, taken;

    const struct object *unopened;   /* the next object to open */
    const struct object *unfinished; /* the next object to ask for, from `asked` on */
    const struct object *end;
    uint64_t asked;

    const struct object *current;
    struct fetch *in_hand;
    uint64_t received;
    uint32_t crc32c;
    struct error error;
};

static void run_fetch(void *job, size_t worker)
{
    struct fetch *fetch = job;
    if (!atomic_load(&fetch->is_cancelled) &&
        fetch->store->read(fetch->store, worker, fetch->object, &fetch->range, &fetch->error))
        fetch->error.kind = ERROR_NONE;
}

static struct fetch *fetch_at(const struct downloads *downloads, size_t total)
{
    return &downloads->fetches[total % downloads->fetch_count];
}

static void release(struct fetch *fetch)
{
    buffer_free(&fetch->range.bytes);
    spool_free(&fetch->range.whole);
}

static void ask_ahead(struct downloads *downloads)
{
    while (downloads->unfinished < downloads->end) {
        const struct object *object = downloads->unfinished;
        size_t size = size_min(object->size - downloads->asked, downloads->range_size);
        if (size == 0) {
            downloads->unfinished++;
            downloads->asked = 0;
            continue;
        }
        if (!pool_has_room(downloads->pool, size))
            return;
        struct fetch *fetch = fetch_at(downloads, downloads->submitted++);
        fetch->store = downloads->store;
        fetch->object = object;
        fetch->range = (struct range){
            .offset = downloads->asked,
            .size = size,
            .cancelled = &fetch->is_cancelled,
            .whole = {.memory_limit = size_max(size, 64 * KIB)},
        };
        atomic_store(&fetch->is_cancelled, false);
        downloads->asked += size;
        pool_submit(downloads->pool, fetch, size);
    }
}

static struct fetch *take(struct downloads *downloads)
{
    downloads->taken++;
    return pool_take(downloads->pool);
}

static void drop_unread_ranges(struct downloads *downloads)
{
    size_t end = downloads->taken;
    for (; end < downloads->submitted && fetch_at(downloads, end)->object == downloads->current;
         end++)
        atomic_store(&fetch_at(downloads, end)->is_cancelled, true);
    while (downloads->taken < end)
        release(take(downloads));
    if (downloads->unfinished == downloads->current) {
        downloads->unfinished++;
        downloads->asked = 0;
    }
}

static void drop_range_in_hand(struct downloads *downloads)
{
    if (downloads->in_hand)
        release(downloads->in_hand);
    downloads->in_hand = NULL;
}

static bool is_spooled(const struct downloads *downloads)
{
    return downloads->in_hand && downloads->in_hand->range.was_ignored;
}

/* The store has checked an object that came in one range. */
static bool is_checked_here(const struct downloads *downloads)
{
    return downloads->current->has_crc32c && downloads->current->size > downloads->range_size &&
           !is_spooled(downloads);
}

static bool next_from_spool(struct downloads *downloads, struct view *piece)
{
    struct range *range = &downloads->in_hand->range;
    range->bytes.size = 0;
    if (!spool_read(&range->whole, downloads->received, LOCAL_RANGE_BYTES, &range->bytes,
                    &downloads->error))
        return false;
    downloads->received += range->bytes.size;
    *piece = buffer_view(&range->bytes);
    return true;
}

static bool fail(struct downloads *downloads, const char *cause)
{
    return error_set(&downloads->error, ERROR_TRANSPORT, "%s%s: %s; the next run reads it again",
                     downloads->store->root, downloads->current->name, cause);
}

static bool next_piece(struct downloads *downloads, struct view *piece)
{
    const struct object *object = downloads->current;
    if (is_spooled(downloads))
        return next_from_spool(downloads, piece);
    drop_range_in_hand(downloads);
    *piece = VIEW("");
    if (downloads->received == object->size)
        return true;

    ask_ahead(downloads);
    struct fetch *fetch = downloads->in_hand = take(downloads);
    if (fetch->error.kind != ERROR_NONE)
        return error_set(&downloads->error, fetch->error.kind, "%s", fetch->error.message);
    if (fetch->range.was_ignored) {
        if (fetch->range.offset > 0)
            return fail(downloads, "the server stopped serving ranges in the middle of the object");
        drop_unread_ranges(downloads);
        return next_from_spool(downloads, piece);
    }
    ask_ahead(downloads);

    *piece = buffer_view(&fetch->range.bytes);
    downloads->received += piece->size;
    if (!is_checked_here(downloads))
        return true;
    downloads->crc32c = crc32c_extend(downloads->crc32c, *piece);
    return downloads->received < object->size || downloads->crc32c == object->crc32c ||
           fail(downloads, "the bytes received do not match the object's CRC32C");
}

static bool pull(struct input *input, struct view *piece, struct error *error)
{
    struct downloads *downloads = (struct downloads *)input;
    if (downloads->error.kind == ERROR_NONE && next_piece(downloads, piece))
        return true;
    return error_set(error, downloads->error.kind, "%s", downloads->error.message);
}

struct input *downloads_open_next(struct downloads *downloads)
{
    drop_range_in_hand(downloads);
    drop_unread_ranges(downloads);
    input_release(&downloads->input);
    downloads->input = (struct input){.pull = pull};
    downloads->current = downloads->unopened++;
    downloads->received = 0;
    downloads->crc32c = 0;
    downloads->error.kind = ERROR_NONE;
    return &downloads->input;
}

bool downloads_verify(struct downloads *downloads, struct error *error)
{
    struct view piece;
    while (downloads->error.kind != ERROR_NONE ||
           (is_checked_here(downloads) && downloads->received < downloads->current->size)) {
        if (!pull(&downloads->input, &piece, error))
            return false;
    }
    return true;
}

struct downloads *downloads_start(struct store *store, const struct object *objects, size_t count,
                                  size_t parallel)
{
    size_t share = size_max(MOST_AHEAD_BYTES / (2 * parallel), SMALLEST_RANGE_BYTES);
    size_t range_size = store->is_local ? LOCAL_RANGE_BYTES : size_min(share, LARGEST_RANGE_BYTES);
    struct pool_options pool = {
        .threads = parallel,
        .slots = SLOTS_PER_THREAD * parallel,
        .bytes = size_min(2 * parallel * range_size, MOST_AHEAD_BYTES),
        .run = run_fetch,
    };
    struct downloads *downloads = memory_new(1, sizeof *downloads);
    downloads->store = store;
    downloads->pool = pool_new(&pool);
    downloads->range_size = range_size;
    downloads->fetch_count = pool.slots + 1;
    downloads->fetches = memory_new(downloads->fetch_count, sizeof *downloads->fetches);
    downloads->unopened = downloads->unfinished = objects;
    downloads->end = objects + count;
    return downloads;
}

void downloads_free(struct downloads *downloads)
{
    for (size_t i = 0; i < downloads->fetch_count; i++)
        atomic_store(&downloads->fetches[i].is_cancelled, true);
    pool_free(downloads->pool);
    for (size_t i = 0; i < downloads->fetch_count; i++)
        release(&downloads->fetches[i]);
    input_release(&downloads->input);
    free(downloads->fetches);
    free(downloads);
}
