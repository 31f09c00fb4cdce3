#include "source/files/select/queue.h"

#include <stdlib.h>

#include "base/limits.h"
#include "base/memory.h"

/* Names are packed, since a million allocations would cost half as much again. */
struct name_block {
    struct name_block *older;
    size_t used;
    size_t size;
    char bytes[];
};

static const char *keep_name(struct queue *queue, const struct object *file)
{
    size_t size = object_text_size(file);
    struct name_block *block = queue->names;
    if (!block || block->size - block->used < size) {
        size_t room = size_max(size, block ? 256 * KIB : KIB);
        block = memory_resize(NULL, 1, sizeof *block + room);
        *block = (struct name_block){.older = queue->names, .size = room};
        queue->names = block;
    }
    block->used += size;
    return memcpy(block->bytes + block->used - size, file->name, size);
}

static void free_names(struct name_block *block)
{
    while (block) {
        struct name_block *older = block->older;
        free(block);
        block = older;
    }
}

static int compare_numbers(int64_t a, int64_t b)
{
    return (a > b) - (a < b);
}

/* 0 means the same file, as far as this order's cursor can tell. */
static int compare(const void *left, const void *right, void *context)
{
    const struct object *a = left, *b = right;
    enum queue_order order = ((const struct queue *)context)->order;
    if (order == ORDER_NAME)
        return strcmp(a->name, b->name);
    int result = order == ORDER_UPDATED ? compare_numbers(a->updated, b->updated)
                                        : compare_numbers(a->created, b->created);
    if (result == 0)
        result = strcmp(a->name, b->name);
    return result ? result : compare_numbers(a->generation, b->generation);
}

static void sort_without_twins(struct queue *queue)
{
    if (queue->count < 2)
        return;
    qsort_r(queue->files, queue->count, sizeof *queue->files, compare, queue);
    size_t kept = 1;
    for (size_t i = 1; i < queue->count; i++) {
        if (compare(&queue->files[kept - 1], &queue->files[i], queue) != 0)
            queue->files[kept++] = queue->files[i];
    }
    queue->count = kept;
}

void queue_close(struct queue *queue)
{
    sort_without_twins(queue);
    if (queue->cap == 0 || queue->count <= queue->cap)
        return;
    for (size_t i = queue->cap; i < queue->count; i++)
        onlooker_tell(queue->onlooker, &queue->files[i], VERDICT_CAPPED);
    queue->left_count += queue->count - queue->cap;
    queue->count = queue->cap;

    struct name_block *old_names = queue->names;
    queue->names = NULL;
    for (size_t i = 0; i <= queue->cap; i++)
        queue->files[i].name = keep_name(queue, &queue->files[i]);
    queue->first_left = queue->files[queue->cap];
    free_names(old_names);
}

void queue_add(struct queue *queue, const struct object *file)
{
    if (queue->left_count && compare(file, &queue->first_left, queue) >= 0) {
        onlooker_tell(queue->onlooker, file, VERDICT_CAPPED);
        queue->left_count++;
        return;
    }
    queue->files = memory_extend(queue->files, queue->count, &queue->capacity, sizeof *file);
    queue->files[queue->count] = *file;
    queue->files[queue->count++].name = keep_name(queue, file);
    /* Trimming only after the queue has grown by half keeps the whole at n log n. */
    if (queue->cap && queue->count > queue->cap && queue->count - queue->cap > queue->cap / 2)
        queue_close(queue);
}

void queue_free(struct queue *queue)
{
    free(queue->files);
    free_names(queue->names);
    *queue = (struct queue){0};
}
