#include "sync/pipeline.h"

#include <stdlib.h>

#include "base/memory.h"
#include "base/pool.h"
#include "base/stop.h"

/* One thread writes all the lines, and cannot keep up with more decoders than this. */
#define MOST_THREADS 16
#define MOST_JOBS 20
#define JOBS_PER_THREAD 4

/* Chunks are small unless a block is large; past this, they are decoded one at a time. */
#define MOST_CHUNK_BYTES (16 * MIB)

struct pipeline {
    struct store *store;
    struct commit *commit;
    struct downloads *downloads;
    struct format_options format_options;
    struct pool *pool;
    struct job *jobs; /* a ring */
    size_t job_count, submitted, committed;
};

static void free_file(struct file *file)
{
    reading_close(&file->reading);
    layout_free(&file->layout);
    buffer_free(&file->tally.first_problem);
    free(file->path);
    free(file);
}

static bool is_over(struct pipeline *pipeline)
{
    struct commit *commit = pipeline->commit;
    if (!commit->is_over && !stop_check(NULL, &commit->error))
        commit->is_over = true;
    return commit->is_over;
}

static void commit_next(struct pipeline *pipeline)
{
    struct job *job = pool_take(pipeline->pool);
    pipeline->committed++;
    if (job->ends_file) {
        commit_file_end(pipeline->commit, job->file);
        free_file(job->file);
    } else {
        commit_chunk(pipeline->commit, job);
        job_trim(job);
    }
}

/* Commits what is ready, and waits for more until there is room. NULL once the commit is over. */
static struct job *next_job(struct pipeline *pipeline, struct file *file)
{
    while (!is_over(pipeline)) {
        if (pool_has_room(pipeline->pool, CHUNK_BYTES) && !pool_head_is_ready(pipeline->pool)) {
            struct job *job = &pipeline->jobs[pipeline->submitted % pipeline->job_count];
            job->file = file;
            job->ends_file = false;
            job->chunk.bytes.size = 0;
            return job;
        }
        commit_next(pipeline);
    }
    return NULL;
}

static struct file *open_file(struct pipeline *pipeline, const struct object *object)
{
    const struct table *table = pipeline->commit->table;
    struct file *file = memory_new(1, sizeof *file);
    file->object = object;
    file->path = memory_format("%s%s", pipeline->store->root, object->name);
    struct reading *reading = &file->reading;
    *reading = (struct reading){
        .downloads = pipeline->downloads,
        .format = table->options.format,
        .options = &pipeline->format_options,
        .path = file->path,
    };
    if (reading_open(reading, &file->read_error) && reading->reader)
        layout_init(&file->layout, &table->shape,
                    &(struct file_facts){
                        .path = file->path,
                        .name = object->name,
                        .generation = object->generation,
                        .time = plan_file_time(table->plan, object),
                        .columns = reading->format->columns(reading->reader),
                    });
    return file;
}

static bool has_failed(const struct file *file)
{
    return file->read_error.kind != ERROR_NONE || file->decode_error.kind != ERROR_NONE;
}

/* Returns the job that is left over for the file's end, or NULL once the commit is over. */
static struct job *submit_chunks(struct pipeline *pipeline, struct file *file)
{
    struct reading *reading = &file->reading;
    for (;;) {
        struct job *job = next_job(pipeline, file);
        if (!job || has_failed(file) ||
            reading_split(reading, &job->chunk, &file->read_error) != STEP_ITEM)
            return job;
        job_prepare(job, reading->format, reading->reader, &file->layout);
        pipeline->submitted++;
        pool_submit(pipeline->pool, job, job->chunk.bytes.size);
    }
}

/* The file is freed when its end is committed; if it gets no end, it is returned. */
static struct file *submit_file(struct pipeline *pipeline, const struct object *object)
{
    struct file *file = open_file(pipeline, object);
    struct job *job = submit_chunks(pipeline, file);
    reading_finish(&file->reading, job && has_failed(file), &file->read_error);
    if (!job)
        return file;
    job_trim(job);
    job->ends_file = true;
    pipeline->submitted++;
    pool_submit_marker(pipeline->pool, job);
    return NULL;
}

static void free_jobs(struct pipeline *pipeline)
{
    pool_free(pipeline->pool);
    for (size_t i = pipeline->committed; i < pipeline->submitted; i++) {
        struct job *job = &pipeline->jobs[i % pipeline->job_count];
        if (job->ends_file)
            free_file(job->file);
    }
    for (size_t i = 0; i < pipeline->job_count; i++)
        job_free(&pipeline->jobs[i]);
    free(pipeline->jobs);
}

void pipeline_run(struct store *store, const struct pipeline_options *options,
                  struct commit *commit)
{
    size_t count;
    const struct object *objects = plan_files(commit->table->plan, &count);
    if (count == 0)
        return;
    struct pool_options pool = {
        .threads =
            options->decode_threads > 1 ? size_min(options->decode_threads, MOST_THREADS) : 0,
        .slots = size_min(JOBS_PER_THREAD * options->decode_threads, MOST_JOBS),
        .bytes = MOST_CHUNK_BYTES,
        .run = job_run,
    };
    struct pipeline pipeline = {
        .store = store,
        .commit = commit,
        .downloads = downloads_start(store, objects, count, options->parallel_downloads),
        .format_options = {.wants_fields = commit->table->options.shape.has_envelope},
        .pool = pool_new(&pool),
        .jobs = memory_new(pool.slots, sizeof *pipeline.jobs),
        .job_count = pool.slots,
    };

    struct file *unfinished = NULL;
    for (size_t i = 0; i < count && next_job(&pipeline, NULL); i++)
        unfinished = submit_file(&pipeline, &objects[i]);
    while (!pool_is_empty(pipeline.pool) && !is_over(&pipeline))
        commit_next(&pipeline);

    downloads_free(pipeline.downloads);
    free_jobs(&pipeline);
    if (unfinished)
        free_file(unfinished);
}
